//! `docs/methods.md` is written from the method table. `UPDATE_DOCS=1 cargo test reference` writes it again.

use crate::harness::*;

const DOC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/methods.md");
const HEAD: &str = "\
# Methods

This page is generated from the server's method table, as `/openapi.json` is, which has the exact schemas and describes
single fields. [The protocol](protocol.md) says how to call. A `?` marks a param that may be left out, or a field that
may be absent.
";

#[test]
fn the_method_reference_is_current() {
    let written = render(&hongyan_engine::openapi());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(DOC, &written).unwrap();
    }
    assert!(std::fs::read_to_string(DOC).unwrap() == written, "run `UPDATE_DOCS=1 cargo test reference`");
}

fn render(openapi: &Value) -> String {
    let over_http = openapi["paths"].as_object().unwrap().values().map(|path| &path["post"]);
    let mut methods: Vec<&Value> = over_http.chain(openapi["x-socket-methods"].as_object().unwrap().values()).collect();
    methods.sort_by_key(|method| method["operationId"].as_str());

    let mut page = HEAD.to_owned();
    for family in methods.chunk_by(|one, other| one["tags"] == other["tags"]) {
        page += &format!(
            "\n## {}\n\n| Method | Caller | Params | Result | |\n|---|---|---|---|---|\n",
            text(&family[0]["tags"][0])
        );
        for method in family {
            let schema = |part: &Value| part["content"]["application/json"]["schema"].clone();
            let callers = items(&method["x-callers"]).iter().map(text).collect::<Vec<_>>().join(", ");
            let (params, result) =
                (fields(&schema(&method["requestBody"])), link(&schema(&method["responses"]["200"])));
            page += &format!(
                "| `{}` | {callers} | {params} | {result} | {} |\n",
                text(&method["operationId"]),
                text(&method["description"])
            );
        }
    }
    page += "\n## Notifications\n\n| Name | Params |\n|---|---|\n";
    for (name, params) in openapi["x-notifications"].as_object().unwrap() {
        page += &format!("| `{name}` | {} |\n", link(params));
    }
    page += "\n## Types\n\n| Type | Fields or values | |\n|---|---|---|\n";
    for (name, schema) in openapi["components"]["schemas"].as_object().unwrap() {
        page += &format!("| {name} | {} | {} |\n", fields(schema), text(&schema["description"]));
    }
    page
}

fn fields(schema: &Value) -> String {
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
    let field = |name: &String| format!("`{name}{}`", if is_required(name) { "" } else { "?" });
    let fields = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys()).map(field);
    let values = schema["enum"].as_array().into_iter().flatten().map(|value| format!("`{}`", text(value)));
    fields.chain(values).collect::<Vec<_>>().join(", ")
}

fn link(reference: &Value) -> String {
    format!("[{}](#types)", text(&reference["$ref"]).rsplit('/').next().unwrap())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

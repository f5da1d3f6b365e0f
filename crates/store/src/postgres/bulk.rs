//! Turns a statement for one set of params into one for many, which takes an array in place of each param.
//!
//! So a batch costs one round trip and one executor start, and each query is still written once.

/// `types` names the type of each param. A SELECT gains a last column: the 1-based index of the params that found the
/// row.
pub(super) fn over_arrays(sql: &str, types: &[&str]) -> Option<String> {
    let list = |item: &dyn Fn(usize) -> String| (1..=types.len()).map(item).collect::<Vec<_>>().join(", ");
    let arrays = list(&|n| format!("${n}::{}[]", types[n - 1]));
    let names = list(&|n| format!("p{n}"));
    let source = format!("unnest({arrays}) WITH ORDINALITY AS params({names}, ordinal)");
    let sql = sql.trim().replace('$', "params.p");
    match sql.split_whitespace().next()? {
        // OFFSET keeps the planner from flattening the lookup into a join that it might turn around.
        "SELECT" => Some(format!("SELECT found.*, params.ordinal FROM {source}, LATERAL ({sql} OFFSET 0) AS found")),
        "INSERT" => {
            let (target, rest) = sql.split_once("VALUES (")?;
            let (values, on_conflict) = rest.split_at(rest.find("ON CONFLICT").unwrap_or(rest.len()));
            Some(format!("{target}SELECT {} FROM {source} {on_conflict}", values.trim_end().strip_suffix(')')?))
        }
        "UPDATE" => sql.rsplit_once("WHERE").map(|(change, filter)| format!("{change}FROM {source} WHERE{filter}")),
        _ => None,
    }
}

//! Every method, called as every kind of caller and from another app.

use std::collections::BTreeSet;

use crate::harness::*;

on_both_stores!(
    each_method_serves_its_callers_and_no_others,
    another_app_changes_and_learns_nothing,
    every_id_is_checked_and_a_refusal_stores_nothing,
    deleting_an_app_removes_all_its_rows_and_no_others,
);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Anonymous,
    Operator,
    Backend,
    BackendAsUser,
    Token,
    Socket,
}
use Kind::*;

const OPERATOR: &[Kind] = &[Operator];
const BACKEND: &[Kind] = &[Backend];
const USER: &[Kind] = &[BackendAsUser, Token, Socket];
const BACKEND_OR_USER: &[Kind] = &[Backend, BackendAsUser, Token, Socket];
const SOCKET: &[Kind] = &[Socket];

/// An app in which each row of the table succeeds for alice, in the order of the table.
struct Scene {
    backend: Api,
    alice: Api,
    chat: Value,
    name: String,
}

impl Scene {
    async fn new(w: &World, name: &str) -> Self {
        let backend = w.anonymous().with(ok!(w.operator, "apps.create", {"id": name})["api_key"].take());
        let alice = backend.enrol("alice").await;
        let users = ["bob", "carol"].map(|id| json!({"id": id, "name": "secret"}));
        ok!(backend, "users.upsert", {"users": users});
        ok!(backend, "groups.create", {"id": "team", "name": "secret", "owner": "alice", "members": ["bob"]});
        let chat = alice.tell("bob", "secret").await;
        Self { backend, alice, chat, name: name.to_owned() }
    }

    /// Each method, who may call it, and its params.
    fn table(&self) -> Vec<(&'static str, &'static [Kind], Value)> {
        let (chat, app) = (&self.chat, format!("{}-spare", self.name));
        vec![
            ("apps.create", OPERATOR, json!({"id": app, "client_id": "1"})),
            ("apps.list", OPERATOR, json!({})),
            ("apps.rotate", OPERATOR, json!({"id": app})),
            ("apps.delete", OPERATOR, json!({"id": app})),
            ("settings.get", BACKEND, json!({})),
            ("settings.update", BACKEND, json!({"send_rate": 99})),
            ("users.upsert", BACKEND, json!({"users": [{"id": "dave"}]})),
            ("users.get", BACKEND_OR_USER, json!({"users": ["bob"]})),
            ("users.update", USER, json!({"name": "Alice"})),
            ("users.set_send_rate", BACKEND, json!({"user": "bob", "send_rate": 1})),
            ("tokens.issue", BACKEND, json!({"user": "bob", "device": "phone"})),
            ("tokens.revoke", BACKEND, json!({"user": "bob", "device": "phone"})),
            ("tokens.refresh", SOCKET, json!({"token": self.alice.credential})),
            ("connect", SOCKET, self.alice.connect_params("phone")),
            ("ping", SOCKET, json!({})),
            ("messages.send", BACKEND_OR_USER, json!({"conversation": chat, "client_id": "1", "text": "hi"})),
            ("messages.list", BACKEND_OR_USER, json!({"conversation": chat})),
            ("events.list", BACKEND_OR_USER, json!({"conversation": chat, "after": 0})),
            ("conversations.list", USER, json!({})),
            ("conversations.get", BACKEND_OR_USER, json!({"conversation": chat})),
            ("conversations.update", USER, json!({"conversation": chat, "pinned": true})),
            ("conversations.mark_delivered", USER, json!({"conversation": chat, "seq": 1})),
            ("conversations.mark_read", USER, json!({"conversation": chat, "seq": 1})),
            ("sync", USER, json!({})),
            ("conversations.delete", USER, json!({"conversation": chat, "seq": 1})),
            ("groups.create", BACKEND_OR_USER, json!({"name": "New", "members": ["bob"]})),
            ("groups.add_members", BACKEND_OR_USER, json!({"conversation": "team", "users": ["carol"]})),
            ("groups.remove_members", BACKEND_OR_USER, json!({"conversation": "team", "users": ["carol"]})),
            ("groups.members", BACKEND_OR_USER, json!({"conversation": "team"})),
            ("groups.leave", USER, json!({"conversation": "team"})),
        ]
    }

    async fn call(&self, w: &World, kind: Kind, method: &str, params: Value) -> Result<Value, Value> {
        match kind {
            Anonymous => w.anonymous().call(method, params).await,
            Operator => w.operator.call(method, params).await,
            Backend => self.backend.call(method, params).await,
            BackendAsUser => self.backend.as_user("alice").call(method, params).await,
            Token => self.alice.call(method, params).await,
            Socket if method == "connect" => self.alice.socket().await.call(method, params).await,
            Socket => self.alice.device("phone").await.call(method, params).await,
        }
    }
}

#[tokio::test]
async fn every_method_has_a_row_and_an_entry_in_the_openapi_file() {
    let w = World::embedded().await;
    let rows: BTreeSet<_> = Scene::new(&w, "app").await.table().into_iter().map(|(method, ..)| method).collect();
    assert_eq!(rows, hongyan_engine::methods().map(|method| method.name).collect());

    let text = w.anonymous().get("/openapi.json").await.text().await.unwrap();
    let openapi: Value = serde_json::from_str(&text).unwrap();
    for method in rows {
        let operation =
            openapi["x-socket-methods"].get(method).unwrap_or(&openapi["paths"][format!("/v1/{method}")]["post"]);
        assert!(operation["description"].as_str().is_some_and(|text| !text.is_empty()), "{method} is not described");
    }
    for reference in text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(openapi.pointer(reference).is_some(), "{reference} leads nowhere");
    }
}

async fn each_method_serves_its_callers_and_no_others(w: World) {
    for kind in [Anonymous, Operator, Backend, BackendAsUser, Token, Socket] {
        let scene = Scene::new(&w, &format!("{kind:?}")).await;
        for (method, callers, params) in scene.table() {
            let code = scene.call(&w, kind, method, params).await.map(drop).map_err(|error| error["code"].clone());
            let refusal = if kind == Anonymous { "unauthorized" } else { "forbidden" };
            assert_eq!(
                code,
                if callers.contains(&kind) { Ok(()) } else { Err(json!(refusal)) },
                "{method} as {kind:?}"
            );
        }
    }
}

/// The other app has an alice too, and names the first app's things.
async fn another_app_changes_and_learns_nothing(w: World) {
    let victim = Scene::new(&w, "victim").await;
    let before = dump(&w.store);
    let backend = w.backend.with(ok!(w.operator, "apps.create", {"id": "other"})["api_key"].take());
    let other = Scene { alice: backend.enrol("alice").await, backend, chat: Value::Null, name: "other".into() };

    for (method, callers, params) in victim.table() {
        for &kind in callers.iter().filter(|kind| **kind != Operator && method != "connect") {
            let answer = other.call(&w, kind, method, params.clone()).await;
            assert!(!format!("{answer:?}").contains("secret"), "{method} as {kind:?}: {answer:?}");
            if params.get("conversation").is_some() {
                assert_eq!(answer.unwrap_err()["code"], "not_found", "{method} as {kind:?}");
            }
        }
    }
    let after = dump(&w.store);
    before.iter().for_each(|row| assert!(after.contains(row), "changed: {row}"));
}

async fn every_id_is_checked_and_a_refusal_stores_nothing(w: World) {
    const IDS: [&str; 8] = ["id", "user", "users", "members", "conversation", "client_id", "device", "to"];
    let scene = Scene::new(&w, "app").await;
    scene.alice.device("phone").await;
    let before = dump(&w.store);
    for (method, callers, params) in scene.table() {
        let call = async |params: Value| {
            let answer = scene.call(&w, callers[0], method, params.clone()).await;
            answer.err().unwrap_or_else(|| panic!("{method} took {params}"))
        };
        let mut misspelt = params.clone();
        misspelt["converation"] = json!(1);
        assert_has!(call(misspelt).await, {"code": "invalid_params", "field": "converation"});

        for field in IDS.into_iter().filter(|field| params.get(field).is_some()) {
            let with = |id: Value| {
                let mut params = params.clone();
                match &mut params[field] {
                    Value::Array(list) if list[0].is_object() => list.push(json!({"id": id})),
                    Value::Array(list) => list.push(id),
                    single => *single = id,
                }
                params
            };
            for bad in [json!(""), json!("x".repeat(129)), json!(" padded"), json!("a\0b"), json!(7)] {
                let error = call(with(bad)).await;
                assert_eq!(error["code"], "invalid_params", "{method}: {error}");
                assert!(error["field"].as_str().unwrap().starts_with(field), "{method}: {error}");
            }
            let may_be_new =
                ["id", "client_id", "device"].contains(&field) || ["users.upsert", "users.get"].contains(&method);
            if !may_be_new {
                let error = call(with(json!("nobody"))).await;
                assert_eq!(error["code"], "not_found", "{method}: {error}");
                assert!(error["field"].as_str().unwrap().starts_with(field), "{method}: {error}");
            }
        }
    }
    assert_eq!(dump(&w.store), before);
}

async fn deleting_an_app_removes_all_its_rows_and_no_others(w: World) {
    Scene::new(&w, "kept").await;
    let before = dump(&w.store);
    let scene = Scene::new(&w, "doomed").await;
    for (method, callers, params) in scene.table().into_iter().filter(|(_, callers, _)| *callers != OPERATOR) {
        scene.call(&w, *callers.last().unwrap(), method, params).await.unwrap();
    }
    let mut phone = scene.alice.device("phone").await;

    ok!(w.operator, "apps.delete", {"id": "doomed"});
    assert_eq!(phone.closed().await, 4202);
    refused!("unauthorized", scene.alice, "sync", {});
    refused!("unauthorized", scene.backend, "settings.get", {});
    eventually("its rows are gone", async || dump(&w.store) == before).await;
}

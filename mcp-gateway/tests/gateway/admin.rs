//! The management API.

use crate::rig::*;
use mcp_client::oauth::{Credentials, MemoryTokens, StoreLock, TokenStore};
use mcp_client::{Host, Hub};
use mcp_conformance::sample::{Era, Sample};
use mcp_gateway::{Admin, Gateway, Settings};
use mcp_protocol::transport::async_trait;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{io, sync::Arc};

const ADMIN: &str = "token-of-the-admin";

fn managed(edit: impl FnOnce(&mut Admin)) -> Settings {
    let mut settings = settings();
    edit(settings.admin.insert(Admin::new(ADMIN)));
    settings
}

async fn api(rig: &Rig, method: &str, path: &str, body: Value) -> (u16, Value) {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let mut reply = rig.bare(ADMIN).http(method, &format!("/api/{path}"), body).await;
    (reply.status, reply.next().await.unwrap_or_default())
}

#[tokio::test]
async fn servers_are_added_called_changed_and_removed() {
    let rig = Rig::start(sample().1, managed(|_| {})).await;
    let web = Sample::new(Era::Both).http().await.unwrap();
    let mut events = rig.bare(ADMIN).http("GET", "/api/events", "").await;
    let entry = json!({"name": "my web", "prefix": "w", "url": web.url(), "headers": {"X-Key": "a-secret-value"}});
    let (status, added) = api(&rig, "POST", "servers", entry.clone()).await;
    assert_eq!((status, &added["state"], &added["tools"]), (201, &json!("ready"), &json!(7)), "{added}");
    assert_eq!(api(&rig, "POST", "servers", entry).await.0, 409);
    while events.next().await.unwrap() != json!({"server": "my web", "event": "added", "detail": null}) {}

    let listed = api(&rig, "GET", "servers", Value::Null).await.1;
    assert_eq!(listed["servers"][1]["config"]["url"], web.url());
    assert!(!listed.to_string().contains("a-secret-value"));
    let tools = api(&rig, "GET", "tools", Value::Null).await.1;
    assert_eq!(["name", "server", "tool"].map(|key| &tools["tools"][7][key]), ["w__add", "my web", "add"]);
    assert_eq!(api(&rig, "POST", "tools/w__add", json!({"a": 1, "b": 2})).await.1["text"], "3");

    let narrower = json!({"prefix": "w", "url": web.url(), "include_tools": ["echo"]});
    assert_eq!(api(&rig, "PUT", "servers/my%20web", narrower).await.1["tools"], 1);
    assert_eq!(api(&rig, "POST", "tools/w__add", json!({})).await.0, 404);
    assert_eq!(api(&rig, "POST", "servers/my%20web/restart", Value::Null).await.1["state"], "ready");
    assert_eq!(api(&rig, "DELETE", "servers/my%20web", Value::Null).await.0, 204);
    assert_eq!(api(&rig, "GET", "servers/my%20web", Value::Null).await.0, 404);
    assert!(!rig.bare(ALL).list("tools").await.contains(&"w__echo".into()));
}

#[tokio::test]
async fn the_two_kinds_of_token_do_not_stand_in_for_each_other() {
    let rig = Rig::start(sample().1, managed(|_| {})).await;
    assert_eq!(rig.bare(ALL).http("GET", "/api/servers", "").await.status, 401);
    assert_eq!(rig.bare(ADMIN).request("ping", json!({})).await.status, 401);
}

#[tokio::test]
async fn commands_files_and_variables_each_need_their_setting() {
    let pem = tempfile::NamedTempFile::new().unwrap();
    // None is started, so what is tested is only whether it is let in.
    let entries = [
        json!({"command": "a-program"}),
        json!({"url": "http://127.0.0.1/mcp", "headers": {"X-Key": "${PATH}"}}),
        json!({"url": "http://127.0.0.1/mcp", "ca_file": pem.path()}),
        json!({"command": "a-program", "inherit_env": true}),
    ];
    for (commands, files, allowed) in [
        (false, false, [false, false, false, false]),
        (true, false, [true, false, false, false]),
        (false, true, [false, true, true, false]),
        (true, true, [true, true, true, true]),
    ] {
        let rig =
            Rig::start(sample().1, managed(|it| (it.allow_commands, it.allow_files_and_env) = (commands, files))).await;
        for (at, (mut entry, allowed)) in entries.clone().into_iter().zip(allowed).enumerate() {
            entry["enabled"] = false.into();
            let updated = api(&rig, "PUT", "servers/s", entry.clone()).await;
            entry["name"] = format!("n{at}").into();
            for (status, body) in [updated, api(&rig, "POST", "servers", entry.clone()).await] {
                assert_eq!(status < 300, allowed, "{entry}: {body}");
                assert!(allowed || body["error"]["message"].as_str().unwrap().contains("allow_"), "{body}");
                assert!(!body.to_string().contains(&std::env::var("PATH").unwrap()));
            }
        }
    }
}

/// Has something stored for every server, and counts how often that is erased.
#[derive(Clone, Default)]
struct Remembering(Arc<(MemoryTokens, AtomicUsize)>);

#[async_trait]
impl TokenStore for Remembering {
    async fn load(&self, _: &str) -> io::Result<Option<Credentials>> {
        Credentials::from_json(r#"{"version": 1, "credentials": {"issuer": "http://127.0.0.1", "wanted": []}}"#)
            .map(Some)
    }

    async fn save(&self, _: &str, credentials: Option<&Credentials>) -> io::Result<()> {
        self.0.1.fetch_add(usize::from(credentials.is_none()), SeqCst);
        Ok(())
    }

    async fn lock(&self, key: &str) -> io::Result<StoreLock> {
        self.0.0.lock(key).await
    }
}

#[tokio::test]
async fn a_new_origin_drops_the_stored_credentials() {
    let (here, there) = (Sample::new(Era::Both).http().await.unwrap(), Sample::new(Era::Both).http().await.unwrap());
    let store = Remembering::default();
    let host = Host::default().token_store(store.clone());
    let rig = Rig::serve(Gateway::start(Hub::builder(sample().1), host, managed(|_| {})).unwrap()).await;
    assert_eq!(api(&rig, "POST", "servers", json!({"name": "web", "url": here.url()})).await.0, 201);
    for (entry, erased) in [(json!({"url": here.url(), "prefix": "w"}), 0), (json!({"url": there.url()}), 1)] {
        assert_eq!(api(&rig, "PUT", "servers/web", entry).await.0, 200);
        assert_eq!(store.0.1.load(SeqCst), erased);
    }
}

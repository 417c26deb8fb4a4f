//! The config file, and edits to it.

use crate::rig::*;
use mcp_client::config::{Address, Format, Loader};
use mcp_client::{Config, Host, Hub};
use mcp_conformance::sample::{Era, Sample};
use mcp_gateway::{Gateway, Settings, Source};
use serde_json::{Value, json};
use std::{fs, time::Duration};

#[tokio::test]
async fn edits_apply_by_difference_and_broken_ones_not_at_all() {
    let (folder, web) = (tempfile::tempdir().unwrap(), Sample::new(Era::Both).http().await.unwrap());
    let (path, server) = (folder.path().join("weft.json"), json!({"url": web.url()}));
    let write = |servers: Value, tokens: Value| {
        fs::write(&path, json!({"mcpServers": servers, "gateway": {"tokens": tokens}}).to_string()).unwrap();
    };
    write(json!({"gone": server, "kept": server}), json!([{"token": ALL}, {"token": OTHER}]));
    let config = Config::load(&path).unwrap().merge(sample().1);
    let source = Source::new(vec![path.clone()], config).unwrap();
    let settings = Settings::from_config(source.config()).unwrap();
    let gateway = Gateway::start(Hub::builder(source.config().clone()), Host::default(), settings).unwrap();
    gateway.follow(source);
    let (hub, rig) = (gateway.hub().clone(), Rig::serve(gateway).await);
    let names = || Vec::from_iter(hub.status().iter().map(|server| server.name.to_string()));
    let (stays, goes) = (rig.legacy(ALL, "2025-11-25").await, rig.legacy(OTHER, "2025-11-25").await);
    let (kept, mut stream) = (hub.client("kept").unwrap(), goes.http("GET", "/mcp", "").await);

    for broken in ["", "{\"mcpServers\": {", r#"{"mcpServers": {}, "gateway": {"tokens": [{"tokn": "x"}]}}"#] {
        fs::write(&path, broken).unwrap();
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(names(), ["gone", "kept", "s"]);
        goes.result("ping", json!({})).await;
    }

    write(json!({"kept": {"url": 5}, "new": server}), json!([{"token": ALL}]));
    eventually("the edit applies", async || names() == ["kept", "s", "new"]).await;
    kept.ping().await.expect("a server whose entry broke keeps its connection");
    assert_eq!(text(&stays.call("new__add", json!({"a": 1, "b": 2})).await), "3");
    assert_eq!(goes.request("ping", json!({})).await.status, 401);
    stream.all().await;

    write(json!({"kept": server}), json!([]));
    eventually("no tokens lets nobody in", async || stays.request("ping", json!({})).await.status == 401).await;
    assert_eq!(rig.bare("").request("ping", json!({})).await.status, 401);
}

#[test]
fn a_gateway_for_the_same_file_is_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    let weft = |file: &std::path::Path| json!({"command": "/bin/weft", "args": ["serve", "--config", file]});
    let servers =
        json!({"itself": weft(&folder.path().join("./mcp.json")), "other": weft(&folder.path().join("b.json"))});
    fs::write(&path, json!({"mcpServers": servers}).to_string()).unwrap();
    let source = Source::new(vec![path.clone()], Config::load(path).unwrap()).unwrap();
    let [(name, server)] = &source.config().servers[..] else { panic!("{:?}", source.config()) };
    assert_eq!(name, "other");
    assert!(matches!(&server.address, Address::Process(it) if it.env[0].0 == "WEFT_GATEWAY_ANCESTRY"));
}

#[test]
fn a_mistake_in_the_section_is_named_without_its_value() {
    for (section, cause) in [
        (json!({"tokens": ["s3cret"]}), "tokens[0]"),
        (json!({"tokens": [{"token": "s3cret", "alow": []}]}), "alow"),
        (json!({"tokens": [{"token": "s3cret", "allow": null}]}), "tokens[0].allow"),
        (json!({"tokens": [{"token": "${WEFT_TEST_UNSET}"}]}), "WEFT_TEST_UNSET"),
        (json!({"admin": "s3cret"}), "admin"),
        (json!({"drain_seconds": -1}), "negative"),
    ] {
        let text = json!({"mcpServers": {}, "gateway": section}).to_string();
        let error = Settings::from_config(&Loader::new().parse(&text, Format::Json).unwrap()).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("s3cret"), "{error}");
    }
}

//! What the HTTP endpoint lets in, what it bounds, and how it starts and stops.

use crate::rig::*;
use mcp_client::{Host, Hub, Server};
use mcp_gateway::{Gateway, Settings, Token};
use mcp_protocol::transport::Memory;
use serde_json::json;
use std::time::Duration;

#[tokio::test]
async fn a_bare_post_gets_plain_json() {
    let rig = Rig::start(sample().1, settings()).await;
    let curl = rig.bare(ALL).with("accept", "*/*").with("content-type", "application/x-www-form-urlencoded");
    assert!(curl.list("tools").await.contains(&"s__add".into()));
    let slow = json!({"name": "s__slow", "arguments": {"steps": 1, "delay_ms": 1}, "_meta": {"progressToken": 1}});
    for (accept, answer, messages) in [("*/*", "application/json", 1), ("text/event-stream", "text/event-stream", 2)] {
        let mut reply = curl.with("accept", accept).request("tools/call", slow.clone()).await;
        assert_eq!(reply.headers["content-type"], answer);
        assert!(!reply.headers.contains_key("mcp-session-id"));
        assert_eq!(reply.all().await.len(), messages);
    }
}

#[tokio::test]
async fn bad_bodies_are_refused_with_the_cause() {
    let mut settings = settings();
    settings.max_body_bytes = 200;
    let rig = Rig::start(sample().1, settings).await;
    for (body, status, code) in [
        ("{\"jsonrpc\":".to_owned(), 400, -32700),
        (r#"{"id":1,"method":"ping"}"#.into(), 400, -32600),
        ("[]".into(), 400, -32600),
        (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":5}}"#.into(), 400, -32602),
        (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call"}"#.into(), 200, -32602),
        (
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"s__add","arguments":[]}}"#.into(),
            200,
            -32602,
        ),
        ("\u{feff}{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"nonsense\"}".into(), 200, -32601),
        (" ".repeat(201), 413, -32600),
    ] {
        let mut reply = rig.bare(ALL).http("POST", "/mcp", body.clone()).await;
        assert_eq!((reply.status, reply.last().await["error"]["code"].as_i64()), (status, Some(code)), "{body}");
    }
}

#[tokio::test]
async fn token_host_and_origin_are_checked() {
    let mut settings = settings();
    settings.allowed_hosts.push("mcp.example.com".into());
    settings.allowed_origins.push("https://app.example.com".into());
    let rig = Rig::start(sample().1, settings).await;
    for (header, value, status) in [
        ("authorization", "", 401),
        ("authorization", "Bearer", 401),
        ("authorization", &format!("Bearer {ALL}x"), 401),
        ("authorization", &format!("bearer  {ALL}"), 200),
        ("host", "other.example.com", 403),
        ("host", "localhost.example.com:80", 403),
        ("host", "MCP.example.com:8443", 200),
        ("host", "[::1]:1", 200),
        ("origin", "https://other.example.com", 403),
        ("origin", "http://localhost:1", 403),
        ("origin", "null", 403),
        ("origin", &format!("http://{}", rig.address), 200),
        ("origin", "https://app.example.com", 200),
    ] {
        assert_eq!(rig.bare(ALL).with(header, value).request("ping", json!({})).await.status, status, "{value}");
    }
    let anybody = rig.bare("").with("authorization", "");
    let preflight = anybody.with("origin", "https://app.example.com").http("OPTIONS", "/mcp", "").await;
    assert_eq!(preflight.headers["access-control-allow-origin"], "https://app.example.com");
    assert_eq!(anybody.http("GET", "/healthz", "").await.status, 200);
    assert_eq!(rig.bare(ALL).http("GET", "/api/servers", "").await.status, 404);
}

#[tokio::test]
async fn authentication_is_off_only_when_asked_for() {
    let gateway = |settings| Gateway::start(Hub::builder(sample().1), Host::default(), settings).unwrap();
    let loopback = "127.0.0.1:0".parse().unwrap();

    let listener = gateway(Settings::default()).listen(loopback).await.unwrap();
    let token = listener.generated_token().unwrap().expose().to_owned();
    let rig = Rig::on(listener);
    assert_eq!(rig.bare("").request("ping", json!({})).await.status, 401);
    assert_eq!(rig.bare(&token).request("ping", json!({})).await.status, 200);

    let rig = Rig::on(gateway(Settings::default()).listen_without_authentication(loopback).await.unwrap());
    assert_eq!(rig.bare("").request("ping", json!({})).await.status, 200);
    let refused = gateway(Settings::default()).listen_without_authentication("0.0.0.0:0".parse().unwrap()).await;
    assert!(refused.unwrap_err().to_string().contains("not a loopback address"));
    assert!(gateway(settings()).listen_without_authentication(loopback).await.is_err());
    for token in ["", "two words", ALL] {
        let mut settings = settings();
        settings.tokens.push(Token::new(token));
        let error = Gateway::start(Hub::builder(sample().1), Host::default(), settings).unwrap_err().to_string();
        assert!(error.contains("tokens[2]") && !error.contains(ALL), "{error}");
    }
}

#[tokio::test]
async fn modern_headers_must_match_the_body() {
    let rig = Rig::start(both_eras(), settings()).await;
    let client = rig.modern(ALL).with("mcp-method", "tools/call").with("mcp-name", "old__regional");
    let client = client.with("mcp-param-region", "=?base64?w6k=?=");
    let params = json!({"name": "old__regional", "arguments": {"region": "é"}, "_meta": client.meta});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    assert_eq!(text(&client.post(&request).await.result().await), "Simple text");
    for header in ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-region"] {
        for value in ["", "other"] {
            let mut reply = client.with(header, value).post(&request).await;
            assert_eq!((reply.status, reply.last().await["error"]["code"].as_i64()), (400, Some(-32020)), "{header}");
        }
    }
    assert_eq!(client.post(&json!([request])).await.status, 400);
}

#[tokio::test]
async fn a_header_matches_a_number_by_value_and_a_string_by_its_text() {
    let rig = Rig::start(both_eras(), settings()).await;
    let client = rig.modern(ALL).with("mcp-method", "tools/call").with("mcp-name", "old__regional");
    for (arguments, header, status) in [
        (r#"{"region": 42}"#, "42.0", 200),
        (r#"{"region": 42}"#, "4.20e1", 200),
        (r#"{"region": 42.00}"#, "42", 200),
        (r#"{"region": 42, "label": "42"}"#, "42.0", 200),
        (r#"{"region": 42}"#, "42.5", 400),
        (r#"{"region": 42}"#, "+42", 400),
        (r#"{"region": 9007199254740993}"#, "9007199254740992", 400),
        (r#"{"region": "42"}"#, "42", 200),
        (r#"{"region": "42"}"#, "42.0", 400),
        (r#"{"region": "\u00342"}"#, "42.0", 400),
    ] {
        let params = format!(r#"{{"name": "old__regional", "arguments": {arguments}, "_meta": {}}}"#, client.meta);
        let body = format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}"#);
        let reply = client.with("mcp-param-region", header).http("POST", "/mcp", body).await;
        assert_eq!(reply.status, status, "{header} for {arguments}");
    }
}

#[tokio::test]
async fn sessions_are_bounded_in_number_and_idle_time() {
    let mut few = settings();
    few.max_sessions = 1;
    let rig = Rig::start(sample().1, few).await;
    let (first, second) = (rig.legacy(ALL, "2025-11-25").await, rig.legacy(ALL, "2025-11-25").await);
    assert_eq!(first.request("ping", json!({})).await.status, 404);
    let _in_use = second.http("GET", "/mcp", "").await;
    assert_eq!(rig.bare(ALL).request("initialize", hello("2025-11-25")).await.status, 503);
    rig.legacy(OTHER, "2025-11-25").await;

    let mut brief = settings();
    brief.session_idle_seconds = 1.0;
    let rig = Rig::start(sample().1, brief).await;
    let listening = rig.legacy(ALL, "2025-11-25").await;
    let _stream = listening.http("GET", "/mcp", "").await;
    let idle = rig.legacy(ALL, "2025-11-25").await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(idle.request("ping", json!({})).await.status, 404);
    assert_eq!(listening.request("ping", json!({})).await.status, 200);
}

#[tokio::test]
async fn the_first_listing_waits_for_slow_servers_but_not_for_ever() {
    let late = |delay| {
        Server::custom(Memory::new(move |pipe| async move {
            tokio::time::sleep(delay).await;
            let (read, write) = tokio::io::split(pipe);
            crate::fixture::serve(true, read, write).await;
        }))
    };
    let mut settings = settings();
    settings.startup_wait_seconds = 2.0;
    let config = sample().1.server("slow", late(Duration::from_millis(300))).server("stuck", late(PATIENCE * 10));
    let rig = Rig::start(config, settings).await;
    let tools = rig.bare(ALL).list("tools").await;
    assert!(tools.contains(&"slow__mirror".into()) && !tools.contains(&"stuck__mirror".into()));
}

#[tokio::test]
async fn stopping_lets_calls_finish_and_ends_streams() {
    let rig = Rig::start(sample().1, settings()).await;
    let [modern, legacy] = rig.both(ALL).await;
    let mut listening = modern.request("subscriptions/listen", json!({"notifications": {}})).await;
    let mut stream = legacy.http("GET", "/mcp", "").await;
    let slow = json!({"name": "s__slow", "arguments": {"steps": 5, "delay_ms": 50}, "_meta": {"progressToken": 1}});
    let mut call = modern.request("tools/call", slow).await;
    tokio::time::timeout(Duration::from_secs(20), rig.stop()).await.unwrap();
    assert_eq!(text(&call.result().await), "Finished 5 steps");
    assert_eq!(listening.result().await["resultType"], "complete");
    assert_eq!(stream.next().await, None);
}

#[tokio::test]
async fn a_gateway_offers_nothing_to_itself() {
    let gateway = Gateway::start(Hub::builder(sample().1), Host::default(), settings()).unwrap();
    let (hub, rig) = (gateway.hub().clone(), Rig::serve(gateway).await);
    let at =
        |rig: &Rig| Server::url(format!("http://{}/mcp", rig.address)).header("Authorization", format!("Bearer {ALL}"));
    hub.add("loop", at(&rig)).await.unwrap();
    assert!(rig.bare(ALL).list("tools").await.iter().all(|name| name.starts_with("s__")));
    assert_eq!(rig.bare(ALL).list("prompts").await, ["s__review"]);

    let other = Rig::start(sample().1, settings()).await;
    hub.add("next", at(&other)).await.unwrap();
    assert_eq!(text(&rig.bare(ALL).call("next__s__add", json!({"a": 1, "b": 2})).await), "3");
}

//! Nothing of one client reaches another.

use crate::rig::*;
use futures::future::join_all;
use mcp_gateway::Token;
use serde_json::json;

const READER: &str = "token-of-the-reader";

async fn with_reader() -> Rig {
    let mut settings = settings();
    let allowed = ["new__test_simple_*", "new__test://static-text", "new__test_trigger_prompt_change"];
    settings.tokens.push(Token::new(READER).allow(allowed));
    Rig::start(both_eras(), settings).await
}

#[tokio::test]
async fn a_token_lists_only_what_it_allows() {
    let rig = with_reader().await;
    for client in rig.both(READER).await {
        assert_eq!(client.list("tools").await, ["new__test_simple_text", "new__test_trigger_prompt_change"]);
        assert_eq!(client.list("prompts").await, ["new__test_simple_prompt"]);
        assert_eq!(client.list("resources").await, ["test://static-text"]);
        assert_eq!(client.result("resources/templates/list", json!({})).await["resourceTemplates"], json!([]));
        assert_eq!(text(&client.call("new__test_simple_text", json!({})).await), "Simple text");
    }
    let instructions =
        async |token| rig.modern(token).result("server/discover", json!({})).await["instructions"].take();
    assert!(instructions(ALL).await.as_str().unwrap().starts_with("# new\n\nCall test_simple_text first."));
    assert!(instructions(READER).await.is_null());
}

#[tokio::test]
async fn what_a_token_does_not_allow_fails_as_if_it_did_not_exist() {
    let rig = with_reader().await;
    for client in rig.both(READER).await {
        for (method, key, hidden) in [
            ("tools/call", "name", "new__mirror"),
            ("tools/call", "name", "old__mirror"),
            ("prompts/get", "name", "new__test_prompt_with_image"),
            ("resources/read", "uri", "test://static-binary"),
            ("resources/read", "uri", "weft://new/test://static-binary"),
            ("resources/read", "uri", "weft://old/test://static-text"),
        ] {
            let absent = format!("{}q", &hidden[..hidden.len() - 1]);
            let refusal = client.error(method, json!({key: hidden})).await.to_string();
            assert_eq!(refusal.replace(hidden, &absent), client.error(method, json!({key: absent})).await.to_string());
        }
        let of = json!({"type": "ref/prompt", "name": "new__test_prompt_with_arguments"});
        client.error("completion/complete", json!({"ref": of, "argument": {"name": "arg1", "value": ""}})).await;
    }
    // Its header rules would give the tool away.
    let regional = json!({"name": "new__regional", "arguments": {"region": "eu"}});
    assert_eq!(rig.modern(READER).error("tools/call", regional).await["code"], -32602);
}

#[tokio::test]
async fn a_token_hears_nothing_of_other_servers() {
    let rig = with_reader().await;
    let ([reader, session], owner) = (rig.both(READER).await, rig.modern(ALL));
    owner.list("tools").await;
    let watched = "weft://old/test://watched-resource";
    session.error("resources/subscribe", json!({"uri": watched})).await;
    let filter = json!({"toolsListChanged": true, "promptsListChanged": true, "resourceSubscriptions": [watched]});
    let mut stream = reader.request("subscriptions/listen", json!({"notifications": filter})).await;
    assert!(stream.next().await.unwrap()["params"]["notifications"]["resourceSubscriptions"].is_null());

    owner.call("old__test_trigger_tool_change", json!({})).await;
    eventually("the tools change", async || owner.list("tools").await.contains(&"old__version_1".into())).await;
    owner.call("new__test_trigger_prompt_change", json!({})).await;
    assert_eq!(stream.next().await.unwrap()["method"], "notifications/prompts/list_changed");
}

#[tokio::test]
async fn a_session_is_only_its_tokens() {
    let rig = Rig::start(both_eras(), settings()).await;
    let owner = rig.legacy(ALL, "2025-11-25").await;
    let other = owner.with("authorization", &format!("Bearer {OTHER}"));
    let path = format!("/mcp/{}", owner.header("mcp-session-id"));
    assert_eq!(other.request("ping", json!({})).await.status, 404);
    for (method, path) in [("GET", "/mcp"), ("DELETE", "/mcp"), ("DELETE", &path)] {
        assert_eq!(other.http(method, path, "").await.status, 404);
    }
    assert_eq!(owner.result("ping", json!({})).await, json!({}));

    let mut stream = owner.http("GET", "/mcp", "").await;
    assert_eq!(rig.bare(ALL).http("DELETE", &path, "").await.status, 204);
    assert_eq!(stream.next().await, None);
    assert_eq!(owner.request("ping", json!({})).await.status, 404);
}

#[tokio::test]
async fn a_request_state_resumes_only_its_own_request_for_its_own_token() {
    let rig = Rig::start(both_eras(), settings()).await;
    let (owner, other) = (rig.modern(ALL), rig.modern(OTHER));
    for server in ["new", "old"] {
        let params = json!({"name": format!("{server}__test_input_required_result_request_state")});
        let interim = owner.result("tools/call", params.clone()).await;
        let answered = retry(&params, &interim, &accept("Ada"));
        assert_eq!(other.error("tools/call", answered.clone()).await["code"], -32602);
        let elsewhere = json!({"name": format!("{server}__test_input_required_result_tampered_state")});
        assert_eq!(owner.error("tools/call", retry(&elsewhere, &interim, &accept("Ada"))).await["code"], -32602);
        assert!(text(&owner.result("tools/call", answered.clone()).await).contains("Ada"));
        if server == "old" {
            assert_eq!(owner.error("tools/call", answered).await["code"], -32602, "a live call is resumed once");
        }
    }
}

#[tokio::test]
async fn a_question_left_unanswered_is_asked_again() {
    let rig = Rig::start(both_eras(), settings()).await;
    let (client, mut params) = (rig.modern(ALL), json!({"name": "old__test_elicitation"}));
    let first = client.result("tools/call", params.clone()).await;
    params["requestState"] = first["requestState"].clone();
    let second = client.result("tools/call", params.clone()).await;
    assert_eq!(first["inputRequests"], second["inputRequests"]);
    assert!(text(&client.result("tools/call", retry(&params, &second, &accept("Ada"))).await).contains("Ada"));
}

#[tokio::test]
async fn a_question_that_could_be_anothers_is_declined() {
    let rig = Rig::start(both_eras(), settings()).await;
    let (first, second) = (rig.legacy(ALL, "2025-11-25").await, rig.legacy(OTHER, "2025-11-25").await);
    let params = json!({"name": "old__test_elicitation"});
    let mut waiting = first.request("tools/call", params.clone()).await;
    let question = waiting.next().await.unwrap();

    // The server now has two calls, and does not say which its question is about.
    let (result, asked) = second.converse("tools/call", params, &accept("Eve")).await;
    assert!(asked.is_empty() && text(&result).contains("decline"), "{result}");
    second.post(&json!({"jsonrpc": "2.0", "id": question["id"], "result": accept("Eve")})).await;
    first.post(&json!({"jsonrpc": "2.0", "id": question["id"], "result": accept("Ada")})).await;
    let rest = waiting.all().await;
    assert!(rest.len() == 1 && text(&rest[0]["result"]).contains("Ada"), "{rest:?}");
}

#[tokio::test]
async fn clients_with_the_same_ids_get_their_own_answers() {
    let rig = Rig::start(sample().1, settings()).await;
    let mut clients = Vec::new();
    for token in [ALL, ALL, OTHER, OTHER] {
        clients.extend(rig.both(token).await);
    }
    let calls = clients.iter().zip(1..).map(async |(client, steps)| {
        let arguments = json!({"steps": steps, "delay_ms": 20});
        let params = json!({"name": "s__slow", "arguments": arguments, "_meta": {"progressToken": 1}});
        let mut messages = client.request("tools/call", params).await.all().await;
        let response = messages.pop().unwrap();
        assert_eq!((&response["id"], text(&response["result"])), (&json!(1), &*format!("Finished {steps} steps")));
        assert_eq!(messages.len(), steps);
        assert!(messages.iter().all(|progress| progress["params"]["total"].as_f64() == Some(steps as f64)));
    });
    join_all(calls).await;
}

#[tokio::test]
async fn only_a_token_that_allows_everything_is_told_what_a_failed_server_said() {
    let mut settings = settings();
    settings.tokens.push(Token::new(READER).allow(["down__read*"]));
    let config = mcp_client::Config::default().server("down", mcp_client::Server::stdio("no-such-weft-command"));
    let rig = Rig::start(config, settings).await;
    let error = async |token| rig.bare(token).error("tools/call", json!({"name": "down__read"})).await;
    assert!(error(ALL).await["message"].as_str().unwrap().contains("no-such-weft-command"));
    let restricted = error(READER).await;
    assert_eq!(restricted["message"], "the server behind the gateway failed (unreachable)");
    assert_eq!(restricted["data"]["may_have_run"], false);
}

#[tokio::test]
async fn a_batch_cannot_slip_past_the_headers_that_a_proxy_acts_on() {
    let rig = with_reader().await;
    let batch =
        json!([{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "new__test_simple_text"}}]);
    for (version, status) in [("2025-03-26", 200), ("2026-07-28", 400), ("1999-01-01", 400)] {
        assert_eq!(rig.bare(ALL).with("mcp-protocol-version", version).post(&batch).await.status, status, "{version}");
    }
}

//! What passes through, between each era of client and each era of server.

use crate::rig::*;
use serde_json::{Value, json};

const SERVERS: [&str; 2] = ["new", "old"];

async fn pairings(check: impl AsyncFn(&Client, &str)) {
    let rig = Rig::start(both_eras(), settings()).await;
    for client in rig.both(ALL).await {
        for server in SERVERS {
            println!("modern client: {}, server: {server}", client.is_modern());
            check(&client, server).await;
        }
    }
}

#[tokio::test]
async fn metadata_passes_both_ways() {
    pairings(async |client, server| {
        let listed = client.result("tools/list", json!({})).await;
        assert_eq!(listed["cacheScope"] == "private", client.is_modern());
        let tool = listed["tools"].as_array().unwrap().iter().find(|it| it["name"] == format!("{server}__regional"));
        let tool = tool.unwrap();
        assert_eq!(tool["icons"][0]["src"], "https://example.com/icon.png");
        assert_eq!(tool["annotations"], json!({"readOnlyHint": true}));
        assert_eq!(tool["_meta"], json!({"com.example/owner": "maps"}));

        let params =
            json!({"name": format!("{server}__mirror"), "arguments": {"a": [1]}, "_meta": {"traceparent": "t"}});
        let result = client.result("tools/call", params).await;
        let seen = &result["structuredContent"];
        assert_eq!([&seen["arguments"], &seen["_meta"]["traceparent"]], [&json!({"a": [1]}), &json!("t")]);
        assert!(!seen.to_string().contains(ALL));
        assert_eq!(result["_meta"]["com.example/cost"], 3);
        assert_eq!(result["resultType"] == "complete", client.is_modern());
    })
    .await;
}

#[tokio::test]
async fn progress_and_logs_come_before_the_result() {
    pairings(async |client, server| {
        let call = async |tool: &str, meta: Value| {
            let params = json!({"name": format!("{server}__{tool}"), "_meta": meta});
            let mut messages = client.request("tools/call", params).await.all().await;
            assert_eq!(text(&messages.pop().unwrap()["result"]), "Done");
            Vec::from_iter(messages.iter().map(|message| message["params"].clone()))
        };
        let progress = call("test_tool_with_progress", json!({"progressToken": "p"})).await;
        let steps = progress.iter().map(|it| (it["progressToken"].as_str().unwrap(), it["progress"].as_f64().unwrap()));
        assert_eq!(Vec::from_iter(steps), [("p", 0.0), ("p", 50.0), ("p", 100.0)]);
        assert!(call("test_tool_with_progress", json!({})).await.is_empty());
        assert_eq!(call("test_logging_tool", json!({})).await[2], json!({"level": "info", "data": "At 100"}));
    })
    .await;
}

#[tokio::test]
async fn a_client_gets_no_logs_below_its_level() {
    let rig = Rig::start(both_eras(), settings()).await;
    let [mut modern, legacy] = rig.both(ALL).await;
    modern.meta["io.modelcontextprotocol/logLevel"] = Value::Null;
    legacy.result("logging/setLevel", json!({"level": "error"})).await;
    for client in [modern, legacy] {
        assert_eq!(client.request("tools/call", json!({"name": "old__test_logging_tool"})).await.all().await.len(), 1);
    }
}

#[tokio::test]
async fn questions_are_asked_in_the_clients_era() {
    pairings(async |client, server| {
        let call = async |tool: &str, answer: Value| {
            client.converse("tools/call", json!({"name": format!("{server}__{tool}")}), &answer).await
        };
        let (result, asked) = call("test_input_required_result_multi_round", accept("Ada")).await;
        assert_eq!(Vec::from_iter(asked.iter().map(|it| &it["params"]["message"])), ["Who are you?", "Which colour?"]);
        assert!(text(&result).contains("Ada"));

        let sampled = json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "Paris"}});
        let (result, asked) = call("test_sampling", sampled).await;
        assert_eq!(asked[0]["method"], "sampling/createMessage");
        assert!(text(&result).contains("Paris"));

        let (_, asked) = call("visit", json!({"action": "accept"})).await;
        assert_eq!(asked[0]["params"]["elicitationId"].is_string(), !client.is_modern());

        // A legacy server on a pipe keeps the roots for all its clients, so no one client's are its.
        let (result, _) = call("test_input_required_result_list_roots", json!({"roots": [{"uri": "file:///a"}]})).await;
        assert!(text(&result).contains(if server == "new" { "file:///a" } else { "declined" }), "{result}");

        let prompt = json!({"name": format!("{server}__test_input_required_result_prompt")});
        let (result, _) = client.converse("prompts/get", prompt, &accept("Grace")).await;
        assert!(result["messages"][0]["content"]["text"].as_str().unwrap().contains("Grace"));
    })
    .await;
}

#[tokio::test]
async fn a_modern_server_is_told_only_the_clients_capabilities() {
    let rig = Rig::start(both_eras(), settings()).await;
    let mut client = rig.modern(ALL);
    client.meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
    let mut reply = client.request("tools/call", json!({"name": "new__test_missing_capability"})).await;
    assert_eq!((reply.status, reply.last().await["error"]["code"].as_i64()), (400, Some(-32021)));
}

#[tokio::test]
async fn resources_prompts_and_completions_are_routed() {
    pairings(async |client, server| {
        let uri = format!("weft://{server}/test://static-text");
        assert!(client.list("resources").await.contains(&uri));
        let read = client.result("resources/read", json!({"uri": uri})).await;
        assert_eq!([&read["contents"][0]["uri"], &read["contents"][0]["text"]], [&uri, "Static text"]);
        assert_eq!(read["ttlMs"] == 0, client.is_modern());
        let missing = client.error("resources/read", json!({"uri": "weft://old/test://missing"})).await;
        assert_eq!(missing["code"], if client.is_modern() { -32602 } else { -32002 });

        let name = format!("{server}__test_prompt_with_arguments");
        let prompt = client.result("prompts/get", json!({"name": name, "arguments": {"arg1": "a", "arg2": "b"}})).await;
        assert_eq!(prompt["messages"][0]["content"]["text"], r#"With "a" and "b""#);
        let params = json!({"ref": {"type": "ref/prompt", "name": name}, "argument": {"name": "arg1", "value": "Par"}});
        assert_eq!(client.result("completion/complete", params).await["completion"]["values"], json!(["Paris"]));
    })
    .await;
}

#[tokio::test]
async fn changes_reach_those_who_listen() {
    pairings(async |client, server| {
        client.list("tools").await;
        let uri = format!("weft://{server}/test://watched-resource");
        let mut stream = if client.is_modern() {
            let filter = json!({"toolsListChanged": true, "promptsListChanged": true, "resourceSubscriptions": [uri]});
            let mut stream = client.request("subscriptions/listen", json!({"notifications": filter})).await;
            assert_eq!(stream.next().await.unwrap()["params"]["notifications"], filter);
            stream
        } else {
            client.result("resources/subscribe", json!({"uri": uri})).await;
            client.http("GET", "/mcp", "").await
        };
        for (tool, change) in [
            ("test_trigger_tool_change", "notifications/tools/list_changed"),
            ("test_trigger_prompt_change", "notifications/prompts/list_changed"),
            ("touch", "notifications/resources/updated"),
        ] {
            client.call(&format!("{server}__{tool}"), json!({})).await;
            let mut heard = stream.next().await.unwrap();
            // A session also hears of the earlier pairings' changes.
            while heard["method"] != change && !client.is_modern() {
                heard = stream.next().await.unwrap();
            }
            assert_eq!(heard["method"], change);
            assert_eq!(heard["params"]["uri"] == uri, tool == "touch");
            assert_eq!(heard["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == 1, client.is_modern());
        }
    })
    .await;
}

#[tokio::test]
async fn old_clients_get_only_what_their_revision_has() {
    let rig = Rig::start(both_eras(), settings()).await;
    for (version, kinds) in [
        ("2024-11-05", ["resource", "text"]),
        ("2025-03-26", ["audio", "text"]),
        ("2025-06-18", ["audio", "resource_link"]),
    ] {
        let client = rig.legacy(ALL, version).await;
        let result = client.call("new__novel", json!({})).await;
        assert_eq!([&result["content"][0]["type"], &result["content"][1]["type"]], kinds);
        assert_eq!(result["structuredContent"], json!({"result": [1, 2]}));
        let listed = client.result("tools/list", json!({})).await;
        let tool = listed["tools"].as_array().unwrap().last().unwrap();
        assert_eq!([&tool["inputSchema"], &tool["outputSchema"]], [&json!({"type": "object"}), &Value::Null]);
    }
    assert_eq!(rig.modern(ALL).call("new__novel", json!({})).await["structuredContent"], json!([1, 2]));
}

#[tokio::test]
async fn a_batch_gets_an_array() {
    let rig = Rig::start(sample().1, settings()).await;
    let add = |id: i32| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "s__add", "arguments": {"a": id, "b": 1}}});
    let replies = rig.legacy(ALL, "2025-03-26").await.post(&json!([add(1), add(2)])).await.last().await;
    assert_eq!([text(&replies[0]["result"]), text(&replies[1]["result"])], ["2", "3"]);
}

#[tokio::test]
async fn each_era_cancels_in_its_own_way() {
    let (server, config) = sample();
    let rig = Rig::start(config, settings()).await;
    let [modern, legacy] = rig.both(ALL).await;
    let slow = json!({"name": "s__slow", "arguments": {"steps": 9999, "delay_ms": 10}, "_meta": {"progressToken": 1}});

    drop(modern.request("tools/call", slow.clone()).await);
    eventually("closing the stream cancels", async || server.calls_running() == 0).await;

    drop(legacy.request("tools/call", slow).await);
    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    rig.legacy(ALL, "2025-11-25").await.post(&cancel).await;
    rig.bare(ALL).call("s__echo", json!({"text": "after any cancellation"})).await;
    assert_eq!(server.calls_running(), 1, "neither a disconnect nor another session cancels a legacy call");
    legacy.post(&cancel).await;
    eventually("the notification cancels", async || server.calls_running() == 0).await;
}

#[tokio::test]
async fn replicas_take_over_each_others_rounds() {
    let (first, second) = (Rig::start(both_eras(), settings()).await, Rig::start(both_eras(), settings()).await);
    let params = json!({"name": "new__test_input_required_result_request_state"});
    let interim = first.modern(ALL).result("tools/call", params.clone()).await;
    first.stop().await;
    let result = second.modern(ALL).result("tools/call", retry(&params, &interim, &accept("Ada"))).await;
    assert!(text(&result).contains("state-ok"));
}

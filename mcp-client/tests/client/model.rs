use crate::fake::*;
use mcp_client::{ModelCall, Provider};
use serde_json::json;
use tokio::time::Instant;

#[tokio::test(start_paused = true)]
async fn the_catalog_exports_in_each_providers_shape() {
    let hub = hub([("s", Fake::new(true).with_tool(json!({ "name": "t", "description": "d" })).server())]).await;
    let (catalog, schema) = (hub.catalog(), json!({ "type": "object", "properties": {} }));
    assert_eq!(
        json!(catalog.to_openai()),
        json!([{ "type": "function", "function": { "name": "s__t", "description": "d", "parameters": schema } }])
    );
    assert_eq!(json!(catalog.to_anthropic()), json!([{ "name": "s__t", "description": "d", "input_schema": schema }]));
    assert_eq!(
        json!(catalog.to_gemini()),
        json!([{ "functionDeclarations": [{ "name": "s__t", "description": "d", "parametersJsonSchema": schema }] }])
    );
    assert_eq!(json!(hub.view(["none"]).catalog().to_gemini()), json!([]));
}

#[tokio::test(start_paused = true)]
async fn a_turns_calls_run_side_by_side_and_failures_are_answers() {
    let fake =
        Fake::new(true).on("tools/call", [slowly(1000), slowly(1000), Act::Steps(vec![Act::Wait(1001), Act::Exit])]);
    let (hub, began) = (hub([("s", fake.server())]).await, Instant::now());
    let calls = [("s__echo", "{}"), ("s__echo", ""), ("s__echo", "{oops"), ("s__ecko", "{}"), ("s__echo", "{}")];
    let answers = hub
        .answer(Provider::OpenAi, calls.map(|(name, arguments)| ModelCall::new("id", name, arguments)))
        .await
        .unwrap();
    assert!(began.elapsed() < secs(2));
    assert_eq!(answers[1].message, json!({ "role": "tool", "tool_call_id": "id", "content": "echo" }));
    for (answer, words) in answers[2..].iter().zip(["not valid JSON", "did you mean s__echo?", "may have taken effect"])
    {
        assert!(answer.message["content"].as_str().unwrap().contains(words), "{answer:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn renamed_properties_reach_the_server_under_their_own_names() {
    let fake = Fake::new(true).with_tool(json!({ "name": "t", "inputSchema": { "properties": { "$filter": {} } } }));
    let hub = hub([("s", fake.server())]).await;
    let key = json!(hub.catalog().to_anthropic())[0]["input_schema"]["properties"]
        .as_object()
        .unwrap()
        .keys()
        .next()
        .unwrap()
        .clone();
    let message = json!({ "content": [{ "type": "text" }, { "type": "tool_use", "id": "u", "name": "s__t", "input": { key: 1 } }] });
    hub.answer(Provider::Anthropic, Provider::Anthropic.calls_in(&message)).await.unwrap();
    assert_eq!(fake.got("tools/call")[0]["params"]["arguments"], json!({ "$filter": 1 }));
}

#[test]
fn media_is_passed_on_where_it_can_be_and_described_where_not() {
    let content = json!([{ "type": "text", "text": "" }, { "type": "image", "data": "AAAA", "mimeType": "image/png" }]);
    let result: mcp_client::protocol::model::CallToolResult =
        serde_json::from_value(json!({ "content": content, "structuredContent": [1] })).unwrap();
    let shaped = |provider: Provider| provider.result(&ModelCall::new("", "t", ""), &result.clone().into());
    assert_eq!(shaped(Provider::OpenAi)["content"], "[1]\n[image/png that cannot be shown here]");
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAAA" } });
    assert_eq!(shaped(Provider::Anthropic)["content"], json!([{ "type": "text", "text": "[1]" }, image]));
    let parts = json!([{ "inlineData": { "mimeType": "image/png", "data": "AAAA" } }]);
    assert_eq!(
        shaped(Provider::Gemini),
        json!({ "functionResponse": { "name": "t", "response": { "output": "[1]" }, "parts": parts } })
    );
}

#[test]
fn calls_are_found_in_a_whole_response_too() {
    let message = json!({ "tool_calls": [{ "id": "1", "function": { "name": "t", "arguments": "{}" } }] });
    let content = json!({ "parts": [{ "functionCall": { "id": "1", "name": "t", "args": {} } }] });
    let responses = [
        (Provider::OpenAi, json!({ "choices": [{ "message": message }] })),
        (Provider::Gemini, json!({ "candidates": [{ "content": content }] })),
    ];
    for (provider, response) in responses {
        assert_eq!(provider.calls_in(&response), [ModelCall::new("1", "t", "{}")]);
    }
}

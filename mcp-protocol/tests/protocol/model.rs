use crate::messages::any_json;
use mcp_protocol::model::{CallToolResult, ContentKind, Listed, Page, Tool};
use mcp_protocol::{Decode, Json, jsonrpc::Response};
use proptest::prelude::*;
use serde_json::{Value, json};

fn read<T: Decode>(value: Value) -> T {
    Json::from(value).decode().unwrap()
}

fn page(result: Value) -> (Page, Vec<Result<Tool, Json>>) {
    Page::read(&Response::success(1.into(), &result).unwrap(), &|item| item).unwrap()
}

fn written(value: &impl serde::Serialize) -> Value {
    Json::of(value).to().unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn unknown_members_and_content_survive(text: String, a in any_json(), b in any_json(), c in any_json()) {
        let sent = json!({
            "content": [{ "type": "text", "text": text, "x-new": a }, { "type": "hologram", "data": { "frames": b } }],
            "structuredContent": { "c": c },
            "x-vendor": c,
        });
        prop_assert_eq!(written(&read::<CallToolResult>(sent.clone())), sent);
    }
}

#[test]
fn other_spellings_read_as_what_they_mean() {
    let result: CallToolResult = read(json!({
        "content": { "text": 42, "annotations": [] }, "isError": "true", "structuredContent": null, "_meta": [],
    }));
    assert_eq!(result.content[0].kind, ContentKind::Text);
    assert_eq!(
        (result.content[0].as_text(), result.is_error, result.structured_content),
        (Some("42"), Some(true), None)
    );
    assert!(read::<CallToolResult>(json!({ "content": null })).content.is_empty());

    let (page, tools) = page(json!({ "tools": {}, "nextCursor": 2, "ttlMs": -1 }));
    assert_eq!((tools.len(), page.next_cursor.as_deref(), page.ttl_ms), (0, Some("2"), Some(0)));
}

#[test]
fn content_that_cannot_be_read_is_an_error_and_not_an_empty_result() {
    assert!(Json::from(json!({ "content": [true] })).decode::<CallToolResult>().is_err());
}

#[test]
fn one_bad_tool_does_not_spoil_its_page() {
    let (_, tools) = page(json!({ "tools": [{ "name": "good" }, "junk", { "name": "bad", "inputSchema": "no" }] }));
    let [Ok(good), Err(_), Ok(bad)] = &tools[..] else { panic!("{tools:?}") };
    assert_eq!((good.defect(), bad.defect()), (None, Some("its inputSchema is not an object")));
}

#[test]
fn a_padded_list_of_junk_is_read_in_linear_time() {
    let list = format!(r#"{{"tools":[{}{}7]}}"#, " ".repeat(4 << 20), "7,".repeat(50_000));
    let response = Response::success(1.into(), &list.parse::<Json>().unwrap()).unwrap();
    let began = std::time::Instant::now();
    assert_eq!(Page::read::<Tool, _>(&response, &drop).unwrap().1.len(), 50_001);
    assert!(began.elapsed().as_secs() < 60);
}

#[test]
fn large_numbers_stay_exact() {
    let text = r#"{"content":[],"structuredContent":{"n":123456789012345678901234567890.10}}"#;
    assert_eq!(Json::of(&text.parse::<Json>().unwrap().decode::<CallToolResult>().unwrap()).as_str(), text);
}

#[test]
fn text_cut_inside_an_emoji_gets_one_replacement_character() {
    let frame = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"\ud83d\ude00 \ud83d"}]}}"#;
    let Some(mcp_protocol::jsonrpc::Message::Response(response)) = mcp_protocol::jsonrpc::Message::parse(frame.into())
    else {
        panic!()
    };
    assert_eq!(response.result::<CallToolResult>().unwrap().content[0].as_text(), Some("😀 \u{fffd}"));
}

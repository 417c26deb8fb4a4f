//! Any frame: the envelope agrees with `serde_json::Value`, and decoding it as any model type does not panic.
#![no_main]

use bytes::Bytes;
use mcp_protocol::jsonrpc::{Message, RequestId, Response};
use mcp_protocol::transport::{Limits, Router};
use mcp_protocol::{Decode, Json, model::*};
use serde::Serialize;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input.to_vec());
    // Few mutations make a valid envelope, so each input also goes in as a result and as parameters.
    check([br#"{"jsonrpc":"2.0","id":1,"result":"#, input, b"}"].concat());
    check([br#"{"jsonrpc":"2.0","method":"notifications/progress","params":"#, input, b"}"].concat());
});

fn check(frame: Vec<u8>) {
    let frame = Bytes::from(frame);
    Router::new(Limits::default()).0.deliver(frame.clone());
    let messages: Vec<_> = Message::parse_all(frame.clone()).collect();
    messages.iter().for_each(decode_as_everything);
    let Ok(value) = serde_json::from_slice::<Value>(&frame) else { return };
    let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    // Members that follow a result are not read until it is decoded, and JSON leaves open what a repeated one means.
    if !messages.iter().all(|message| is_plain(message.frame())) {
        return;
    }
    let mut messages = messages.iter().peekable();
    for item in items {
        match messages.next_if(|message| serde_json::from_slice::<Value>(message.frame()).unwrap() == *item) {
            Some(message) => compare(message, item),
            None => assert!(!is_well_formed(item), "lost {item}"),
        }
    }
    assert!(messages.next().is_none(), "a message came from nowhere");
}

/// Whether no member is repeated, and no method follows a result.
fn is_plain(frame: &[u8]) -> bool {
    let count = |name: &str| frame.windows(name.len()).filter(|window| *window == name.as_bytes()).count();
    let escapes_names = count(r"\u00") > 0;
    !escapes_names
        && ["id", "method", "result"].iter().all(|name| count(&format!("\"{name}\"")) < 2)
        && count("\"method\"") + count("\"result\"") < 2
}

fn is_well_formed(item: &Value) -> bool {
    let has_id = item["id"].is_string() || item["id"].is_i64();
    let is_call = item["method"].is_string() && (has_id || item["id"].is_null());
    let is_answer = item["method"].is_null() && has_id;
    item["jsonrpc"] == "2.0" && (is_call || is_answer)
}

fn compare(message: &Message, item: &Value) {
    assert_eq!(message.method(), item["method"].as_str());
    let (id, params) = match message {
        Message::Request(request) => (Some(request.id()), request.params::<Value>()),
        Message::Notification(notification) => (None, notification.params()),
        Message::Response(response) => return compare_response(response, item),
    };
    compare_id(id, &item["id"]);
    if !item["params"].is_null() {
        assert_eq!(params.unwrap(), item["params"]);
    }
}

fn compare_response(response: &Response, item: &Value) {
    compare_id(response.id(), &item["id"]);
    assert_eq!(response.error().is_some(), !item["error"].is_null());
    assert_eq!(response.result::<Value>().ok().as_ref(), item.get("result").filter(|_| item["error"].is_null()));
}

fn compare_id(id: Option<&RequestId>, expected: &Value) {
    match id {
        Some(RequestId::String(text)) => assert_eq!(expected, text),
        Some(RequestId::Number(number)) if expected.is_i64() => assert_eq!(expected, number),
        // serde_json may be off by a last digit in a float.
        Some(RequestId::Number(number)) => assert!((expected.as_f64().unwrap() - *number as f64).abs() <= 2.0),
        None => assert!(!expected.is_string() && !expected.is_i64()),
    }
}

fn decode_as_everything(message: &Message) {
    macro_rules! each {
        ($decode:expr, $($model:ty),*) => { $(encodes::<$model>($decode.ok());)* };
    }
    match message {
        Message::Response(response) => {
            each!(response.result(), CallToolResult, CompleteResult, DiscoverResult, GetPromptResult, InitializeResult);
            each!(response.result(), InputRequired, ReadResourceResult, Task, GetSkillResult, Json);
            let _ = (Page::read::<Tool, _>(response, &drop), Page::read::<Prompt, _>(response, &drop));
            let _ = (Page::read::<Resource, _>(response, &drop), Page::read::<ResourceTemplate, _>(response, &drop));
        }
        Message::Notification(notification) => {
            each!(notification.params(), Progress, LogMessage, Cancelled, ElicitRequest, SamplingRequest);
        }
        Message::Request(request) => encodes::<ElicitRequest>(request.params().ok()),
    }
}

/// What was read can be written, and read again.
fn encodes<T: Decode + Serialize>(value: Option<T>) {
    if let Some(value) = value {
        let json = Json::new(&value).unwrap();
        assert!(json.decode::<T>().is_ok(), "cannot read back {json}");
    }
}

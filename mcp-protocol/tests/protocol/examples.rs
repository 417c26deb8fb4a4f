//! The specification's example messages, from the `schema` folder that `MCP_SCHEMA_DIR` names.

use mcp_protocol::jsonrpc::{Message, Notification, Request, Response, RpcError};
use mcp_protocol::model::*;
use mcp_protocol::{Decode, Json, Object};
use serde::Serialize;
use serde_json::Value;

fn through<T: Decode + Serialize>(json: &Json) -> Json {
    Json::of(&json.to::<T>().unwrap())
}

fn through_page<T: Listed>(json: &Json) -> Json {
    let (mut page, items) = Page::read::<T, T>(&Response::success(1.into(), json).unwrap(), &Result::unwrap).unwrap();
    page.extra.insert(T::MEMBER, Json::of(&items));
    Json::of(&page)
}

/// Decodes `json` as the type that stands for the schema's `name`, and encodes it again.
fn payload(name: &str, json: &Json) -> Json {
    match name {
        _ if json.to::<Object>().unwrap().result_type() == ResultType::InputRequired => through::<InputRequired>(json),
        "InputRequiredResult" => through::<InputRequired>(json),
        "CallToolResult" => through::<CallToolResult>(json),
        "CancelledNotificationParams" => through::<Cancelled>(json),
        "ClientCapabilities" => through::<ClientCapabilities>(json),
        "CompleteResult" => through::<CompleteResult>(json),
        "CreateMessageRequestParams" => through::<SamplingRequest>(json),
        "CreateMessageResult" => through::<SamplingResult>(json),
        "DiscoverResult" => through::<DiscoverResult>(json),
        "ElicitRequestFormParams" | "ElicitRequestURLParams" => through::<ElicitRequest>(json),
        "ElicitResult" => through::<ElicitResult>(json),
        "CreateMessageRequest" | "ElicitRequest" | "ListRootsRequest" => through::<InputRequest>(json),
        "GetPromptResult" => through::<GetPromptResult>(json),
        "ListPromptsResult" => through_page::<Prompt>(json),
        "ListResourceTemplatesResult" => through_page::<ResourceTemplate>(json),
        "ListResourcesResult" => through_page::<Resource>(json),
        "ListRootsResult" => through::<ListRootsResult>(json),
        "ListToolsResult" => through_page::<Tool>(json),
        "LoggingMessageNotificationParams" => through::<LogMessage>(json),
        "ProgressNotificationParams" => through::<Progress>(json),
        "ReadResourceResult" => through::<ReadResourceResult>(json),
        "Resource" => through::<Resource>(json),
        "ResourceUpdatedNotificationParams" => through::<ResourceUpdated>(json),
        "Root" => through::<Root>(json),
        "SamplingMessage" => through::<SamplingMessage>(json),
        "ServerCapabilities" => through::<ServerCapabilities>(json),
        "Tool" => through::<Tool>(json),
        "EmbeddedResource" | "ResourceLink" => through::<Content>(json),
        _ if name.ends_with("Content") => through::<Content>(json),
        _ if name.ends_with("ResourceContents") => through::<ResourceContents>(json),
        _ if name.ends_with("Error") => through::<RpcError>(json),
        // Schemas, and parameters that are only ever written.
        _ => through::<Object>(json),
    }
}

fn round_trip(name: &str, text: &str) -> Json {
    let params = |json: Json| payload(&format!("{name}Params"), &json);
    let message: Message = match Message::parse(text.to_owned().into()) {
        None => return payload(name, &text.parse().unwrap()),
        Some(Message::Request(read)) => {
            Request::new(read.id().clone(), read.method().to_owned(), &params(read.params().unwrap())).unwrap().into()
        }
        Some(Message::Notification(read)) => {
            let params = text.contains("\"params\"").then(|| params(read.params().unwrap()));
            Notification::new(read.method().to_owned(), &params).unwrap().into()
        }
        Some(Message::Response(read)) => match read.error() {
            Some(error) => Response::failure(read.id().cloned(), &error).into(),
            None => {
                let result = payload(name.trim_end_matches("Response"), &read.result().unwrap());
                Response::success(read.id().unwrap().clone(), &result).unwrap().into()
            }
        },
    };
    str::from_utf8(message.frame()).unwrap().parse().unwrap()
}

/// JSON does not tell `50` from `50.0`.
fn by_value(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(by_value).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, by_value(value))).collect(),
        other => other,
    }
}

#[test]
#[ignore = "needs MCP_SCHEMA_DIR; `cargo xtask ci` runs it when that is set"]
fn every_example_decodes_and_encodes_with_nothing_lost() {
    let schemas = std::path::PathBuf::from(std::env::var_os("MCP_SCHEMA_DIR").expect("MCP_SCHEMA_DIR"));
    let mut count = 0;
    for folder in schemas.join("2026-07-28/examples").read_dir().unwrap().map(Result::unwrap) {
        for file in folder.path().read_dir().unwrap().map(Result::unwrap) {
            let text = std::fs::read_to_string(file.path()).unwrap();
            let again = round_trip(folder.file_name().to_str().unwrap(), &text);
            assert_eq!(by_value(again.to().unwrap()), by_value(text.parse().unwrap()), "{:?}", file.path());
            count += 1;
        }
    }
    assert!(count >= 129, "only {count} examples");
}

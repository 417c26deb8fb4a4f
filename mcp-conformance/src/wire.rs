//! JSON-RPC as plain values. The far end of a test shares no codec with the client, or it would share its bugs.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

/// The stateless revision.
pub(crate) const MODERN: &str = "2026-07-28";
/// The revisions that open with `initialize`, oldest first.
pub(crate) const LEGACY: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

pub(crate) const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
pub(crate) const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

pub(crate) const PARSE_ERROR: i64 = -32700;
pub(crate) const INVALID_REQUEST: i64 = -32600;
pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
pub(crate) const RESOURCE_NOT_FOUND: i64 = -32002;
pub(crate) const HEADER_MISMATCH: i64 = -32020;
pub(crate) const MISSING_CAPABILITY: i64 = -32021;
pub(crate) const UNSUPPORTED_VERSION: i64 = -32022;

/// The `result` of a response, or its `error`.
pub(crate) type Outcome = Result<Value, Value>;

/// What a message says about itself.
pub(crate) trait Rpc {
    fn method(&self) -> Option<&str>;
    fn is_request(&self) -> bool;
    fn is_response(&self) -> bool;
    /// A member of `params._meta`, or null.
    fn meta(&self, key: &str) -> &Value;

    fn is_modern(&self) -> bool {
        !self.meta(PROTOCOL_VERSION).is_null()
    }
}

impl Rpc for Value {
    fn method(&self) -> Option<&str> {
        self["method"].as_str()
    }

    fn is_request(&self) -> bool {
        self.method().is_some() && !self["id"].is_null()
    }

    fn is_response(&self) -> bool {
        self.is_object() && self.method().is_none()
    }

    fn meta(&self, key: &str) -> &Value {
        &self["params"]["_meta"][key]
    }
}

pub(crate) fn error(code: i64, message: impl Into<String>) -> Value {
    json!({"code": code, "message": message.into()})
}

pub(crate) fn response(id: &Value, outcome: Outcome) -> Value {
    let (member, value) = outcome.map_or_else(|error| ("error", error), |result| ("result", result));
    let mut response = json!({"jsonrpc": "2.0", "id": id});
    response[member] = value;
    response
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

/// The HTTP status that a modern server sends `message` with.
pub(crate) fn modern_status(message: &Value) -> u16 {
    match message["error"]["code"].as_i64() {
        Some(METHOD_NOT_FOUND) => 404,
        Some(HEADER_MISMATCH | MISSING_CAPABILITY | UNSUPPORTED_VERSION) => 400,
        _ => 200,
    }
}

/// Checks the headers that mirror a modern request, and says which one is wrong.
pub(crate) fn check_modern_headers<'a>(
    request: &Value,
    header: impl Fn(&str) -> Option<&'a str>,
) -> Result<(), String> {
    let name = match request.method() {
        Some("tools/call" | "prompts/get") => &request["params"]["name"],
        Some("resources/read") => &request["params"]["uri"],
        Some("tasks/get" | "tasks/update" | "tasks/cancel") => &request["params"]["taskId"],
        _ => &Value::Null,
    };
    let mirrored = [
        ("mcp-protocol-version", request.meta(PROTOCOL_VERSION)),
        ("mcp-method", &request["method"]),
        ("mcp-name", name),
    ];
    for (key, expected) in mirrored.into_iter().filter(|(_, value)| value.is_string()) {
        match header(key).map(decode_header) {
            Some(found) if *expected == found => {}
            Some(found) => return Err(format!("the header {key} is {found:?}, but the body has {expected}")),
            None => return Err(format!("the header {key} is missing; the body has {expected}")),
        }
    }
    Ok(())
}

fn decode_header(value: &str) -> String {
    let encoded = value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?="));
    let decoded = encoded.and_then(|encoded| String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok());
    decoded.unwrap_or_else(|| value.to_owned())
}

//! What ties the messages of a recorded session to each other, and to those of a live one.

use crate::wire::{self, Rpc};
use serde_json::Value;

/// Where a server's message may name one of the client's requests, and where that request has the name.
const REFERENCES: [(&str, &str); 4] = [
    ("/id", "/id"),
    ("/params/progressToken", "/params/_meta/progressToken"),
    ("/params/_meta/io.modelcontextprotocol~1subscriptionId", "/id"),
    ("/result/_meta/io.modelcontextprotocol~1subscriptionId", "/id"),
];

fn references<'a>(message: &'a Value, request: &'a Value) -> impl Iterator<Item = (&'static str, &'static str)> {
    // A server's request has an id of its own.
    let candidates = REFERENCES.into_iter().filter(|_| !message.is_request());
    candidates.filter(|(from, to)| message.pointer(from).is_some_and(|name| request.pointer(to) == Some(name)))
}

/// Whether a server's `message` is the response to `request`, its progress, or part of its subscription.
pub(crate) fn belongs_to(message: &Value, request: &Value) -> bool {
    references(message, request).next().is_some()
}

/// Makes a server's `message` about the `recorded` request be about the `live` one.
pub(crate) fn rebind(message: &Value, recorded: &Value, live: &Value) -> Value {
    let mut rebound = message.clone();
    for (from, to) in references(message, recorded) {
        if let (Some(name), Some(live_name)) = (rebound.pointer_mut(from), live.pointer(to)) {
            name.clone_from(live_name);
        }
    }
    rebound
}

/// A client's message without what each client chooses for itself: ids, its name, its capabilities, the revision
/// that it offers, and the wording of its errors.
pub(crate) fn essence(message: &Value) -> Value {
    let mut essence = message.clone();
    let is_initialize = message.method() == Some("initialize");
    if message.is_request() {
        remove(&mut essence, "", |name, _| name == "id");
    }
    remove(&mut essence, "/params", |name, _| {
        is_initialize && matches!(name, "clientInfo" | "capabilities" | "protocolVersion")
    });
    remove(&mut essence, "/error", |name, _| name != "code");
    remove(&mut essence, "/params/_meta", |name, _| name != wire::PROTOCOL_VERSION);
    let is_empty = |value: &Value| value.as_object().is_some_and(|members| members.is_empty());
    remove(&mut essence, "/params", |name, value| matches!(name, "_meta" | "arguments") && is_empty(value));
    remove(&mut essence, "", |name, value| name == "params" && is_empty(value));
    essence
}

fn remove(value: &mut Value, pointer: &str, goes: impl Fn(&str, &Value) -> bool) {
    if let Some(Value::Object(members)) = value.pointer_mut(pointer) {
        members.retain(|name, value| !goes(name, value));
    }
}

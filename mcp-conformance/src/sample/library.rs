//! The sample server's resources and prompts.

use crate::wire::{self, Outcome, error};
use serde_json::{Value, json};
use std::time::UNIX_EPOCH;

const README: &str = "sample://readme";
const LOGO: &str = "sample://logo.png";
pub(super) const CLOCK: &str = "sample://clock";
const GREETING: &str = "sample://greeting/";

/// A plain weave of 16 by 16 pixels, in Base64.
pub(super) const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAABAAAAAQAQAAAAA3iMLMAAAAE0lEQVR42mPg52eAow8fEAiHOAAqXw/xPczXZQAAAABJRU5ErkJggg==";

pub(super) fn resources() -> Value {
    json!({"resources": [
        {"uri": README, "name": "readme", "description": "What this server is", "mimeType": "text/plain"},
        {"uri": LOGO, "name": "logo", "description": "A small picture", "mimeType": "image/png"},
        {"uri": CLOCK, "name": "clock", "description": "Unix time, updated every second", "mimeType": "text/plain"},
    ]})
}

pub(super) fn templates() -> Value {
    json!({"resourceTemplates": [{
        "uriTemplate": format!("{GREETING}{{name}}"),
        "name": "greeting",
        "description": "Greets someone by name",
        "mimeType": "text/plain",
    }]})
}

pub(super) fn read(uri: &str) -> Option<Value> {
    let text = match uri {
        LOGO => return Some(json!({"contents": [{"uri": uri, "mimeType": "image/png", "blob": PNG}]})),
        README => "This is Weft's sample server.".to_owned(),
        CLOCK => UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().to_string(),
        _ => format!("Hello, {}!", uri.strip_prefix(GREETING)?),
    };
    Some(json!({"contents": [{"uri": uri, "mimeType": "text/plain", "text": text}]}))
}

pub(super) fn prompts() -> Value {
    json!({"prompts": [{
        "name": "review",
        "description": "Asks for a code review",
        "arguments": [
            {"name": "code", "description": "The code to review", "required": true},
            {"name": "language", "description": "What it is written in"},
        ],
    }]})
}

pub(super) fn prompt(params: &Value) -> Outcome {
    if params["name"] != "review" {
        return Err(error(wire::INVALID_PARAMS, format!("Unknown prompt: {}", params["name"])));
    }
    let arguments = &params["arguments"];
    let code = arguments["code"].as_str().ok_or_else(|| error(wire::INVALID_PARAMS, "Missing argument: code"))?;
    let language = arguments["language"].as_str().map(|language| format!("{language} ")).unwrap_or_default();
    let text = format!("Review this {language}code:\n{code}");
    Ok(json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}))
}

pub(super) fn complete(argument: &Value) -> Value {
    let choices: &[&str] = match argument["name"].as_str() {
        Some("language") => &["go", "python", "ruby", "rust", "typescript"],
        Some("name") => &["warp", "weft", "world"],
        _ => &[],
    };
    let typed = argument["value"].as_str().unwrap_or_default();
    let values: Vec<_> = choices.iter().filter(|choice| choice.starts_with(typed)).collect();
    json!({"completion": {"total": values.len(), "hasMore": false, "values": values}})
}

//! Checks that the `Mcp-*` headers of a modern request say what its body does, since proxies act on them.

use crate::inbound::{Inbound, header_mismatch};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{AsHeaderName, HeaderMap, HeaderName};
use mcp_client::{Hub, ToolSpec};
use mcp_protocol::jsonrpc::RpcError;
use mcp_protocol::{Json, method};
use serde_json::Value;
use std::borrow::Cow;

pub(super) static VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
static METHOD: HeaderName = HeaderName::from_static("mcp-method");
static NAME: HeaderName = HeaderName::from_static("mcp-name");

pub(super) async fn check(headers: &HeaderMap, inbound: &Inbound, hub: &Hub) -> Result<(), RpcError> {
    let require = |holds: bool, header: &str| if holds { Ok(()) } else { Err(header_mismatch(header)) };
    let method = inbound.request.method();
    require(headers.contains_key(&VERSION), "MCP-Protocol-Version")?;
    require(value(headers, &METHOD).is_some_and(|it| it == method), "Mcp-Method")?;
    if !inbound.is_relayed() {
        return Ok(());
    }
    let subject = inbound.subject()?;
    require(value(headers, &NAME).is_some_and(|it| it == subject), "Mcp-Name")?;

    if method != method::CALL_TOOL {
        return Ok(());
    }
    // If there is no such tool, the call itself says why.
    let Ok(tool) = hub.tool(subject).await else { return Ok(()) };
    let none = Json::default();
    let arguments = inbound.params.arguments.as_ref().unwrap_or(&none);
    for (name, expected) in tool.item.expected_headers(arguments) {
        let header = format!("Mcp-Param-{name}");
        let matches = match (value(headers, &*header), expected) {
            (Some(given), Some(expected)) => {
                given == expected || (is_same_integer(&given, &expected) && !is_string(&tool.item, name, arguments))
            }
            (_, None) => !headers.contains_key(&*header),
            (None, Some(_)) => false,
        };
        require(matches, &header)?;
    }
    Ok(())
}

/// `42.0` and `4.2e1` are the number 42. Beyond the safe range, two integers may read as the same float.
fn is_same_integer(given: &str, expected: &str) -> bool {
    let integer =
        |text| serde_json::from_str::<f64>(text).ok().filter(|it| it.fract() == 0.0 && it.abs() < 2f64.powi(53));
    integer(given).is_some_and(|given| Some(given) == integer(expected))
}

/// Whether the header `name` stands for a string, which has one spelling only. Then it goes when the strings do.
fn is_string(tool: &ToolSpec, name: &str, arguments: &Json) -> bool {
    fn without_strings(value: Value) -> Value {
        match value {
            Value::Object(members) => members.into_iter().map(|(key, value)| (key, without_strings(value))).collect(),
            Value::String(_) => Value::Null,
            other => other,
        }
    }
    tool.expected_headers(&without_strings(arguments.to().unwrap_or_default()).into()).contains(&(name, None))
}

/// The header's one value, out of its Base64 wrapping if it has that.
fn value(headers: &HeaderMap, name: impl AsHeaderName) -> Option<Cow<'_, str>> {
    let mut values = headers.get_all(name).into_iter();
    let text = values.next().filter(|_| values.next().is_none())?.to_str().ok()?;
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned),
        None => Some(text.into()),
    }
}

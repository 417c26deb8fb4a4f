//! Checks that the `Mcp-*` headers of a modern request say what its body does, since proxies act on them.

use crate::inbound::{Inbound, header_mismatch};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{AsHeaderName, HeaderMap, HeaderName};
use mcp_client::Hub;
use mcp_protocol::jsonrpc::RpcError;
use mcp_protocol::{Json, method};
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
    let arguments = inbound.params.arguments.as_ref();
    for (name, expected) in
        arguments.map_or_else(|| tool.item.expected_headers(&Json::default()), |it| tool.item.expected_headers(it))
    {
        let header = format!("Mcp-Param-{name}");
        let matches = match (value(headers, &*header), expected) {
            (Some(given), Some(expected)) => given == expected || is_same_integer(&given, &expected, arguments),
            (_, None) => !headers.contains_key(&*header),
            (None, Some(_)) => false,
        };
        require(matches, &header)?;
    }
    Ok(())
}

/// `42.0` is the number 42, but not the string "42".
fn is_same_integer(given: &str, expected: &str, arguments: Option<&Json>) -> bool {
    let may_be_string = || arguments.is_some_and(|it| it.as_str().contains(&format!("\"{expected}\"")));
    given.strip_suffix(".0") == Some(expected) && expected.parse::<i64>().is_ok() && !may_be_string()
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

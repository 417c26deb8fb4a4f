//! The `Mcp-*` headers, which repeat parts of a modern request for the benefit of gateways.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_protocol::transport::{Call, TransportError, TransportErrorKind};
use mcp_protocol::{excerpt, method};

static METHOD: HeaderName = HeaderName::from_static("mcp-method");
static NAME: HeaderName = HeaderName::from_static("mcp-name");
/// No server takes this many headers, and a `HeaderMap` panics at some thousands.
const MAX_PARAMETERS: usize = 1000;

/// The headers for one message.
#[derive(Default)]
pub(super) struct Mirror {
    method: Option<HeaderValue>,
    name: Option<HeaderValue>,
    parameters: Vec<(HeaderName, HeaderValue)>,
}

impl Mirror {
    /// The headers that every named call has, with no values yet.
    pub(super) fn blank() -> Self {
        Self { method: Some(encode("")), name: Some(encode("")), ..Self::default() }
    }

    pub(super) fn of_method(method: Option<&str>) -> Self {
        let method = method.map(|method| match method {
            method::CALL_TOOL => const { HeaderValue::from_static(method::CALL_TOOL) },
            other => encode(other),
        });
        Self { method, ..Self::default() }
    }

    pub(super) fn of_call(call: &Call) -> Result<Self, TransportError> {
        let refuse = |why: String| TransportError::new(TransportErrorKind::Protocol, why).not_run();
        if call.parameters.len() > MAX_PARAMETERS {
            return Err(refuse(format!("the tool asks for more than {MAX_PARAMETERS} headers")));
        }
        let parameters = call.parameters.iter().map(|(name, value)| match format!("mcp-param-{name}").try_into() {
            Ok(header) => Ok((header, encode(value))),
            Err(_) => Err(refuse(format!("\"{}\" cannot be part of a header's name", excerpt(name.as_bytes())))),
        });
        let (name, parameters) = (call.name.as_deref().map(encode), parameters.collect::<Result<_, _>>()?);
        Ok(Self { name, parameters, ..Self::of_method(Some(call.request.method())) })
    }

    pub(super) fn write(&self, headers: &mut HeaderMap) {
        let standard = [(&METHOD, &self.method), (&NAME, &self.name)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)));
        for (name, value) in standard.chain(self.parameters.iter().map(|(name, value)| (name, value))) {
            headers.insert(name, value.clone());
        }
    }
}

/// `text` as it is if a header can carry it unchanged, or else in Base64 between the sentinels.
fn encode(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim_ascii().len() == text.len()
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let value = match is_plain {
        true => HeaderValue::from_str(text),
        false => HeaderValue::try_from(format!("=?base64?{}?=", BASE64_STANDARD.encode(text))),
    };
    value.expect("both forms are visible ASCII")
}

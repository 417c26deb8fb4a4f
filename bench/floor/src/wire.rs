//! Message types. No untagged, internally tagged or flattened decoding, so serde never buffers.
#![allow(dead_code)] // fields are decoded for their cost, not for their values
use bytes::Bytes;
use harness::{Result, Rows};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use simdutf8::basic::from_utf8;
use std::borrow::Cow;

#[derive(Serialize)]
pub struct Request<'a, P> {
    pub jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    pub method: &'a str,
    pub params: Params<'a, P>,
}

#[derive(Serialize)]
pub struct Params<'a, P> {
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    pub meta: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    #[serde(flatten)]
    pub rest: P,
}

#[derive(Deserialize)]
struct Envelope<'a, R> {
    jsonrpc: &'a str,
    id: u64,
    result: Option<R>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl<R> Envelope<'_, R> {
    fn result(self) -> Result<R> {
        match self.result {
            Some(result) if self.jsonrpc == "2.0" => Ok(result),
            _ => Err(format!("no result: {:?}", self.error).into()),
        }
    }
}

/// A routed response: a zero-copy slice of the read buffer, to be decoded by the caller's task.
pub struct Frame {
    pub id: u64,
    bytes: Bytes,
    /// `bytes` is the whole message and not only its result.
    whole: bool,
}

impl Frame {
    pub fn route(bytes: Bytes) -> Result<Self> {
        if let Some(id) = peek_id(&bytes) {
            return Ok(Self { id, bytes, whole: true });
        }
        let envelope: Envelope<&RawValue> = serde_json::from_str(from_utf8(&bytes)?)?;
        Ok(Self { id: envelope.id, bytes: bytes.slice_ref(envelope.result()?.get().as_bytes()), whole: false })
    }

    pub fn decode<'a, R: Deserialize<'a>>(&'a self) -> Result<R> {
        let text = from_utf8(&self.bytes)?;
        if self.whole { serde_json::from_str::<Envelope<R>>(text)?.result() } else { Ok(serde_json::from_str(text)?) }
    }
}

/// Knows one member order only; any other falls back to the RawValue pass.
fn peek_id(message: &[u8]) -> Option<u64> {
    let rest = message.strip_prefix(br#"{"jsonrpc":"2.0","id":"#)?;
    let (digits, rest) = rest.split_at(rest.iter().position(|b| !b.is_ascii_digit())?);
    rest.starts_with(br#","result":"#).then(|| str::from_utf8(digits).ok()?.parse().ok())?
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallResult<'a> {
    result_type: Option<String>,
    #[serde(borrow)]
    pub content: Vec<Content<'a>>,
    pub structured_content: Option<Rows>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Content<'a> {
    r#type: String,
    #[serde(borrow)]
    pub text: Option<Borrowed<'a>>,
    #[serde(borrow)]
    pub data: Option<Borrowed<'a>>,
    mime_type: Option<String>,
}

/// A string that points into the frame unless it had escapes.
#[derive(Deserialize)]
pub struct Borrowed<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolList {
    pub tools: Vec<Tool>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    name: String,
    title: Option<String>,
    description: Option<String>,
    input_schema: Box<RawValue>,
    output_schema: Option<Box<RawValue>>,
    annotations: Option<Annotations>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Annotations {
    read_only_hint: Option<bool>,
    open_world_hint: Option<bool>,
}

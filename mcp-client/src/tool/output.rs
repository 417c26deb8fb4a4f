//! What a tool gave.

use super::ToolSpec;
use crate::{Error, ErrorKind, Result};
use mcp_protocol::Json;
use mcp_protocol::model::{CallToolResult, Content};
use serde::{Serialize, Serializer, de::DeserializeOwned, ser::SerializeMap};
use std::borrow::Cow;

/// The result of a tool call. It serializes as `{"text", "structured", "content", "is_error"}`.
///
/// ```
/// use mcp_client::{ToolOutput, protocol::model::CallToolResult};
///
/// let output = ToolOutput::from(CallToolResult::text("[1, 2]"));
/// assert_eq!(output.text(), "[1, 2]");
/// assert_eq!(output.structured::<Vec<u8>>()?, [1, 2]);
/// # Ok::<(), mcp_client::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ToolOutput {
    pub(crate) result: CallToolResult,
    /// Kept for its output schema.
    #[cfg_attr(not(feature = "schema"), expect(dead_code))]
    tool: Option<ToolSpec>,
}

impl ToolOutput {
    pub(crate) fn new(result: CallToolResult, tool: Option<ToolSpec>) -> Self {
        Self { result, tool }
    }

    /// The text blocks, joined by line breaks.
    pub fn text(&self) -> Cow<'_, str> {
        self.joined_text().unwrap_or_default()
    }

    fn joined_text(&self) -> Option<Cow<'_, str>> {
        let mut texts = self.content().iter().filter_map(Content::as_text).map(Cow::Borrowed);
        let first = texts.next()?;
        Some(texts.fold(first, |joined, text| (joined.into_owned() + "\n" + &text).into()))
    }

    /// The structured content as `T`. A tool that gave none, as older ones do, has its text read as JSON instead.
    pub fn structured<T: DeserializeOwned>(&self) -> Result<T> {
        let (decoded, what) = match self.structured_json() {
            Some(json) => (json.to(), "the structured content"),
            None => (serde_json::from_str(&self.text()), "there is no structured content, and the text"),
        };
        decoded.map_err(|why| {
            let cause = format!("{what} is not a {}: {why}", std::any::type_name::<T>());
            Error::new(ErrorKind::Protocol, cause).with_may_have_run(true)
        })
    }

    /// The structured content, unparsed.
    pub fn structured_json(&self) -> Option<&Json> {
        self.result.structured_content.as_ref()
    }

    /// Every block, as the server sent it.
    pub fn content(&self) -> &[Content] {
        &self.result.content
    }

    /// Whether the tool reported a failure. Its [`text`](Self::text) then says why.
    pub fn is_error(&self) -> bool {
        self.result.is_error == Some(true)
    }

    /// How a successful result breaks the tool's own output schema, if it does. The check runs when you ask.
    #[cfg(feature = "schema")]
    pub fn schema_violation(&self) -> Option<String> {
        self.tool.as_ref().filter(|_| !self.is_error())?.output_violations(self.structured_json())
    }

    /// The result as it came, with its `_meta` and unknown members.
    pub fn into_result(self) -> CallToolResult {
        self.result
    }
}

impl From<CallToolResult> for ToolOutput {
    fn from(result: CallToolResult) -> Self {
        Self::new(result, None)
    }
}

impl Serialize for ToolOutput {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(4))?;
        map.serialize_entry("text", &self.joined_text())?;
        map.serialize_entry("structured", &self.structured_json())?;
        map.serialize_entry("content", self.content())?;
        map.serialize_entry("is_error", &self.is_error())?;
        map.end()
    }
}

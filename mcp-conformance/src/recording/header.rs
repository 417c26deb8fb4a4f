//! The first line of a recording.

use mcp_protocol::{ProtocolVersion, transport::Limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, fmt};

/// The version of the format that is written, and the newest that is read.
pub(crate) const FORMAT: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Header {
    pub(crate) mcp_recording: u64,
    pub(crate) purpose: String,
    /// `written`, or the server that was recorded.
    pub(crate) origin: String,
    pub(crate) revision: ProtocolVersion,
    /// A page of that revision's specification.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) spec: Option<String>,
    #[serde(default)]
    pub(crate) needs: Vec<Need>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) level: Option<Level>,
    #[serde(default, skip_serializing)]
    pub(crate) setup: Setup,
}

impl Header {
    pub(crate) fn parse(line: Value) -> Result<Self, String> {
        match line["mcp_recording"].as_u64() {
            Some(FORMAT) => serde_json::from_value(line).map_err(|why| format!("in the header: {why}")),
            Some(other) => Err(format!("the format is version {other}, and this program reads version {FORMAT}")),
            None => Err(format!("a recording starts with a header that has \"mcp_recording\": {FORMAT}")),
        }
    }
}

/// How a written case wants its two ends set up.
#[derive(Debug, Clone, PartialEq, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Setup {
    max_message_bytes: Option<usize>,
    max_queued_bytes: Option<usize>,
    pub(crate) max_list_pages: Option<usize>,
    pub(crate) max_input_rounds: Option<usize>,
    /// What the application's handlers say, by method, where that is not what the server is then told.
    pub(crate) answers: Option<BTreeMap<String, Vec<Value>>>,
    pub(crate) get_stream: GetStream,
    /// What a legacy SSE server names as its endpoint.
    pub(crate) endpoint: Option<String>,
}

impl Setup {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.max_message_bytes = self.max_message_bytes.unwrap_or(limits.max_message_bytes);
        limits.max_queued_bytes = self.max_queued_bytes.unwrap_or(limits.max_queued_bytes);
        limits
    }
}

/// What a Streamable HTTP server does with a legacy client's GET.
#[derive(Debug, Clone, Copy, PartialEq, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum GetStream {
    #[default]
    Open,
    Refuse,
    Hold,
    Close,
}

/// Where a recording is fed in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Recorded requests go to the transport verbatim, and both of its ends are checked.
    Transport,
    /// A client is called, and recorded ids are bound to the ones that it chooses.
    Client,
}

/// Something that not every transport can have. A case is skipped where a need is not met, and nowhere else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Need {
    /// Messages about a request, before its response. A JSON reply has no room for them.
    Stream,
    /// One stream for all that the server sends: a pipe, or legacy SSE.
    Shared,
    /// Lines on a two-way pipe.
    Pipe,
    /// Streamable HTTP.
    Http,
    /// The legacy HTTP+SSE transport.
    Sse,
    /// The stateless revision, which has no resumption. A recording's revision implies it.
    Modern,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

//! Reads what a client sent, and finds its era.

use crate::questions::Abilities;
use bytes::Bytes;
use mcp_protocol::jsonrpc::{Message, Request, RpcError};
use mcp_protocol::model::LogLevel;
use mcp_protocol::{Decode, Json, Object, ProtocolVersion, meta, method};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use std::collections::BTreeMap;

/// The requests of a batch all run at once.
const LARGEST_BATCH: usize = 256;

/// One line or HTTP body.
pub(crate) enum Frame {
    One(Message),
    /// Only 2025-03-26 has these.
    Batch(Vec<Message>),
}

impl Frame {
    pub(crate) fn parse(frame: Bytes) -> Result<Self, RpcError> {
        if let Some(message) = Message::parse(frame.clone()) {
            return Ok(Self::One(message));
        }
        if let Err(why) = serde_json::from_slice::<IgnoredAny>(&frame) {
            return Err(RpcError::new(RpcError::PARSE_ERROR, format!("the message is not JSON: {why}")));
        }
        let messages: Vec<_> = Message::parse_all(frame).take(LARGEST_BATCH + 1).collect();
        match messages.len() {
            0 => Err(invalid_request(r#"a request needs "jsonrpc": "2.0", a "method", and a string or integer "id""#)),
            1..=LARGEST_BATCH => Ok(Self::Batch(messages)),
            _ => Err(invalid_request(format!("a batch holds at most {LARGEST_BATCH} messages"))),
        }
    }
}

/// The parameters that most methods share, read in one pass.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Params {
    pub(crate) name: Option<String>,
    pub(crate) uri: Option<String>,
    pub(crate) cursor: Option<String>,
    pub(crate) arguments: Option<Json>,
    pub(crate) input_responses: Option<Json>,
    pub(crate) request_state: Option<String>,
    /// Less what [`Inbound::read`] takes out.
    #[serde(rename = "_meta")]
    pub(crate) meta: Option<Object>,
}

impl Decode for Params {}

/// What a client speaks and wants: a legacy one says so once, and a modern one in each request.
#[derive(Clone)]
pub(crate) struct Profile {
    pub(crate) version: ProtocolVersion,
    pub(crate) abilities: Abilities,
    pub(crate) log_level: Option<LogLevel>,
}

impl Profile {
    /// A client that has not introduced itself.
    pub(crate) const BARE: Self =
        Self { version: ProtocolVersion::LATEST_LEGACY, abilities: Abilities::NONE, log_level: None };
}

/// A request, with its parameters read.
pub(crate) struct Inbound {
    pub(crate) request: Request,
    pub(crate) params: Params,
    pub(crate) progress_token: Option<Json>,
    pub(crate) client_info: Option<Json>,
    /// `None` for a legacy request.
    pub(crate) modern: Option<Profile>,
}

impl Inbound {
    /// `header` is the value of `MCP-Protocol-Version`, where there is one.
    pub(crate) fn read(request: Request, header: Option<&str>) -> Result<Self, RpcError> {
        let mut params: Params = request.params().map_err(invalid_params)?;
        let mut take = |key| params.meta.as_mut()?.remove(key).filter(|value| !value.is_null());
        let (progress_token, client_info) = (take(meta::PROGRESS_TOKEN), take(meta::CLIENT_INFO));
        let (stated, capabilities) = (take(meta::PROTOCOL_VERSION), take(meta::CLIENT_CAPABILITIES));
        let log_level = take(meta::LOG_LEVEL).map(|level| log_level(&level)).transpose()?;
        let stated = stated.map(|version| version.to::<String>()).transpose().map_err(invalid_params)?;
        if let (Some(stated), Some(header)) = (&stated, header)
            && stated != header
        {
            return Err(header_mismatch("MCP-Protocol-Version"));
        }

        // A handshake may propose a revision that nobody knows.
        let header = header.filter(|_| request.method() != method::INITIALIZE);
        let version = stated.as_deref().or(header).map(version).transpose()?;
        let missing = |key| invalid_params(format!("_meta lacks {key}"));
        let modern = match version.filter(|version| version.is_modern()) {
            None if request.method() != method::DISCOVER => None,
            version => Some(Profile {
                version: stated.and(version).ok_or_else(|| missing(meta::PROTOCOL_VERSION))?,
                abilities: (capabilities.ok_or_else(|| missing(meta::CLIENT_CAPABILITIES))?.decode())
                    .map(|capabilities| Abilities::of(&capabilities))
                    .map_err(invalid_params)?,
                log_level,
            }),
        };
        Ok(Self { request, params, progress_token, client_info, modern })
    }

    /// The name or URI of the tool, prompt or resource that the request is about.
    pub(crate) fn subject(&self) -> Result<&str, RpcError> {
        let (key, value) = match self.request.method() {
            method::CALL_TOOL | method::GET_PROMPT => ("name", &self.params.name),
            _ => ("uri", &self.params.uri),
        };
        value.as_deref().ok_or_else(|| invalid_params(format!("{key:?} is missing")))
    }

    /// Whether the request is one that a server runs, and may report on or ask about.
    pub(crate) fn is_relayed(&self) -> bool {
        matches!(self.request.method(), method::CALL_TOOL | method::GET_PROMPT | method::READ_RESOURCE)
    }

    /// A parameter that [`Params`] does not hold.
    pub(crate) fn param<T: Decode>(&self, key: &str) -> Result<T, RpcError> {
        let params: Object = self.request.params().map_err(invalid_params)?;
        params.read(key).ok_or_else(|| invalid_params(format!("{key:?} is missing or malformed")))
    }
}

/// The arguments of a prompt or a completion.
pub(crate) fn strings(arguments: Option<&Json>) -> Result<BTreeMap<String, String>, RpcError> {
    let arguments: Object = arguments.map(Json::decode).transpose().map_err(invalid_params)?.unwrap_or_default();
    let present = arguments.into_iter().filter(|(_, value)| !value.is_null());
    Ok(present.map(|(name, value)| (name, value.to().unwrap_or_else(|_| value.to_string()))).collect())
}

pub(crate) fn pairs(strings: &BTreeMap<String, String>) -> Vec<(&str, &str)> {
    strings.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

fn version(requested: &str) -> Result<ProtocolVersion, RpcError> {
    requested.parse().map_err(|_| {
        RpcError::new(RpcError::UNSUPPORTED_VERSION, "Unsupported protocol version")
            .with_data(json!({ "supported": supported_versions(), "requested": requested }))
    })
}

pub(crate) fn supported_versions() -> Vec<ProtocolVersion> {
    ProtocolVersion::ALL.into_iter().rev().collect()
}

pub(crate) fn log_level(level: &Json) -> Result<LogLevel, RpcError> {
    let known = level.to().ok().filter(|level| !matches!(level, LogLevel::Other(_)));
    known.ok_or_else(|| invalid_params("the log level is unknown"))
}

pub(crate) fn invalid_params(why: impl ToString) -> RpcError {
    RpcError::new(RpcError::INVALID_PARAMS, why.to_string())
}

pub(crate) fn invalid_request(why: impl Into<String>) -> RpcError {
    RpcError::new(RpcError::INVALID_REQUEST, why)
}

pub(crate) fn header_mismatch(header: &str) -> RpcError {
    RpcError::new(RpcError::HEADER_MISMATCH, format!("the {header} header is missing, or does not match the body"))
}

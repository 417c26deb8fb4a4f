//! Responses.

use super::envelope::{Envelope, Scan};
use super::{RequestId, RpcError};
use crate::json::{Decode, decode, utf8};
use crate::{Json, excerpt};
use bytes::Bytes;
use serde::{Serialize, de::Error as _};
use std::{borrow::Cow, fmt, ops::Range};

/// The answer to a [`Request`](super::Request).
#[derive(Clone)]
pub struct Response {
    pub(super) id: Option<RequestId>,
    /// Where the result probably lies. `None` if the message has an error, or no result.
    pub(super) result: Option<Range<usize>>,
    pub(super) frame: Bytes,
}

impl Response {
    /// Builds the response that carries `result`.
    pub fn success<R: Serialize + ?Sized>(id: RequestId, result: &R) -> serde_json::Result<Self> {
        let mut frame = br#"{"jsonrpc":"2.0","id":"#.to_vec();
        serde_json::to_writer(&mut frame, &id)?;
        frame.extend_from_slice(br#","result":"#);
        let start = frame.len();
        serde_json::to_writer(&mut frame, result)?;
        let result = Some(start..frame.len());
        frame.push(b'}');
        Ok(Self { id: Some(id), result, frame: frame.into() })
    }

    /// Builds the response that carries `error`. The id is `None` when the request's could not be read.
    pub fn failure(id: Option<RequestId>, error: &RpcError) -> Self {
        let frame = format!(r#"{{"jsonrpc":"2.0","id":{},"error":{}}}"#, Json::of(&id), Json::of(error));
        Self { id, result: None, frame: frame.into() }
    }

    /// The id of the request, unless the server could not read it.
    pub fn id(&self) -> Option<&RequestId> {
        self.id.as_ref()
    }

    /// Whether this answers request `id`, in any [spelling](RequestId::canonical).
    pub fn answers(&self, id: &RequestId) -> bool {
        self.id.as_ref().is_some_and(|own| own == id || own.canonical() == id.canonical())
    }

    /// Decodes the result, in one pass if the server is well-behaved.
    pub fn result<T: Decode>(&self) -> Result<T, ResponseError> {
        let quick = self.likely_result().and_then(|text| T::from_json(&text).ok());
        quick.map_or_else(|| decode(self.exact_result()?.as_str()).map_err(ResponseError::Malformed), Ok)
    }

    /// The result's text, if that turns out to be one JSON value.
    pub(crate) fn likely_result(&self) -> Option<Cow<'_, str>> {
        self.frame.get(self.result.clone()?).map(utf8)
    }

    /// The error, if the response carries one.
    pub fn error(&self) -> Option<RpcError> {
        match self.exact_result() {
            Err(ResponseError::Rpc(error)) => Some(error),
            _ => None,
        }
    }

    #[cold]
    fn exact_result(&self) -> Result<Json, ResponseError> {
        let malformed = |why| ResponseError::Malformed(serde_json::Error::custom(why));
        let envelope = Envelope::scan(&self.frame, Scan::Whole).ok_or_else(|| malformed("it is not valid JSON"))?;
        if envelope.id.and_then(|id| RequestId::parse(&self.frame[id])) != self.id {
            return Err(malformed("it runs into another message"));
        }
        if let Some(error) = envelope.error {
            let text = utf8(&self.frame[error]);
            let bare = |_| RpcError::new(RpcError::INTERNAL_ERROR, decode(&text).unwrap_or_else(|_| text.to_string()));
            return Err(ResponseError::Rpc(decode(&text).unwrap_or_else(bare)));
        }
        let result = envelope.result.ok_or_else(|| malformed("it has neither a result nor an error"))?;
        utf8(&self.frame[result]).parse().map_err(ResponseError::Malformed)
    }

    /// The whole message, as JSON.
    pub fn frame(&self) -> &Bytes {
        &self.frame
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Response").field(&format_args!("{}", excerpt(&self.frame))).finish()
    }
}

/// Why a [`Response`] gave no result.
#[derive(Debug)]
pub enum ResponseError {
    /// The peer answered with an error.
    Rpc(RpcError),
    /// The result is not what the method returns.
    Malformed(serde_json::Error),
}

impl fmt::Display for ResponseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rpc(error) => error.fmt(f),
            Self::Malformed(why) => write!(f, "the response is malformed: {}", excerpt(why.to_string().as_bytes())),
        }
    }
}

impl std::error::Error for ResponseError {}

//! Requests and notifications.

use super::RequestId;
use crate::json::{Decode, decode, utf8};
use crate::{excerpt, method};
use bytes::Bytes;
use serde::Serialize;
use std::{borrow::Cow, fmt, ops::Range};

/// Holds a small call with its modern `_meta`, so that most frames are allocated once.
const TYPICAL_FRAME: usize = 512;

/// What requests and notifications share.
#[derive(Clone)]
pub(super) struct Invocation {
    pub(super) method: Cow<'static, str>,
    pub(super) params: Option<Range<usize>>,
    pub(super) frame: Bytes,
}

impl Invocation {
    fn render(
        id: Option<&RequestId>,
        method: Cow<'static, str>,
        write_params: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    ) -> serde_json::Result<Self> {
        let mut frame = Vec::with_capacity(TYPICAL_FRAME);
        frame.extend_from_slice(br#"{"jsonrpc":"2.0""#);
        if let Some(id) = id {
            frame.extend_from_slice(br#","id":"#);
            serde_json::to_writer(&mut frame, id)?;
        }
        frame.extend_from_slice(br#","method":"#);
        serde_json::to_writer(&mut frame, &method)?;
        let without_params = frame.len();
        frame.extend_from_slice(br#","params":"#);
        let start = frame.len();
        write_params(&mut frame)?;
        let params = (&frame[start..] != b"null").then_some(start..frame.len());
        if params.is_none() {
            frame.truncate(without_params);
        }
        frame.push(b'}');
        Ok(Self { method, params, frame: frame.into() })
    }

    fn params<T: Decode>(&self) -> serde_json::Result<T> {
        decode(&self.params.clone().map_or("{}".into(), |params| utf8(&self.frame[params])))
    }
}

impl fmt::Debug for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&excerpt(&self.frame))
    }
}

/// A message that expects a [`Response`](super::Response).
#[derive(Debug, Clone)]
pub struct Request {
    pub(super) id: RequestId,
    pub(super) invocation: Invocation,
}

impl Request {
    /// Builds a request. Parameters that serialize as `null`, as `()` does, are left out.
    pub fn new<P: Serialize + ?Sized>(
        id: impl Into<RequestId>,
        method: impl Into<Cow<'static, str>>,
        params: &P,
    ) -> serde_json::Result<Self> {
        Self::render(id.into(), method.into(), |frame| serde_json::to_writer(frame, params))
    }

    /// Builds a request from parameters that are partly rendered already. `write_params` appends one JSON value.
    pub fn render(
        id: RequestId,
        method: Cow<'static, str>,
        write_params: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    ) -> serde_json::Result<Self> {
        Ok(Self { invocation: Invocation::render(Some(&id), method, write_params)?, id })
    }

    /// The id that the response will carry.
    pub fn id(&self) -> &RequestId {
        &self.id
    }

    /// The method.
    pub fn method(&self) -> &str {
        &self.invocation.method
    }

    /// Decodes the parameters. Absent ones read as `{}`.
    pub fn params<T: Decode>(&self) -> serde_json::Result<T> {
        self.invocation.params()
    }

    /// The whole message, as JSON.
    pub fn frame(&self) -> &Bytes {
        &self.invocation.frame
    }

    /// Takes the whole message.
    pub fn into_frame(self) -> Bytes {
        self.invocation.frame
    }
}

/// A message that expects no answer.
#[derive(Debug, Clone)]
pub struct Notification(pub(super) Invocation);

impl Notification {
    /// Builds a notification. Parameters that serialize as `null`, as `()` does, are left out.
    pub fn new<P: Serialize + ?Sized>(method: impl Into<Cow<'static, str>>, params: &P) -> serde_json::Result<Self> {
        Invocation::render(None, method.into(), |frame| serde_json::to_writer(frame, params)).map(Self)
    }

    /// The notification that withdraws request `id`.
    pub fn cancelled(id: &RequestId) -> Self {
        let head = format!(r#"{{"jsonrpc":"2.0","method":"{}","params":"#, method::CANCELLED);
        let frame = format!(r#"{head}{{"requestId":{id}}}}}"#);
        let params = Some(head.len()..frame.len() - 1);
        Self(Invocation { method: method::CANCELLED.into(), params, frame: frame.into() })
    }

    /// The method.
    pub fn method(&self) -> &str {
        &self.0.method
    }

    /// Decodes the parameters. Absent ones read as `{}`.
    pub fn params<T: Decode>(&self) -> serde_json::Result<T> {
        self.0.params()
    }

    /// The whole message, as JSON.
    pub fn frame(&self) -> &Bytes {
        &self.0.frame
    }
}

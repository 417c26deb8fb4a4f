//! Tells the three kinds of message apart.

use super::envelope::{Envelope, Scan, batch_items};
use super::request::Invocation;
use super::{Notification, Request, RequestId, Response};
use crate::Decode;
use bytes::Bytes;

/// Any JSON-RPC message.
#[derive(Debug, Clone)]
pub enum Message {
    /// It has a method and an id.
    Request(Request),
    /// It has a method and no id.
    Notification(Notification),
    /// It has no method.
    Response(Response),
}

impl Message {
    /// Reads one message, or `None` if `frame` is something else, such as a log line.
    ///
    /// The method decides before the id does, because each side numbers its own requests.
    pub fn parse(frame: Bytes) -> Option<Self> {
        let envelope = Envelope::scan(&frame, Scan::AroundResult)?;
        let id = envelope.id.clone().map(|id| RequestId::parse(&frame[id]));
        if let Some(method) = envelope.method {
            // A JSON log line may have a `method` too, and must never be answered.
            let method = String::from_json(str::from_utf8(&frame[method]).ok()?).ok().filter(|_| envelope.versioned)?;
            let invocation = Invocation { method: method.into(), params: envelope.params, frame };
            return Some(match id {
                Some(id) => Self::Request(Request { id: id?, invocation }),
                None => Self::Notification(Notification(invocation)),
            });
        }
        let answers = envelope.result.is_some() || envelope.error.is_some();
        let is_response = if envelope.versioned { answers || id.is_some() } else { answers && !envelope.foreign };
        let result = envelope.result.filter(|_| envelope.error.is_none());
        is_response.then(|| Self::Response(Response { id: id.flatten(), result, frame }))
    }

    /// Reads every message in `frame`, which may be a batch. Whatever is no message is skipped.
    pub fn parse_all(frame: Bytes) -> impl Iterator<Item = Self> {
        let (mut batch, mut single) = (batch_items(&frame), Some(frame));
        std::iter::from_fn(move || match &mut batch {
            Some(items) => items.find_map(Self::parse),
            None => Self::parse(single.take()?),
        })
    }

    /// The method, unless this is a response.
    pub fn method(&self) -> Option<&str> {
        match self {
            Self::Request(request) => Some(request.method()),
            Self::Notification(notification) => Some(notification.method()),
            Self::Response(_) => None,
        }
    }

    /// The whole message, as JSON. It may hold line breaks between tokens.
    pub fn frame(&self) -> &Bytes {
        match self {
            Self::Request(request) => request.frame(),
            Self::Notification(notification) => notification.frame(),
            Self::Response(response) => response.frame(),
        }
    }
}

impl From<Request> for Message {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

impl From<Notification> for Message {
    fn from(notification: Notification) -> Self {
        Self::Notification(notification)
    }
}

impl From<Response> for Message {
    fn from(response: Response) -> Self {
        Self::Response(response)
    }
}

//! The events in a response.

use super::parser::{Event, EventParser};
use crate::endpoint::{Endpoint, Outgoing, Reply, Target};
use crate::{body::Body, headers::EVENT_STREAM, refusal::Refusal};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, header::ACCEPT};
use mcp_protocol::transport::TransportError;
use std::sync::{Arc, atomic::AtomicBool};
use std::{fmt, time::Duration};
use url::Url;

/// Where an event stream left off.
#[derive(Clone, Default)]
pub(crate) struct Bookmark {
    /// Empty if there is none.
    pub(crate) id: String,
    pub(crate) retry: Option<Duration>,
}

/// An open event stream. Dropping it closes its connection.
pub struct EventReader {
    body: Body,
    unread: Bytes,
    parser: EventParser,
    source: Arc<Target>,
}

impl EventReader {
    /// Opens the event stream at `endpoint` with a GET.
    pub async fn open(endpoint: &Endpoint) -> Result<Self, TransportError> {
        Self::get(endpoint, &|_| {}, false, &Bookmark::default()).await?.map_err(|refusal| refusal.into_error(false))
    }

    /// Opens the event stream at `endpoint`, to continue `from` a bookmark.
    pub(crate) async fn get(
        endpoint: &Endpoint,
        extra: &(dyn Fn(&mut HeaderMap) + Sync),
        unattended: bool,
        from: &Bookmark,
    ) -> Result<Result<Self, Refusal>, TransportError> {
        let headers = |headers: &mut HeaderMap| {
            extra(headers);
            // Only a configured value is longer than ours, and that one names event streams already.
            if headers.get(ACCEPT).is_none_or(|accept| accept.as_bytes().ends_with(EVENT_STREAM.as_bytes())) {
                headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
            }
            headers.insert(http::header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
            if let (false, Ok(id)) = (from.id.is_empty(), HeaderValue::from_str(&from.id)) {
                headers.insert("last-event-id", id);
            }
        };
        let (target, body, delivered) = (&endpoint.0.target, &Bytes::new(), &AtomicBool::new(false));
        let reply = endpoint
            .send(&Outgoing {
                method: Method::GET,
                target,
                usual_headers: &endpoint.0.headers,
                headers: &headers,
                body,
                unattended,
                delivered,
            })
            .await?;
        Ok(match reply.status.is_success() && reply.is_event_stream {
            true => Ok(Self::new(endpoint, *reply, from.clone())),
            false => Err(Refusal::read(endpoint, reply).await),
        })
    }

    pub(crate) fn new(endpoint: &Endpoint, reply: Reply, from: Bookmark) -> Self {
        let parser =
            EventParser::resuming(endpoint.0.limits.max_message_bytes, endpoint.0.spare.clone(), from.id, from.retry);
        Self { body: reply.body, unread: Bytes::new(), parser, source: reply.target }
    }

    /// The next event, or `None` once the server has ended the stream.
    pub async fn next(&mut self) -> Result<Option<Event>, TransportError> {
        loop {
            if let Some(event) = self.parser.parse(&mut self.unread)? {
                return Ok(Some(event));
            }
            // While any of a chunk is held, even none of its bytes, hyper cannot read into its buffer again.
            self.unread = Bytes::new();
            match self.body.chunk().await? {
                Some(chunk) => self.unread = chunk,
                None => return Ok(None),
            }
        }
    }

    /// The stream's URL, after any redirect.
    pub fn url(&self) -> &Url {
        &self.source.url
    }

    /// Where the stream, which is over, left off.
    pub(crate) fn bookmark(&mut self) -> Bookmark {
        self.parser.end();
        Bookmark { id: self.parser.last_id().unwrap_or_default().into(), retry: self.parser.retry() }
    }

    /// Stops reading without waiting for the end, and keeps the connection if that comes soon.
    pub(crate) fn discard(self) {
        self.body.discard();
    }
}

impl fmt::Debug for EventReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventReader").field("parser", &self.parser).finish_non_exhaustive()
    }
}

//! The messages that belong to no request.

use super::{Limits, TransportError, backlog::Backlog};
use crate::{Lock, jsonrpc::Message};
use futures::Stream;
use std::task::{Context, Poll};
use std::{pin::Pin, sync::Arc};

/// The server's requests and notifications that belong to no [`Exchange`](super::Exchange).
///
/// Its last item is an error that says why the connection ended. A transport that goes on after it may have lost some
/// puts a [`MISSED`](crate::method::MISSED) notification in their place.
#[derive(Debug)]
pub struct Incoming(Arc<Lock<Backlog>>);

impl Incoming {
    /// A stream, and the handle by which a transport feeds it.
    pub fn channel(limits: Limits) -> (IncomingSender, Self) {
        let backlog = Arc::<Lock<Backlog>>::default();
        let feed = Feed { backlog: backlog.clone(), limit: limits.max_queued_bytes };
        (IncomingSender(Arc::new(feed)), Self(backlog))
    }
}

impl Stream for Incoming {
    type Item = Result<Message, TransportError>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.lock().poll(cx)
    }
}

/// Feeds an [`Incoming`], without ever waiting. Dropping the last clone ends the stream.
#[derive(Debug, Clone)]
pub struct IncomingSender(Arc<Feed>);

#[derive(Debug)]
struct Feed {
    backlog: Arc<Lock<Backlog>>,
    limit: usize,
}

impl IncomingSender {
    /// Queues `message`.
    pub fn send(&self, message: Message) {
        self.0.backlog.lock().push(message, self.0.limit);
    }

    /// Ends the stream, after what is queued. The first reason stands.
    pub fn close(&self, reason: TransportError) {
        self.0.backlog.lock().end(Err(reason));
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.backlog.lock().end(Err(TransportError::closed("the connection was closed")));
    }
}

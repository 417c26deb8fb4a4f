//! The messages that answer one request.

use super::TransportError;
use crate::jsonrpc::{Message, Response};
use futures::{Stream, StreamExt, stream::BoxStream};
use std::task::{Context, Poll};
use std::{fmt, pin::Pin};

/// The messages related to one request, and then its response or an error, after which the stream ends.
///
/// Dropping it before then cancels the request.
#[must_use = "dropping an exchange cancels its request"]
pub struct Exchange(Option<BoxStream<'static, Result<Message, TransportError>>>);

impl Exchange {
    /// Wraps a transport's stream, which is dropped as soon as it has given a response or an error.
    pub fn new(messages: impl Stream<Item = Result<Message, TransportError>> + Send + 'static) -> Self {
        Self(Some(messages.boxed()))
    }

    /// An exchange that fails at once.
    pub fn failed(error: TransportError) -> Self {
        Self::new(futures::stream::iter([Err(error)]))
    }

    /// Waits for the response, and discards what comes before it.
    pub async fn response(mut self) -> Result<Response, TransportError> {
        while let Some(message) = self.next().await {
            if let Message::Response(response) = message? {
                return Ok(response);
            }
        }
        Err(TransportError::closed("the response was already taken"))
    }
}

impl Stream for Exchange {
    type Item = Result<Message, TransportError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Some(messages) = &mut self.0 else { return Poll::Ready(None) };
        let item = std::task::ready!(messages.poll_next_unpin(cx));
        let item = item.unwrap_or_else(|| Err(TransportError::closed("the request ended with no response")));
        if matches!(item, Ok(Message::Response(_)) | Err(_)) {
            self.0 = None;
        }
        Poll::Ready(Some(item))
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange").field("finished", &self.0.is_none()).finish()
    }
}

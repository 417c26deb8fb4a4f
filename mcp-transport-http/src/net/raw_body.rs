//! A response's body, and the connection that it holds until its end.

use super::{connection::Connection, error::describe, pool::Pool};
use bytes::Bytes;
use futures::Stream;
use hyper::body::{Body, Incoming};
use std::task::{Context, Poll, Waker, ready};
use std::{io, pin::Pin, sync::Arc, time::Duration};

/// A body this long grows hyper's read buffer, which does not shrink, so its connection is not kept idle for long.
const GROWS_BUFFER: usize = 64 << 10;
const KEEP_GROWN: Duration = Duration::from_secs(2);

/// A body as it was sent. Reading it to the end returns the connection to its pool; dropping it before then closes the
/// connection.
pub(crate) struct RawBody {
    body: Incoming,
    /// `None` after the end.
    connection: Option<Box<Connection>>,
    pool: Arc<Pool>,
    /// How long the connection may then stay idle.
    keep: Duration,
    received: usize,
}

impl RawBody {
    pub(crate) fn new(body: Incoming, keep: Duration, connection: Box<Connection>, pool: Arc<Pool>) -> Self {
        Self { body, connection: Some(connection), pool, keep, received: 0 }
    }

    /// The bytes still to come, if the server said.
    pub(crate) fn remaining(&self) -> Option<usize> {
        self.body.size_hint().exact().map(|count| count.try_into().unwrap_or(usize::MAX))
    }

    /// Appends the rest of a body whose length is [known](Self::remaining) to `buffer`, with no copy on the way.
    pub(crate) async fn read_into(&mut self, buffer: &mut Vec<u8>) -> io::Result<()> {
        while let Poll::Ready(Some(frame)) =
            Pin::new(&mut self.body).poll_frame(&mut Context::from_waker(Waker::noop()))
        {
            buffer.extend_from_slice(&frame.map_err(|error| broken(&error))?.into_data().unwrap_or_default());
        }
        let connection = match (self.connection.take(), self.remaining()) {
            (Some(connection), Some(count @ 1..)) => {
                connection.read_past_hyper(count, buffer).await.map_err(|error| broken(&error))?
            }
            (connection, _) => connection,
        };
        if let Some(connection) = connection {
            self.pool.put(connection, self.keep, None);
        }
        Ok(())
    }

    /// Gives up the rest without waiting for it. The connection is used again if the body ends soon.
    pub(crate) fn discard(mut self) {
        if let Some(connection) = self.connection.take() {
            let rest = Some(self.body).filter(|body| !body.is_end_stream());
            self.pool.put(connection, self.keep, rest);
        }
    }
}

impl Stream for RawBody {
    type Item = io::Result<Bytes>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let Some(connection) = &mut this.connection else { return Poll::Ready(None) };
        let chunk = match ready!(connection.poll_with(cx, |cx| Pin::new(&mut this.body).poll_frame(cx))) {
            Some(Ok(frame)) => Some(frame.into_data().unwrap_or_default()),
            Some(Err(error)) => {
                this.connection = None;
                return Poll::Ready(Some(Err(broken(&error))));
            }
            None => None,
        };
        let length = chunk.as_ref().map_or(0, Bytes::len);
        this.received = this.received.saturating_add(length);
        if this.received > GROWS_BUFFER {
            this.keep = this.keep.min(KEEP_GROWN);
        }
        if let Some(connection) = this.connection.take_if(|_| chunk.is_none() || this.body.is_end_stream()) {
            this.pool.put(connection, this.keep, None);
        }
        Poll::Ready(chunk.map(Ok))
    }
}

/// Its kind tells a broken connection from a decoder's error.
fn broken(cause: &(dyn std::error::Error + 'static)) -> io::Error {
    io::Error::new(io::ErrorKind::ConnectionAborted, describe(cause))
}

//! Many requests over one two-way pipe.

use super::outbox::{Outbox, Outgoing};
use super::{
    Call, Diagnostics, Exchange, Incoming, Limits, LineReader, LineWriter, Router, Ticket, Transport, TransportError,
    async_trait,
};
use crate::jsonrpc::{Message, Notification, RequestId};
use crate::{Lock, ProtocolVersion};
use bytes::Bytes;
use futures::future::{Either, select};
use futures::{Sink, SinkExt, Stream, StreamExt};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::{future::poll_fn, sync::Arc, time::Duration};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{oneshot, watch};
use tokio::{task::AbortHandle, time::timeout};

/// How long `close` waits for the last frames to be taken, and a failed write for the reader's better explanation.
const GRACE: Duration = Duration::from_secs(1);

/// The [`Transport`] for anything that carries frames both ways in order: a child's pipes, a socket, a WebSocket.
///
/// One task reads and writes, and dropping the `Mux` ends it. Requests made together leave in one write.
#[derive(Debug)]
pub struct Mux {
    router: Router,
    outbox: Arc<Lock<Outbox>>,
    /// Closed once the sink is.
    writing: watch::Receiver<()>,
    task: AbortHandle,
}

impl Mux {
    /// Starts on a byte stream that carries one message to a line. Needs a Tokio runtime.
    pub fn lines<R, W>(read: R, write: W, limits: Limits) -> (Self, Incoming)
    where
        R: AsyncRead + Unpin + Send + 'static,
        W: AsyncWrite + Unpin + Send + 'static,
    {
        Self::new(LineReader::new(read, limits), LineWriter::new(write), limits)
    }

    /// Starts on a stream and a sink of frames, each one message. Needs a Tokio runtime.
    ///
    /// An error from `frames` says why the connection ended. An error from `sink` is
    /// [`not_run`](TransportError::not_run) only if nothing at all was written since the last flush.
    pub fn new(
        frames: impl Stream<Item = Result<Bytes, TransportError>> + Send + 'static,
        sink: impl Sink<Bytes, Error = TransportError> + Send + 'static,
        limits: Limits,
    ) -> (Self, Incoming) {
        let (router, incoming) = Router::new(limits);
        let outbox = Arc::<Lock<Outbox>>::default();
        let (still_writing, writing) = watch::channel(());
        let driver = Driver { router: router.clone(), outbox: outbox.clone() };
        let task = tokio::spawn(driver.run(frames, sink, still_writing)).abort_handle();
        (Self { router, outbox, writing, task }, incoming)
    }
}

#[async_trait]
impl Transport for Mux {
    fn request(&self, call: Call) -> Exchange {
        let ticket = match self.router.register(&call) {
            Ok(ticket) => ticket,
            Err(error) => return Exchange::failed(error),
        };
        let cancels = call.cancel_on_drop.then(|| call.request.id().clone());
        let number = self.outbox.lock().push(Outgoing { frame: call.request.into_frame(), written: None });
        Exchange::new(Pending { ticket, outbox: self.outbox.clone(), number, cancels })
    }

    async fn send(&self, message: Message, _: ProtocolVersion) -> Result<(), TransportError> {
        let (written, done) = oneshot::channel();
        self.outbox.lock().push(Outgoing { frame: message.frame().clone(), written: Some(written) });
        done.await.map_err(|_| TransportError::closed("the connection ended before the message was written"))
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.router.close(TransportError::closed("the connection was closed"));
        self.outbox.lock().close();
        if timeout(GRACE, self.writing.clone().changed()).await.is_err() {
            self.task.abort();
        }
        Ok(())
    }

    fn diagnostics(&self) -> Diagnostics {
        Diagnostics { noise: self.router.noise(), ..Diagnostics::default() }
    }
}

impl Drop for Mux {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// A request's replies, and its frame's place in the outbox.
struct Pending {
    ticket: Ticket,
    outbox: Arc<Lock<Outbox>>,
    number: usize,
    cancels: Option<RequestId>,
}

impl Stream for Pending {
    type Item = Result<Message, TransportError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Poll::Ready(match ready!(self.ticket.poll_next_unpin(cx)) {
            Some(Err(error)) if self.outbox.lock().withdraw(self.number) => {
                Some(Err(TransportError::closed(error).not_run()))
            }
            item => item,
        })
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.ticket.abandon() {
            let mut outbox = self.outbox.lock();
            if let (false, Some(id)) = (outbox.withdraw(self.number), &self.cancels) {
                outbox.push(Outgoing { frame: Notification::cancelled(id).frame().clone(), written: None });
            }
        }
    }
}

/// The task's state. However the task ends, dropping this fails everyone who waits.
struct Driver {
    router: Router,
    outbox: Arc<Lock<Outbox>>,
}

impl Driver {
    async fn run(
        self,
        frames: impl Stream<Item = Result<Bytes, TransportError>>,
        sink: impl Sink<Bytes, Error = TransportError>,
        still_writing: watch::Sender<()>,
    ) {
        let reading = pin!(self.read(frames));
        let writing = pin!(async {
            let _until_done = still_writing;
            self.write(sink).await
        });
        let reason = match select(reading, writing).await {
            Either::Left((reason, _)) => reason,
            // Keep draining, so that a server on its way out does not block on its last words.
            Either::Right((Ok(()), reading)) => reading.await,
            Either::Right((Err(error), reading)) => timeout(GRACE, reading).await.unwrap_or(error),
        };
        self.router.close(reason);
    }

    async fn read(&self, frames: impl Stream<Item = Result<Bytes, TransportError>>) -> TransportError {
        let mut frames = pin!(frames);
        loop {
            match frames.next().await {
                Some(Ok(frame)) => self.router.deliver(frame),
                Some(Err(reason)) => return reason,
                None => return TransportError::closed("the server closed the connection"),
            }
            // One read can hold thousands of frames. Let their consumers run before the queues fill.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn write(&self, sink: impl Sink<Bytes, Error = TransportError>) -> Result<(), TransportError> {
        let mut sink = pin!(sink);
        let mut batch = Vec::new();
        while let Some(start) = poll_fn(|cx| self.outbox.lock().poll_batch(cx, &mut batch)).await {
            let written = async {
                for outgoing in batch.iter_mut().filter(|outgoing| !outgoing.frame.is_empty()) {
                    sink.feed(std::mem::take(&mut outgoing.frame)).await?;
                }
                sink.flush().await
            };
            if let Err(error) = written.await {
                if !error.may_have_run() {
                    self.outbox.lock().batch_was_refused(start);
                }
                return Err(error);
            }
            for written in batch.drain(..).filter_map(|outgoing| outgoing.written) {
                let _ = written.send(());
            }
        }
        sink.close().await
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.router.close(TransportError::closed("the connection was closed"));
        self.outbox.lock().abandon();
    }
}

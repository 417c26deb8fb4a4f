//! The queue of messages on their way to a client.

use bytes::Bytes;
use mcp_protocol::jsonrpc::Notification;
use serde::Serialize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use tokio::sync::mpsc;

/// How far a client may fall behind before it misses notifications.
const BUDGET: usize = 4 << 20;

/// The sending end. It never waits, so a slow client holds up no server.
#[derive(Clone)]
pub(crate) struct Outbox {
    frames: mpsc::UnboundedSender<Bytes>,
    queued: Arc<AtomicUsize>,
}

/// The receiving end.
pub(crate) struct Inbox {
    frames: mpsc::UnboundedReceiver<Bytes>,
    peeked: Option<Bytes>,
    queued: Arc<AtomicUsize>,
}

pub(crate) fn channel() -> (Outbox, Inbox) {
    let ((sender, receiver), queued) = (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
    (Outbox { frames: sender, queued: queued.clone() }, Inbox { frames: receiver, peeked: None, queued })
}

impl Outbox {
    /// Queues a message that must not be lost. Returns whether anyone is still reading.
    pub(crate) fn send(&self, frame: Bytes) -> bool {
        self.queued.fetch_add(frame.len(), Relaxed);
        self.frames.send(frame).is_ok()
    }

    /// Queues a notification, unless the client is too far behind.
    pub(crate) fn notify(&self, method: &'static str, params: &impl Serialize) {
        if !self.is_full()
            && let Ok(notification) = Notification::new(method, params)
        {
            self.send(notification.frame().clone());
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.queued.load(Relaxed) > BUDGET
    }
}

impl Inbox {
    /// The next message. Senders may outlive their request, so their going away means nothing.
    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Bytes> {
        if let Some(frame) = self.peeked.take() {
            return Poll::Ready(frame);
        }
        match self.frames.poll_recv(cx) {
            Poll::Ready(Some(frame)) => Poll::Ready(self.taken(frame)),
            _ => Poll::Pending,
        }
    }

    pub(crate) fn take(&mut self) -> Option<Bytes> {
        self.peeked.take().or_else(|| self.frames.try_recv().ok().map(|frame| self.taken(frame)))
    }

    /// Whether a message waits. If none does, the task is woken when one comes.
    pub(crate) fn poll_peek(&mut self, cx: &mut Context<'_>) -> bool {
        if let Poll::Ready(frame) = self.poll(cx) {
            self.peeked = Some(frame);
        }
        self.peeked.is_some() || !self.frames.is_empty()
    }

    fn taken(&self, frame: Bytes) -> Bytes {
        self.queued.fetch_sub(frame.len(), Relaxed);
        frame
    }
}

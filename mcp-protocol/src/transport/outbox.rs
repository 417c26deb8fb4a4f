//! Frames that wait for the writer, and the record of which have left.

use bytes::Bytes;
use std::task::{Context, Poll, Waker};
use tokio::sync::oneshot;

/// A frame to write. An empty one was withdrawn.
#[derive(Debug)]
pub(super) struct Outgoing {
    pub(super) frame: Bytes,
    pub(super) written: Option<oneshot::Sender<()>>,
}

/// Frames are numbered in order, so that one comparison tells whether the server can have seen one.
///
/// It has no bound of its own: each frame belongs to a waiting caller, or cancels a request that was sent.
#[derive(Debug, Default)]
pub(super) struct Outbox {
    queue: Vec<Outgoing>,
    /// The number of the first frame in `queue`.
    first: usize,
    /// Frames from this number on have not reached the server.
    unsent: usize,
    closed: bool,
    writer: Option<Waker>,
}

impl Outbox {
    /// Queues a frame, and returns its number.
    pub(super) fn push(&mut self, outgoing: Outgoing) -> usize {
        let number = self.first + self.queue.len();
        if !self.closed {
            self.queue.push(outgoing);
            self.wake();
        }
        number
    }

    /// Makes sure that frame `number` is never sent. Returns `false` if it is too late.
    pub(super) fn withdraw(&mut self, number: usize) -> bool {
        if let Some(outgoing) = number.checked_sub(self.first).and_then(|index| self.queue.get_mut(index)) {
            outgoing.frame = Bytes::new();
        }
        number >= self.unsent
    }

    /// Moves the queue into the empty `batch`, and returns the number of its first frame. `None` once closed and empty.
    pub(super) fn poll_batch(&mut self, cx: &mut Context<'_>, batch: &mut Vec<Outgoing>) -> Poll<Option<usize>> {
        if !self.queue.is_empty() {
            std::mem::swap(&mut self.queue, batch);
            let start = self.first;
            self.first += batch.len();
            self.unsent = self.first;
            Poll::Ready(Some(start))
        } else if self.closed {
            Poll::Ready(None)
        } else {
            self.writer = Some(cx.waker().clone());
            Poll::Pending
        }
    }

    /// Records that no byte of the batch that began at `start` was written.
    pub(super) fn batch_was_refused(&mut self, start: usize) {
        self.unsent = start;
    }

    /// Takes no more frames. Those that are queued can still be written.
    pub(super) fn close(&mut self) {
        self.closed = true;
        self.wake();
    }

    /// Takes no more frames, and forgets those that are queued.
    pub(super) fn abandon(&mut self) {
        self.closed = true;
        self.first += self.queue.len();
        self.queue = Vec::new();
    }

    fn wake(&mut self) {
        if let Some(writer) = self.writer.take() {
            writer.wake();
        }
    }
}

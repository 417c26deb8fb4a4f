//! The queue between a reader that never waits and a consumer that may.

use super::{TransportError, TransportErrorKind};
use crate::{jsonrpc::Message, method};
use std::collections::VecDeque;
use std::task::{Context, Poll, Waker};

type Item = Result<Message, TransportError>;

/// Messages bounded in bytes, and then one last item that always has room.
#[derive(Debug, Default)]
pub(super) struct Backlog {
    messages: VecDeque<Message>,
    bytes: usize,
    last: Option<Item>,
    ended: bool,
    consumer: Option<Waker>,
}

impl Backlog {
    /// Queues `message`. Only what waits already counts against `limit`, so one message of any size gets through.
    pub(super) fn push(&mut self, message: Message, limit: usize) {
        if self.ended {
            return;
        }
        if self.bytes > limit && !self.shed(limit / 2) {
            let why = format!("more than {limit} bytes of notifications went unread; see max_queued_bytes");
            return self.end(Err(TransportError::new(TransportErrorKind::Lagged, why)));
        }
        self.bytes += cost(&message);
        self.messages.push_back(message);
        self.wake();
    }

    /// Drops the oldest progress and logs until `target` bytes are left. Returns whether that was enough.
    fn shed(&mut self, target: usize) -> bool {
        self.messages.retain(|message| {
            let goes = self.bytes > target && matches!(message.method(), Some(method::PROGRESS | method::LOG));
            self.bytes -= if goes { cost(message) } else { 0 };
            !goes
        });
        self.bytes <= target
    }

    /// Sets the last item, unless there is one.
    pub(super) fn end(&mut self, last: Item) {
        if !std::mem::replace(&mut self.ended, true) {
            self.last = Some(last);
            self.wake();
        }
    }

    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Option<Item>> {
        if let Some(message) = self.messages.pop_front() {
            self.bytes -= cost(&message);
            Poll::Ready(Some(Ok(message)))
        } else if self.ended {
            Poll::Ready(self.last.take())
        } else {
            self.consumer = Some(cx.waker().clone());
            Poll::Pending
        }
    }

    fn wake(&mut self) {
        if let Some(consumer) = self.consumer.take() {
            consumer.wake();
        }
    }
}

fn cost(message: &Message) -> usize {
    message.frame().len() + size_of::<Message>()
}

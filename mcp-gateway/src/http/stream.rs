//! A request under way, as its HTTP response sees it.

use super::reply::{Response, event_stream};
use crate::outbox::Inbox;
use crate::peer::{Pending, Reply};
use bytes::Bytes;
use futures::{FutureExt, stream};
use std::task::{Context, Poll};
use std::{future::poll_fn, time::Duration};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

/// The longest silence. Proxies give up on a quiet response after a minute.
pub(super) const SILENCE: Duration = Duration::from_secs(15);
pub(super) const KEEP_ALIVE: Bytes = Bytes::from_static(b":\n\n");

/// The request runs as this is polled, in its connection's task. A client that disconnects has it dropped.
pub(super) struct Exchange {
    pending: Option<Pending>,
    reply: Option<Reply>,
    /// `None` for a client that takes no event stream.
    inbox: Option<Inbox>,
    /// Where the request goes on if it is dropped. Only a legacy session's does: there, a disconnect is no cancel.
    afterlife: Option<TaskTracker>,
}

impl Exchange {
    pub(super) fn new(pending: Pending, inbox: Option<Inbox>, afterlife: Option<TaskTracker>) -> Self {
        Self { pending: Some(pending), reply: None, inbox, afterlife }
    }

    /// Waits for the reply. If something comes before it, or it is long in coming, this gives `Err`: use a stream.
    pub(super) async fn plain_reply(&mut self) -> Result<Option<Reply>, ()> {
        let can_stream = self.inbox.is_some();
        let reply = poll_fn(|cx| {
            self.advance(cx);
            match self.inbox.as_mut().is_some_and(|inbox| inbox.poll_peek(cx)) {
                true => Poll::Ready(Err(())),
                false if self.pending.is_none() => Poll::Ready(Ok(self.reply.take())),
                false => Poll::Pending,
            }
        });
        if can_stream { timeout(SILENCE, reply).await.unwrap_or(Err(())) } else { reply.await }
    }

    pub(super) fn into_stream(self) -> Response {
        let events = stream::unfold(self, async |mut exchange| {
            let next = timeout(SILENCE, poll_fn(|cx| exchange.poll_message(cx))).await;
            Some((next.map_or(Some(KEEP_ALIVE), |message| message.map(|frame| event(&frame)))?, exchange))
        });
        event_stream(events)
    }

    fn advance(&mut self, cx: &mut Context<'_>) {
        if let Some(Poll::Ready(reply)) = self.pending.as_mut().map(|pending| pending.poll_unpin(cx)) {
            (self.pending, self.reply) = (None, reply);
        }
    }

    fn poll_message(&mut self, cx: &mut Context<'_>) -> Poll<Option<Bytes>> {
        self.advance(cx);
        match (&mut self.inbox, &self.pending) {
            (Some(inbox), Some(_)) => inbox.poll(cx).map(Some),
            (None, Some(_)) => Poll::Pending,
            (inbox, None) => {
                let earlier = inbox.as_mut().and_then(Inbox::take);
                if earlier.is_none() {
                    *inbox = None;
                }
                Poll::Ready(earlier.or_else(|| Some(self.reply.take()?.frame)))
            }
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if let (Some(pending), Some(tasks)) = (self.pending.take(), &self.afterlife)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            tasks.spawn_on(pending, &runtime);
        }
    }
}

fn event(json: &[u8]) -> Bytes {
    const START: &[u8] = b"event: message\ndata: ";
    let mut event = [START, json, b"\n\n"].concat();
    // In JSON a raw line break can only be white space.
    memchr::memchr2_iter(b'\n', b'\r', json).for_each(|at| event[START.len() + at] = b' ');
    event.into()
}

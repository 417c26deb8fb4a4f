//! A request under way, and what dropping it does.

use super::state::Session;
use futures::{FutureExt, Stream, StreamExt, future::BoxFuture};
use mcp_protocol::ProtocolVersion;
use mcp_protocol::jsonrpc::{Message, Notification, RequestId, Response};
use mcp_protocol::transport::{Call, Exchange, Ticket, TransportError};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::{future::poll_fn, mem, pin::Pin, sync::Arc};

/// How a POST ended. It has no response if that is to come another way.
pub(super) type Posted = Result<Option<Response>, TransportError>;

/// A call, and what its POST needs.
pub(super) struct Job {
    pub(super) session: Arc<Session>,
    pub(super) call: Call,
    /// Whether the server may be acting on it.
    pub(super) delivered: AtomicBool,
}

impl Job {
    /// Passes on a message that came before the response, and reads no further until the caller has taken it.
    pub(super) async fn pass_on(&self, message: Message) {
        self.session.router.relate(self.call.request.id(), message);
        // `Pending` empties its ticket before it comes back here.
        let mut has_yielded = false;
        let yield_once = poll_fn(|cx| {
            if mem::replace(&mut has_yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        });
        yield_once.await;
    }
}

/// Starts `call`. `post` makes the future that sends it and reads whatever comes back that way.
pub(super) fn exchange<F>(session: &Arc<Session>, call: Call, post: impl FnOnce(Arc<Job>) -> F) -> Exchange
where
    F: Future<Output = Posted> + Send + 'static,
{
    match session.router.register(&call) {
        Ok(ticket) => {
            let job = Arc::new(Job { session: session.clone(), call, delivered: false.into() });
            Exchange::new(Pending { ticket, post: Some(post(job.clone()).boxed()), job, is_settled: false })
        }
        Err(error) => Exchange::failed(error),
    }
}

/// Merges what arrives for a request on the session's shared stream with what its own POST brings.
struct Pending {
    ticket: Ticket,
    post: Option<BoxFuture<'static, Posted>>,
    job: Arc<Job>,
    /// The POST gave the response, or failed.
    is_settled: bool,
}

impl Stream for Pending {
    type Item = Result<Message, TransportError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if let Poll::Ready(item) = self.ticket.poll_next_unpin(cx) {
            return Poll::Ready(item.map(|item| self.on_routed(item)));
        }
        let Some(post) = &mut self.post else { return Poll::Pending };
        let posted = std::task::ready!(post.poll_unpin(cx)).transpose();
        (self.post, self.is_settled) = (None, posted.is_some());
        posted.map_or(Poll::Pending, |outcome| Poll::Ready(Some(outcome.map(Message::Response))))
    }
}

impl Pending {
    #[inline(never)]
    fn on_routed(&mut self, item: Result<Message, TransportError>) -> Result<Message, TransportError> {
        match (item, self.job.delivered.load(Relaxed)) {
            (Err(error), false) => Err(TransportError::closed(error).not_run()),
            // The response overtook the end of the POST, whose connection is worth keeping.
            (Ok(Message::Response(response)), true) => {
                if let Some(mut post) = self.post.take()
                    && (&mut post).now_or_never().is_none()
                {
                    self.job.session.spawn(post.map(drop));
                }
                Ok(response.into())
            }
            (item, _) => item,
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let Job { session, call, delivered } = &*self.job;
        let may_be_running = self.ticket.abandon() && !self.is_settled && delivered.load(Relaxed);
        if may_be_running && call.cancel_on_drop && !session.is_stateless(call.version) {
            session.spawn(cancel(session.clone(), call.request.id().clone(), call.version));
        }
    }
}

async fn cancel(session: Arc<Session>, id: RequestId, version: ProtocolVersion) {
    if let Err(error) = session.tell(Some(&Notification::cancelled(&id).into()), version, true).await {
        tracing::debug!(%error, %id, "the cancellation was not delivered");
    }
}

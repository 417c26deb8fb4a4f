//! A request under way, and what dropping it does.

use super::state::Session;
use futures::{Stream, StreamExt, stream::BoxStream};
use mcp_protocol::ProtocolVersion;
use mcp_protocol::jsonrpc::{Message, Notification, RequestId};
use mcp_protocol::transport::{Call, Exchange, Ticket, TransportError};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::{pin::Pin, sync::Arc};

pub(super) type Item = Result<Message, TransportError>;

/// A call, and what its POST needs.
pub(super) struct Job {
    pub(super) session: Arc<Session>,
    pub(super) call: Call,
    /// Whether the server may be acting on it.
    pub(super) delivered: AtomicBool,
}

/// Starts `call`. `post` makes the stream that sends it and gives whatever comes back that way.
pub(super) fn exchange<S>(session: &Arc<Session>, call: Call, post: impl FnOnce(Arc<Job>) -> S) -> Exchange
where
    S: Stream<Item = Item> + Send + 'static,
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
    post: Option<BoxStream<'static, Item>>,
    job: Arc<Job>,
    /// The POST gave the response, or failed.
    is_settled: bool,
}

impl Pending {
    fn poll_post(&mut self, cx: &mut Context<'_>) -> Poll<Item> {
        let Some(post) = &mut self.post else { return Poll::Pending };
        let Some(item) = std::task::ready!(post.poll_next_unpin(cx)) else {
            self.post = None;
            return Poll::Pending;
        };
        self.is_settled = matches!(item, Ok(Message::Response(_)) | Err(_));
        Poll::Ready(item)
    }
}

impl Stream for Pending {
    type Item = Item;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Item>> {
        let Poll::Ready(item) = self.ticket.poll_next_unpin(cx) else { return self.poll_post(cx).map(Some) };
        let delivered = self.job.delivered.load(Relaxed);
        Poll::Ready(match item {
            Some(Err(error)) if !delivered => Some(Err(TransportError::closed(error).not_run())),
            // The response overtook the end of the POST, whose connection is worth keeping.
            Some(Ok(Message::Response(_))) if delivered => {
                if self.poll_post(cx).is_pending()
                    && let Some(post) = self.post.take()
                {
                    self.job.session.spawn(async { drop(post.into_future().await) });
                }
                item
            }
            item => item,
        })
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

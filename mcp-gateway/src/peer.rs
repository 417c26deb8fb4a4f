//! A client's messages, whatever transport brought them.

use crate::inbound::{Inbound, Profile};
use crate::methods;
use crate::outbox::Outbox;
use crate::relay::Relay;
use crate::session::Session;
use crate::tenant::Tenant;
use bytes::Bytes;
use futures::future::{Abortable, BoxFuture, FutureExt, join_all, ready};
use mcp_protocol::jsonrpc::{Message, RequestId, Response, RpcError};
use mcp_protocol::method;
use mcp_protocol::model::Cancelled;
use std::sync::Arc;

/// What goes back for one request or batch.
pub(crate) struct Reply {
    pub(crate) frame: Bytes,
    /// The code, if it is an error.
    pub(crate) error: Option<i64>,
}

impl Reply {
    pub(crate) fn failure(id: Option<RequestId>, error: &RpcError) -> Self {
        Self { frame: Response::failure(id, error).frame().clone(), error: Some(error.code) }
    }
}

/// Gives no reply for a request that was cancelled, or a message that takes none. Dropping it cancels the request.
pub(crate) type Pending = BoxFuture<'static, Option<Reply>>;

#[derive(Clone)]
pub(crate) struct Peer {
    pub(crate) tenant: Arc<Tenant>,
    pub(crate) session: Option<Arc<Session>>,
    /// For what comes before a response. `None` if the client takes nothing else.
    pub(crate) outbox: Option<Outbox>,
}

impl Peer {
    /// Acts on a notification or a response at once, and begins a request.
    pub(crate) fn receive(&self, message: Message) -> Option<Pending> {
        match (message, &self.session) {
            (Message::Request(request), _) => {
                let id = request.id().clone();
                return Some(match Inbound::read(request, None) {
                    Ok(inbound) => self.clone().begin(inbound),
                    Err(error) => refuse(id, &error),
                });
            }
            (Message::Response(response), Some(session)) => session.deliver_answer(&response),
            (Message::Notification(notification), Some(session)) if notification.method() == method::CANCELLED => {
                let cancelled = notification.params::<Cancelled>().unwrap_or_default();
                cancelled.request_id.iter().for_each(|id| session.cancel(id));
            }
            _ => {}
        }
        None
    }

    pub(crate) fn receive_batch(&self, messages: Vec<Message>) -> Option<Pending> {
        let requests: Vec<_> = messages.into_iter().filter_map(|message| self.receive(message)).collect();
        let join = |replies: Vec<Option<Reply>>| {
            let frames: Vec<_> = replies.into_iter().flatten().map(|reply| reply.frame).collect();
            let frame = [b"[", &frames.join(&b',')[..], b"]"].concat().into();
            (!frames.is_empty()).then_some(Reply { frame, error: None })
        };
        (!requests.is_empty()).then(|| join_all(requests).map(join).boxed())
    }

    /// From here the request can be cancelled, even if it has not been polled.
    pub(crate) fn begin(self, inbound: Inbound) -> Pending {
        match self.session.as_ref().map(|session| session.track(inbound.request.id())) {
            None => self.answer(inbound).map(Some).boxed(),
            Some(Ok((cancellation, tracked))) => {
                let answer = Abortable::new(self.answer(inbound), cancellation);
                answer.map(move |reply| (drop(tracked), reply.ok()).1).boxed()
            }
            Some(Err(error)) => refuse(inbound.request.id().clone(), &error),
        }
    }

    async fn answer(self, inbound: Inbound) -> Reply {
        let session = self.session.as_ref();
        let profile = inbound.modern.clone().or_else(|| session.map(|it| it.profile())).unwrap_or(Profile::BARE);
        let relay =
            Relay { tenant: &self.tenant, session, inbound: &inbound, profile: &profile, outbox: self.outbox.as_ref() };
        // The other methods are boxed to keep the future of a call small.
        let outcome = if inbound.is_relayed() {
            if inbound.modern.is_some() && profile.log_level.is_some() {
                Box::pin(self.tenant.common.ask_for_logs()).await;
            }
            relay.run().await
        } else {
            Box::pin(methods::answer(&relay)).await
        };
        match outcome {
            Ok(response) => Reply { frame: response.frame().clone(), error: None },
            Err(error) => Reply::failure(Some(inbound.request.id().clone()), &error),
        }
    }
}

fn refuse(id: RequestId, error: &RpcError) -> Pending {
    ready(Some(Reply::failure(Some(id), error))).boxed()
}

//! Acts on what the server sends unasked.

use super::{Pauses, Session};
use crate::{Asker, EventKind, Handlers};
use futures::StreamExt;
use futures::future::{Either, select};
use mcp_protocol::jsonrpc::{Message, Notification, Request, Response, RpcError};
use mcp_protocol::model::{Cancelled, LogMessage, ResourceUpdated, SubscriptionFilter};
use mcp_protocol::transport::Incoming;
use mcp_protocol::{Json, Object, meta, method};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::{future::poll_fn, pin::pin, task::Poll};
use tokio::sync::oneshot;

/// Questions beyond this many at once are ignored, so that a flood of them cannot use up memory.
const MOST_QUESTIONS: usize = 1024;

/// Serves the messages that belong to no request, and ends the session when they end.
pub(super) async fn serve(session: Weak<Session>, mut incoming: Incoming) {
    while let (Some(message), Some(session)) = (incoming.next().await, session.upgrade()) {
        match message {
            Ok(message) => {
                session.context.log_wire("<-", message.frame());
                on_unasked(&session, message);
            }
            Err(reason) => session.end(reason),
        }
    }
}

pub(super) fn on_unasked(session: &Arc<Session>, message: Message) {
    match message {
        Message::Notification(notification) => on_notification(session, notification),
        Message::Request(request) => {
            let mut questions = Questions::default();
            // Nothing says which call waits for the answer, so the clocks of all stop.
            questions.answer(session, request, None, None, session.context.pauses.clone());
            questions.keep_open();
        }
        Message::Response(_) => {}
    }
}

pub(crate) fn on_notification(session: &Session, notification: Notification) {
    let invalidate = |methods: &[&str]| session.cache.invalidate(methods, |_| true);
    let event = match notification.method() {
        method::TOOLS_CHANGED => {
            invalidate(&[method::LIST_TOOLS]);
            EventKind::ToolsChanged
        }
        method::PROMPTS_CHANGED => {
            invalidate(&[method::LIST_PROMPTS]);
            EventKind::PromptsChanged
        }
        method::RESOURCES_CHANGED => {
            invalidate(&[
                method::LIST_RESOURCES,
                method::LIST_RESOURCE_TEMPLATES,
                method::LIST_SKILLS,
                method::READ_RESOURCE,
            ]);
            EventKind::ResourcesChanged
        }
        method::RESOURCE_UPDATED => {
            let Ok(ResourceUpdated { uri, .. }) = notification.params() else { return };
            session.cache.invalidate(&[method::READ_RESOURCE], |read| uri.starts_with(read) || read.starts_with(&uri));
            EventKind::ResourceUpdated(uri)
        }
        method::LOG => {
            let Ok(mut log) = notification.params::<LogMessage>() else { return };
            log.data = session.context.secrets.mask_json(log.data);
            EventKind::Log(log)
        }
        method::CANCELLED => {
            let id = notification.params::<Cancelled>().ok().and_then(|cancelled| cancelled.request_id);
            return id
                .and_then(|id| session.answering.lock().remove(&id.canonical()))
                .iter()
                .for_each(|task| task.abort());
        }
        method::MISSED => {
            session.missed.notify_waiters();
            return announce_all(session, &session.announced_lists());
        }
        method::PROGRESS | method::ACKNOWLEDGED => return,
        _ => EventKind::Notification(notification),
    };
    session.context.emit(event);
}

/// Acts as if everything in `filter` had changed.
pub(crate) fn announce_all(session: &Session, filter: &SubscriptionFilter) {
    let lists = [
        (filter.tools_list_changed, method::TOOLS_CHANGED),
        (filter.prompts_list_changed, method::PROMPTS_CHANGED),
        (filter.resources_list_changed, method::RESOURCES_CHANGED),
    ];
    let lists = lists.into_iter().filter(|(wanted, _)| wanted.is_some()).map(|(_, method)| (method, Object::new()));
    let resources = filter.resource_subscriptions.iter().flatten();
    let resources = resources.map(|uri| (method::RESOURCE_UPDATED, Object::new().with("uri", uri)));
    for notification in lists.chain(resources).flat_map(|(method, params)| Notification::new(method, &params)) {
        on_notification(session, notification);
    }
}

/// The questions that a legacy server asked about one request. Dropping this withdraws them from their handlers.
#[derive(Default)]
pub(crate) struct Questions(Vec<oneshot::Sender<()>>);

impl Questions {
    /// Answers `request` in a task of its own, so that a slow handler holds up nothing.
    pub(crate) fn answer(
        &mut self,
        session: &Arc<Session>,
        request: Request,
        call: Option<Arc<str>>,
        own: Option<&Handlers>,
        pauses: Arc<Pauses>,
    ) {
        let mut answering = session.answering.lock();
        // A modern server may send no requests, and must be sent no responses.
        if session.version().is_modern() || is_echo(&request) || answering.len() >= MOST_QUESTIONS {
            return tracing::debug!(server = &*session.context.name, method = request.method(), "ignoring a request");
        }
        let (context, weak, id) = (session.context.clone(), Arc::downgrade(session), request.id().canonical());
        let handlers = own.unwrap_or(&context.host.handlers).clone();
        let (keep_open, withdrawn) = oneshot::channel();
        self.0.retain(|question| !question.is_closed());
        self.0.push(keep_open);
        let task = session.spawn(async move {
            let answer = async {
                if request.method() == method::PING {
                    return Ok(Json::of(&Object::new()));
                }
                let is_slow = matches!(request.method(), method::ELICIT | method::CREATE_MESSAGE);
                let _clock_stopped = is_slow.then(|| pauses.pause());
                let asker = Asker { server: context.name.clone(), call };
                handlers
                    .answer(asker, request.method(), request.params().unwrap_or_default())
                    .await
                    .map(|result| in_same_task(&request, result))
            };
            let response = respond(&request, answer, withdrawn).await;
            if let Some(session) = weak.upgrade() {
                let _ = session.send(response.into()).await;
                session.answering.lock().remove(&request.id().canonical());
            }
        });
        // A server that reuses an id has given up on the earlier question.
        answering.insert(id, task).iter().for_each(|earlier| earlier.abort());
    }

    /// The request ended in good order, so its questions stand.
    pub(crate) fn keep_open(self) {
        for question in self.0 {
            let _ = question.send(());
        }
    }
}

/// The answer to a 2025-11-25 task's question has to name the task.
fn in_same_task(request: &Request, result: Json) -> Json {
    let task = || request.params::<Object>().ok()?.read::<Object>("_meta")?.remove(meta::RELATED_TASK);
    let Some((task, members)) = task().zip(result.to::<Object>().ok()) else { return result };
    let meta = members.read::<Object>("_meta").unwrap_or_default().with(meta::RELATED_TASK, &task);
    Json::of(&members.with("_meta", &meta))
}

async fn respond(
    request: &Request,
    answer: impl Future<Output = Result<Json, RpcError>>,
    withdrawn: oneshot::Receiver<()>,
) -> Response {
    let failed = |why: &str| RpcError::new(RpcError::INTERNAL_ERROR, why);
    let mut answer = pin!(answer);
    let answer = poll_fn(|cx| {
        let polled = catch_unwind(AssertUnwindSafe(|| answer.as_mut().poll(cx)));
        polled.unwrap_or_else(|_| Poll::Ready(Err(failed("the handler failed"))))
    });
    let answer = match select(answer, withdrawn).await {
        Either::Left((answer, _)) => answer,
        Either::Right((Ok(()), answer)) => answer.await,
        Either::Right((Err(_), _)) => Err(failed("the request that this belongs to was cancelled")),
    };
    let response = answer
        .and_then(|result| Response::success(request.id().clone(), &result).map_err(|why| failed(&why.to_string())));
    response.unwrap_or_else(|error| Response::failure(Some(request.id().clone()), &error))
}

/// Whether this is one of our own requests, printed back by a server that logs to stdout. An error in answer to it
/// could be printed back in turn, and pass for the server's response.
fn is_echo(request: &Request) -> bool {
    let ours =
        ["initialize", "server/", "tools/", "resources/", "prompts/", "completion/", "logging/", "subscriptions/"];
    ours.iter().any(|start| request.method().starts_with(start))
}

//! The table of pending requests, apart from any I/O.

use super::{Call, Incoming, IncomingSender, Limits, TransportError, TransportErrorKind, backlog::Backlog};
use crate::jsonrpc::{Message, Notification, RequestId};
use crate::{Lock, Object, excerpt, meta, method};
use bytes::Bytes;
use foldhash::HashMap;
use futures::Stream;
use std::collections::hash_map::Entry;
use std::task::{Context, Poll, ready};
use std::{pin::Pin, sync::Arc, time::Duration};
use tokio::time::Instant;

/// How long a server may go on working on a cancelled request, and so asking questions about it.
const LINGER: Duration = Duration::from_secs(60);

/// Sorts the messages of one shared stream by the request that they belong to.
///
/// A log message or a server's question names no request. It goes to the only request with a progress token that is
/// pending, unless another [caller](Call::caller) has a request pending or has lately cancelled one. Otherwise it goes
/// to [`Incoming`].
///
/// [`Mux`](super::Mux) is built on it. Use it directly when requests leave by another way than replies arrive.
#[derive(Debug, Clone)]
pub struct Router(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    table: Lock<Table>,
    incoming: IncomingSender,
    max_queued_bytes: usize,
}

#[derive(Debug, Default)]
struct Table {
    pending: HashMap<RequestId, Pending>,
    /// Requests by progress token, where that differs from the id.
    tokens: HashMap<RequestId, RequestId>,
    /// When each caller last cancelled a request.
    cancelled: HashMap<u64, Instant>,
    closed: Option<TransportError>,
    noise: Option<String>,
}

#[derive(Debug)]
struct Pending {
    backlog: Backlog,
    token: Option<RequestId>,
    caller: u64,
    /// The 2025-11-25 task whose result it waits for.
    task: Option<Box<str>>,
    is_subscription: bool,
    answered: bool,
}

impl Router {
    /// A router, and the stream of what it cannot tie to a request.
    pub fn new(limits: Limits) -> (Self, Incoming) {
        let (sender, incoming) = Incoming::channel(limits);
        let shared = Shared { table: Lock::default(), incoming: sender, max_queued_bytes: limits.max_queued_bytes };
        (Self(Arc::new(shared)), incoming)
    }

    /// Starts collecting the messages for `call`. Do this before sending it.
    pub fn register(&self, call: &Call) -> Result<Ticket, TransportError> {
        let id = call.request.id().canonical();
        let token = call.progress_token.as_ref().map(RequestId::canonical);
        let is_subscription = call.request.method() == method::LISTEN;
        let task =
            (call.request.method() == method::TASK_RESULT).then(|| task_id(&call.request.params().ok()?)).flatten();
        let table = &mut *self.0.table.lock();
        if let Some(reason) = &table.closed {
            return Err(TransportError::closed(reason).not_run());
        }
        let Entry::Vacant(slot) = table.pending.entry(id.clone()) else {
            let why = format!("request id {id} is already in use");
            return Err(TransportError::new(TransportErrorKind::Protocol, why).not_run());
        };
        if let Some(token) = token.as_ref().filter(|token| **token != id) {
            table.tokens.insert(token.clone(), id.clone());
        }
        slot.insert(Pending {
            backlog: Backlog::default(),
            token,
            caller: call.caller,
            task,
            is_subscription,
            answered: false,
        });
        Ok(Ticket { router: self.clone(), id, outcome: None })
    }

    /// Routes the messages in one frame from the server. Late, repeated and unasked responses are dropped.
    pub fn deliver(&self, frame: Bytes) {
        let mut is_noise = true;
        for message in Message::parse_all(frame.clone()) {
            is_noise = false;
            self.route(message);
        }
        if is_noise && !frame.trim_ascii().is_empty() {
            self.0.table.lock().noise = Some(excerpt(&frame));
            if let Some(response) = response_after_noise(&frame) {
                self.route(response);
            }
        }
    }

    fn route(&self, message: Message) {
        match &message {
            Message::Response(response) => {
                let table = &mut *self.0.table.lock();
                let Some(id) = response.id() else { return table.noise = Some(excerpt(response.frame())) };
                if let Some(pending) = table.pending.get_mut(&id.canonical()) {
                    pending.answered = true;
                    pending.backlog.end(Ok(message));
                }
            }
            Message::Notification(notification) => match Relation::of(notification) {
                Some(relation) => self.route_related(relation, message),
                None => self.0.incoming.send(message),
            },
            Message::Request(request) if matches!(request.method(), method::ELICIT | method::CREATE_MESSAGE) => {
                self.route_related(Relation::of_question(request.params().ok()), message);
            }
            Message::Request(_) => self.0.incoming.send(message),
        }
    }

    fn route_related(&self, relation: Relation, message: Message) {
        let table = &mut *self.0.table.lock();
        let pending = match &relation {
            Relation::Progress(token) => (table.pending.get_mut(table.tokens.get(token).unwrap_or(token)))
                .filter(|pending| pending.token.as_ref() == Some(token)),
            Relation::Subscription(id) | Relation::Cancels(id) => {
                table.pending.get_mut(id).filter(|pending| pending.is_subscription)
            }
            Relation::Task(id) => table.pending.values_mut().find(|pending| pending.task.as_ref() == Some(id)),
            Relation::Unnamed => table.only_call(),
        };
        match (pending.filter(|pending| !pending.answered), relation) {
            (Some(pending), Relation::Cancels(_)) => {
                pending.answered = true;
                let ended = TransportError::new(TransportErrorKind::Interrupted, "the server ended the subscription");
                pending.backlog.end(Err(ended));
            }
            (Some(pending), _) => pending.backlog.push(message, self.0.max_queued_bytes),
            (None, _) => self.0.incoming.send(message),
        }
    }

    /// Queues `message` for request `id`, on whose own stream it came.
    pub fn relate(&self, id: &RequestId, message: Message) {
        if let Some(pending) = self.0.table.lock().pending.get_mut(&id.canonical()) {
            pending.backlog.push(message, self.0.max_queued_bytes);
        }
    }

    /// Fails every pending and later request, and ends [`Incoming`]. The first reason stands.
    pub fn close(&self, reason: TransportError) {
        let table = &mut *self.0.table.lock();
        let reason = table.closed.get_or_insert(reason.maybe_run());
        table.pending.values_mut().for_each(|pending| pending.backlog.end(Err(reason.clone())));
        self.0.incoming.close(reason.clone());
    }

    /// Feeds or ends [`Incoming`] directly, leaving pending requests alone.
    pub fn incoming(&self) -> &IncomingSender {
        &self.0.incoming
    }

    /// The last frame that was no message, or was an error that named no request.
    pub fn noise(&self) -> Option<String> {
        self.0.table.lock().noise.clone()
    }
}

impl Table {
    fn only_call(&mut self) -> Option<&mut Pending> {
        self.cancelled.retain(|_, at| at.elapsed() < LINGER);
        let is_at_work = |pending: &Pending| !pending.answered && !pending.is_subscription;
        let mut calls = self.pending.iter().filter(|(_, pending)| is_at_work(pending) && pending.token.is_some());
        let (id, only) = calls.next().filter(|_| calls.next().is_none())?;
        // Caller zero is the client itself, which lists in the background.
        let others = self.pending.values().filter(|pending| is_at_work(pending) && pending.caller != 0);
        let is_alone = others.map(|pending| &pending.caller).chain(self.cancelled.keys()).all(|it| *it == only.caller);
        let id = is_alone.then(|| id.clone())?;
        self.pending.get_mut(&id)
    }

    /// Returns whether the server is done with the request.
    fn remove(&mut self, id: &RequestId) -> bool {
        let Some(pending) = self.pending.remove(id) else { return true };
        if pending.token.is_some() && !pending.answered {
            // Two callers are enough to rule out everyone, so the older entries can go.
            if self.cancelled.len() > 1 && !self.cancelled.contains_key(&pending.caller) {
                let newest = self.cancelled.values().max().copied();
                self.cancelled.retain(|_, at| Some(*at) == newest);
            }
            self.cancelled.insert(pending.caller, Instant::now());
        }
        if let Some(token) = pending.token.filter(|token| token != id) {
            self.tokens.remove(&token);
        }
        pending.answered || self.closed.is_some()
    }
}

/// How a message names the request that it is about.
enum Relation {
    Progress(RequestId),
    Subscription(RequestId),
    /// Our subscription, or else one of the server's own requests.
    Cancels(RequestId),
    Task(Box<str>),
    Unnamed,
}

fn task_id(object: &Object) -> Option<Box<str>> {
    object.read::<String>("taskId").map(Into::into)
}

impl Relation {
    /// For a question or a log message, which names at most a task.
    fn of_question(params: Option<Object>) -> Self {
        let task = || task_id(&params?.read::<Object>("_meta")?.read(meta::RELATED_TASK)?);
        task().map_or(Self::Unnamed, Self::Task)
    }

    fn of(notification: &Notification) -> Option<Self> {
        let params = || notification.params::<Object>().ok();
        let id = |object: Object, key| object.read::<RequestId>(key).map(|id| id.canonical());
        match notification.method() {
            method::LOG => Some(Self::of_question(params())),
            method::PROGRESS => id(params()?, meta::PROGRESS_TOKEN).map(Self::Progress),
            method::CANCELLED => id(params()?, "requestId").map(Self::Cancels),
            _ => id(params()?.read("_meta")?, meta::SUBSCRIPTION_ID).map(Self::Subscription),
        }
    }
}

/// Finds the response in a line that began with output that had no line break, such as `Loading...` or a colour code.
///
/// A log line that quotes a message puts a space or a label's punctuation before it. That message may be another
/// conversation's, so it is left alone.
#[cold]
fn response_after_noise(frame: &Bytes) -> Option<Message> {
    let start = ["{\"jsonrpc\"", "{\"result\"", "{\"error\"", "{\"id\""]
        .iter()
        .filter_map(|opening| memchr::memmem::find(frame, opening.as_bytes()))
        .min()?;
    let is_quoted = frame[..start].last().is_none_or(|before| b" \t:=>-,(['\"`".contains(before));
    let rest = frame.slice(start..);
    let is_versioned = memchr::memmem::find(&rest, b"\"jsonrpc\"").is_some();
    Message::parse(rest).filter(|message| !is_quoted && is_versioned && message.method().is_none())
}

/// One request's place in a [`Router`]: its related messages, and then its response or an error.
#[derive(Debug)]
pub struct Ticket {
    router: Router,
    id: RequestId,
    /// Once the ticket has left the table, whether the server was done with the request.
    outcome: Option<bool>,
}

impl Ticket {
    /// Stops collecting. Returns whether the server may still be working, and so should be told to cancel.
    pub fn abandon(&mut self) -> bool {
        !*self.outcome.get_or_insert_with(|| self.router.0.table.lock().remove(&self.id))
    }
}

impl Stream for Ticket {
    type Item = Result<Message, TransportError>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let table = &mut *this.router.0.table.lock();
        let pending = table.pending.get_mut(&this.id).filter(|_| this.outcome.is_none());
        let Some(pending) = pending else { return Poll::Ready(None) };
        let item = ready!(pending.backlog.poll(cx));
        if matches!(item, Some(Ok(Message::Response(_)) | Err(_))) {
            this.outcome = Some(table.remove(&this.id));
        }
        Poll::Ready(item)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.abandon();
    }
}

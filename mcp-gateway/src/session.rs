//! What is remembered about a client on stdio, or a legacy one on HTTP.

use crate::changes::{Changes, NOTIFICATIONS};
use crate::inbound::{Profile, invalid_request};
use crate::outbox::Outbox;
use crate::questions::{Answer, PATIENCE, Question};
use foldhash::HashMap;
use futures::future::{AbortHandle, AbortRegistration};
use futures::{Stream, StreamExt};
use mcp_protocol::jsonrpc::{Notification, Request, RequestId, Response, ResponseError, RpcError};
use mcp_protocol::{Lock, Object, method};
use scopeguard::guard;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

/// Twice what one server takes by default.
const MOST_REQUESTS: usize = 8192;
/// The resources that one session or one `subscriptions/listen` may follow.
pub(crate) const MOST_SUBSCRIPTIONS: usize = 1024;

/// A number that no other client has, for [`Operation::caller`](mcp_client::Operation::caller).
pub(crate) fn new_caller() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub(crate) struct Session {
    pub(crate) caller: u64,
    state: Lock<State>,
    /// Kept between streams, so that a client which reconnects hears what it missed.
    changes: tokio::sync::Mutex<Changes>,
}

struct State {
    profile: Profile,
    last_used: Instant,
    requests: HashMap<RequestId, AbortHandle>,
    /// `None` once no more answers can come.
    questions: Option<HashMap<RequestId, oneshot::Sender<Answer>>>,
    questions_asked: i64,
    subscriptions: HashMap<String, AbortOnDropHandle<()>>,
    /// Where messages go that belong to no request. Dropping the sender ends that stream.
    stream: Option<(Outbox, oneshot::Sender<()>)>,
}

impl Session {
    pub(crate) fn new(changes: Changes) -> Arc<Self> {
        let state = State {
            profile: Profile::BARE,
            last_used: Instant::now(),
            requests: HashMap::default(),
            questions: Some(HashMap::default()),
            questions_asked: 0,
            subscriptions: HashMap::default(),
            stream: None,
        };
        Arc::new(Self { caller: new_caller(), state: Lock::new(state), changes: changes.into() })
    }

    pub(crate) fn profile(&self) -> Profile {
        self.state.lock().profile.clone()
    }

    pub(crate) fn edit_profile(&self, edit: impl FnOnce(&mut Profile)) {
        edit(&mut self.state.lock().profile);
    }

    /// When it was last used, unless a request or a stream is open.
    pub(crate) fn idle_since(&self) -> Option<Instant> {
        let state = self.state.lock();
        let is_streaming = state.stream.as_ref().is_some_and(|(_, open)| !open.is_closed());
        (state.requests.is_empty() && !is_streaming).then_some(state.last_used)
    }

    /// Notes a request as under way, so that it can be cancelled, until the guard is dropped.
    pub(crate) fn track(self: &Arc<Self>, id: &RequestId) -> Result<(AbortRegistration, impl Drop + use<>), RpcError> {
        let requests = &mut self.state.lock().requests;
        if requests.contains_key(id) {
            return Err(invalid_request(format!("request {id} is still under way")));
        }
        if requests.len() >= MOST_REQUESTS {
            return Err(invalid_request(format!("{MOST_REQUESTS} requests are under way already")));
        }
        let ((handle, registration), session, id) = (AbortHandle::new_pair(), self.clone(), id.clone());
        requests.insert(id.clone(), handle);
        let untrack = move |()| {
            let mut state = session.state.lock();
            state.requests.remove(&id);
            state.last_used = Instant::now();
        };
        Ok((registration, guard((), untrack)))
    }

    pub(crate) fn cancel(&self, id: &RequestId) {
        self.state.lock().requests.get(id).into_iter().for_each(AbortHandle::abort);
    }

    /// Puts a server's question to a legacy client. Dropping the future withdraws it.
    pub(crate) async fn ask(self: Arc<Self>, question: Question, outbox: Outbox) -> Answer {
        let (sender, answer) = oneshot::channel();
        let (id, version) = {
            let state = &mut *self.state.lock();
            let Some(open) = state.questions.as_mut().filter(|_| state.profile.abilities.cover(&question)) else {
                return question.decline();
            };
            state.questions_asked += 1;
            open.insert(state.questions_asked.into(), sender);
            (RequestId::from(state.questions_asked), state.profile.version)
        };
        let _withdraw = guard((), |()| {
            if self.take_question(&id).is_some() {
                outbox.send(Notification::cancelled(&id).frame().clone());
            }
        });
        let (method, params) = question.render(version);
        match Request::new(id.clone(), method, &params).is_ok_and(|request| outbox.send(request.into_frame())) {
            true => timeout(PATIENCE, answer).await.ok().and_then(Result::ok).unwrap_or_else(|| question.decline()),
            false => question.decline(),
        }
    }

    pub(crate) fn deliver_answer(&self, response: &Response) {
        let Some(asker) = response.id().and_then(|id| self.take_question(&id.canonical())) else { return };
        let _ = asker.send(response.result().map_err(|error| match error {
            ResponseError::Rpc(error) => error,
            malformed => RpcError::new(RpcError::INTERNAL_ERROR, malformed.to_string()),
        }));
    }

    fn take_question(&self, id: &RequestId) -> Option<oneshot::Sender<Answer>> {
        self.state.lock().questions.as_mut()?.remove(id)
    }

    /// A client that has only just shaken hands has no lists that could be stale.
    pub(crate) fn skip_changes(&self) {
        if let Ok(mut changes) = self.changes.try_lock() {
            *changes = changes.fresh();
        }
    }

    /// The stream for messages that belong to no request.
    pub(crate) fn outbox(&self) -> Option<Outbox> {
        self.state.lock().stream.as_ref().map(|(outbox, _)| outbox.clone())
    }

    /// Makes `outbox` that stream. The future announces changes on it, until another stream takes its place.
    pub(crate) fn open_stream(self: Arc<Self>, outbox: Outbox) -> impl Future<Output = ()> {
        let (open, replaced) = oneshot::channel();
        self.state.lock().stream = Some((outbox.clone(), open));
        async move {
            let _used = guard((), |()| self.state.lock().last_used = Instant::now());
            let announce = async {
                let mut changes = self.changes.lock().await;
                while let Some(list) = changes.next().await {
                    outbox.notify(NOTIFICATIONS[list], &());
                }
            };
            tokio::select! { biased; _ = replaced => {}, () = announce => {} }
        }
    }

    /// Announces each of `updates` until the client unsubscribes from `uri`.
    pub(crate) fn subscribe(
        self: &Arc<Self>,
        uri: &str,
        updates: impl Stream<Item = String> + Send + 'static,
    ) -> Result<(), RpcError> {
        let subscriptions = &mut self.state.lock().subscriptions;
        if subscriptions.len() >= MOST_SUBSCRIPTIONS && !subscriptions.contains_key(uri) {
            return Err(invalid_request(format!("a session follows at most {MOST_SUBSCRIPTIONS} resources")));
        }
        let session = Arc::downgrade(self);
        let announce = updates.for_each(move |uri| {
            if let Some(outbox) = session.upgrade().and_then(|session| session.outbox()) {
                outbox.notify(method::RESOURCE_UPDATED, &Object::new().with("uri", &uri));
            }
            std::future::ready(())
        });
        subscriptions.insert(uri.to_owned(), AbortOnDropHandle::new(tokio::spawn(announce)));
        Ok(())
    }

    pub(crate) fn unsubscribe(&self, uri: &str) {
        self.state.lock().subscriptions.remove(uri);
    }

    /// The client will send no more, so its questions are declined and its stream ends. Its requests run on.
    pub(crate) fn hang_up(&self) {
        let state = &mut *self.state.lock();
        (state.questions, state.stream) = (None, None);
        state.subscriptions.clear();
    }

    /// Hangs up, and cancels its requests too.
    pub(crate) fn end(&self) {
        self.hang_up();
        self.state.lock().requests.values().for_each(AbortHandle::abort);
    }
}

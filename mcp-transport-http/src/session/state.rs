//! What the requests of one session share.

use super::mirror::Mirror;
use crate::endpoint::{Endpoint, Outgoing, Reply, Target};
use crate::events::{Bookmark, EventReader};
use crate::refusal::Refusal;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header::CONTENT_LENGTH};
use mcp_protocol::jsonrpc::{Message, RequestId, Response};
use mcp_protocol::transport::{Call, Diagnostics, Incoming, Router, TransportError, TransportErrorKind};
use mcp_protocol::{ProtocolVersion, method};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::{runtime::Handle, time::timeout};
use tokio_util::task::TaskTracker;

static SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
static VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// How long a request that nobody waits for may take.
const ERRAND_TIME: Duration = Duration::from_secs(5);
/// How long `close` waits for cancellations, and then for its DELETE.
const GRACE: Duration = Duration::from_secs(1);

/// Which transport a session belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Streamable,
    /// The URL names the session, and answers come on another stream.
    SideChannel,
}

pub(super) struct Session {
    pub(super) endpoint: Endpoint,
    pub(super) router: Router,
    style: Style,
    target: Arc<Target>,
    id: OnceLock<HeaderValue>,
    /// The revision that the handshake agreed on, and the headers of a named call from then on, with a place for each
    /// that varies. Filling those in is cheaper than growing the map.
    agreed: OnceLock<(ProtocolVersion, HeaderMap)>,
    /// The server has forgotten the session, or has been told to.
    pub(super) is_gone: AtomicBool,
    ended: OnceLock<TransportError>,
    errands: TaskTracker,
    /// Where errands run, since a drop may happen on any thread.
    runtime: Handle,
}

impl Session {
    /// Needs a Tokio runtime.
    pub(super) fn new(endpoint: Endpoint, target: Arc<Target>, style: Style) -> (Arc<Self>, Incoming) {
        let (router, incoming) = Router::new(endpoint.0.limits);
        let session = Self {
            endpoint,
            router,
            style,
            target,
            id: OnceLock::new(),
            agreed: OnceLock::new(),
            is_gone: false.into(),
            ended: OnceLock::new(),
            errands: TaskTracker::new(),
            runtime: Handle::current(),
        };
        (Arc::new(session), incoming)
    }

    /// Whether messages in `version` stand alone: no session id, no resumption, and a closed stream cancels.
    pub(super) fn is_stateless(&self, version: ProtocolVersion) -> bool {
        version.is_modern() && self.style == Style::Streamable
    }

    /// Records the end of the handshake. Returns whether that is news.
    pub(super) fn agree_on(&self, version: ProtocolVersion) -> bool {
        let mut headers = self.endpoint.0.headers.clone();
        self.write_headers(version, &mut headers);
        if self.is_stateless(version) {
            Mirror::blank().write(&mut headers);
        }
        headers.insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
        self.agreed.set((version, headers)).is_ok()
    }

    fn is_named(&self, version: ProtocolVersion) -> bool {
        self.style == Style::SideChannel || (!version.is_modern() && self.id.get().is_some())
    }

    fn write_headers(&self, version: ProtocolVersion, headers: &mut HeaderMap) {
        headers.insert(&VERSION, HeaderValue::from_static(version.as_str()));
        if let Some(id) = self.id.get().filter(|_| !version.is_modern()) {
            headers.insert(&SESSION_ID, id.clone());
        }
    }

    /// Posts a request. A failure status that carries the request's own response gives that response.
    pub(super) async fn post(
        &self,
        call: &Call,
        delivered: &AtomicBool,
    ) -> Result<Result<Box<Reply>, Response>, TransportError> {
        let mirror = if self.is_stateless(call.version) { Mirror::of_call(call)? } else { Mirror::default() };
        // No revision is agreed yet, and a server may refuse a header that names one which it does not know.
        let opens = call.request.method() == method::INITIALIZE;
        let in_session = self.is_named(call.version) && (!opens || self.style == Style::SideChannel);
        let agreed = self.agreed.get().filter(|(version, _)| *version == call.version && call.name.is_some());
        // A provider's headers come after the usual ones, and must not replace the protocol's.
        let agreed = agreed.filter(|_| self.endpoint.0.provider.is_none());
        let usual_headers = agreed.map_or(&self.endpoint.0.headers, |(_, headers)| headers);
        let headers = |headers: &mut HeaderMap| {
            if agreed.is_some() {
                headers.insert(CONTENT_LENGTH, call.request.frame().len().into());
            } else if !opens {
                self.write_headers(call.version, headers);
            }
            mirror.write(headers);
        };
        let (target, body) = (&self.target, call.request.frame());
        let outgoing = Outgoing {
            method: Method::POST,
            target,
            usual_headers,
            headers: &headers,
            body,
            unattended: false,
            delivered,
        };
        let reply = self.endpoint.send(&outgoing).await?;
        if !reply.status.is_success() {
            return Box::pin(self.judge(reply, Some(call.request.id()), in_session)).await.map(Err);
        }
        if opens && let Some(id) = reply.headers.get(&SESSION_ID).filter(|id| !id.is_empty()) {
            // A copy, since the original would keep the whole read buffer alive.
            let _ = HeaderValue::from_bytes(id.as_bytes()).map(|id| self.id.set(id));
        }
        Ok(Ok(reply))
    }

    async fn judge(
        &self,
        reply: Box<Reply>,
        id: Option<&RequestId>,
        in_session: bool,
    ) -> Result<Response, TransportError> {
        let verdict = Refusal::read(&self.endpoint, reply).await.judge(id, in_session);
        if id.is_some() && verdict.as_ref().is_err_and(|error| error.kind() == TransportErrorKind::SessionExpired) {
            self.is_gone.store(true, Relaxed);
        }
        verdict
    }

    /// Posts a notification or a response.
    pub(super) async fn send(&self, message: &Message, version: ProtocolVersion) -> Result<(), TransportError> {
        match self.ended.get() {
            Some(reason) => Err(TransportError::closed(reason).not_run()),
            None => self.tell(Some(message), version, false).await,
        }
    }

    /// Posts `message`, or with none deletes the session. Any 2xx will do.
    pub(super) async fn tell(
        &self,
        message: Option<&Message>,
        version: ProtocolVersion,
        unattended: bool,
    ) -> Result<(), TransportError> {
        let mirror = Mirror::of_method(message.and_then(Message::method).filter(|_| self.is_stateless(version)));
        let headers = |headers: &mut HeaderMap| {
            self.write_headers(version, headers);
            mirror.write(headers);
        };
        let (method, body) =
            message.map_or((Method::DELETE, Bytes::new()), |message| (Method::POST, message.frame().clone()));
        let (target, usual_headers, delivered) = (&self.target, &self.endpoint.0.headers, &AtomicBool::new(false));
        let reply = self
            .endpoint
            .send(&Outgoing { method, target, usual_headers, headers: &headers, body: &body, unattended, delivered })
            .await?;
        if !reply.status.is_success() {
            return self.judge(reply, None, self.is_named(version)).await.map(drop);
        }
        reply.body.discard();
        Ok(())
    }

    /// Opens a stream with a GET: the session's own, or the rest of the one that left off at a bookmark.
    pub(super) async fn get(
        &self,
        version: ProtocolVersion,
        from: &Bookmark,
        unattended: bool,
    ) -> Result<EventReader, TransportError> {
        let opened =
            EventReader::get(&self.endpoint, &|headers| self.write_headers(version, headers), unattended, from).await?;
        opened.map_err(|refusal| refusal.into_error(self.is_named(version)))
    }

    /// Runs `errand` in the background, for a bounded time.
    pub(super) fn spawn(&self, errand: impl Future<Output = ()> + Send + 'static) {
        self.errands.spawn_on(async { timeout(ERRAND_TIME, errand).await }, &self.runtime);
    }

    /// Fails every pending and later request. The first reason stands.
    pub(super) fn end(&self, reason: TransportError) {
        self.router.close(self.ended.get_or_init(|| reason).clone());
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.get().is_some()
    }

    /// Ends the session on our side at once. The future, if it is awaited, lets cancellations out and tells the server.
    pub(super) fn close(self: &Arc<Self>) -> impl Future<Output = ()> + Send + use<> {
        self.end(TransportError::closed("the connection was closed"));
        self.errands.close();
        let session = self.clone();
        async move {
            let _ = timeout(GRACE, session.errands.wait()).await;
            if session.needs_delete() && !session.is_gone.swap(true, Relaxed) {
                let version = session.agreed.get().map_or(ProtocolVersion::LATEST_LEGACY, |(version, _)| *version);
                // Servers may refuse, and they expire sessions by themselves.
                if let Ok(Err(error)) = timeout(GRACE, session.tell(None, version, true)).await {
                    tracing::debug!(%error, "the session was not deleted");
                }
            }
        }
    }

    /// Closes without waiting.
    pub(super) fn abandon(self: &Arc<Self>) {
        let closing = self.close();
        if self.needs_delete() {
            self.runtime.spawn(closing);
        }
    }

    fn needs_delete(&self) -> bool {
        self.id.get().is_some() && !self.is_gone.load(Relaxed)
    }

    pub(super) fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        diagnostics.noise = self.router.noise();
        diagnostics
    }
}

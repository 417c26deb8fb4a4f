//! One connection to a server.

use super::outbound::{Stamp, modern_meta};
use super::{Context, Outbound, cache::Cache};
use crate::operation::{Options, RareOptions};
use crate::{Listing, Result, ServerInfo, ToolSpec};
use foldhash::HashMap;
use futures::{FutureExt, TryStreamExt};
use mcp_protocol::jsonrpc::{Message, Notification, RequestId};
use mcp_protocol::model::{Capability, Outcome, ServerCapabilities, SubscriptionFilter};
use mcp_protocol::transport::{Call, Exchange, Transport, TransportError, TransportErrorKind};
use mcp_protocol::{Lock, Object, ProtocolVersion};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};

/// One process or HTTP session. Dropping it ends its tasks, which hold it only weakly, and then the transport.
pub(crate) struct Session {
    tasks: Lock<JoinSet<()>>,
    pub(crate) transport: Box<dyn Transport>,
    pub(crate) context: Arc<Context>,
    pub(crate) cache: Cache,
    /// The last listing of tools, however stale: calls need their schemas.
    pub(crate) tools: Lock<Option<Listing<ToolSpec>>>,
    /// It answered a caller, so if it ends soon after, that is no crash loop.
    pub(crate) was_useful: AtomicBool,
    /// Woken when notifications may have been lost.
    pub(crate) missed: Notify,
    /// The server's questions that are being answered.
    pub(super) answering: Lock<HashMap<RequestId, AbortHandle>>,
    pub(super) transport_name: &'static str,
    pub(super) info: OnceLock<Arc<ServerInfo>>,
    modern_meta: String,
    next_id: AtomicI64,
    end: OnceLock<TransportError>,
    ended: Notify,
}

impl Session {
    pub(super) fn new(context: Arc<Context>, transport: Box<dyn Transport>, transport_name: &'static str) -> Self {
        Self {
            tasks: Lock::default(),
            transport,
            cache: Cache::new(context.settings.max_cache_bytes),
            tools: Lock::default(),
            was_useful: AtomicBool::new(false),
            missed: Notify::new(),
            answering: Lock::default(),
            transport_name,
            info: OnceLock::new(),
            modern_meta: modern_meta(&context.host, &context.host.handlers),
            // Some servers take an id of 0 for none.
            next_id: AtomicI64::new(1),
            end: OnceLock::new(),
            ended: Notify::new(),
            context,
        }
    }

    /// The revision in use. During the handshake only legacy servers speak unasked.
    pub(crate) fn version(&self) -> ProtocolVersion {
        self.info.get().map_or(ProtocolVersion::LATEST_LEGACY, |info| info.revision)
    }

    /// What the server said about itself. Callers only ever get a session that has shaken hands.
    pub(crate) fn info(&self) -> Arc<ServerInfo> {
        self.info.get_or_init(|| Arc::new(ServerInfo::new(ProtocolVersion::LATEST_LEGACY, None))).clone()
    }

    /// Whether what the server said about itself passes `test`.
    pub(crate) fn offers(&self, test: impl FnOnce(&ServerCapabilities) -> bool) -> bool {
        self.info.get().is_some_and(|info| test(&info.capabilities))
    }

    /// The lists whose changes the server says it announces.
    pub(super) fn announced_lists(&self) -> SubscriptionFilter {
        let announces = |list: &Option<Capability>| list.as_ref()?.list_changed.filter(|announces| *announces);
        let mut filter = SubscriptionFilter::default();
        if let Some(offers) = self.info.get().map(|info| &info.capabilities) {
            filter.tools_list_changed = announces(&offers.tools);
            filter.prompts_list_changed = announces(&offers.prompts);
            filter.resources_list_changed = announces(&offers.resources);
        }
        filter
    }

    /// Sends `outbound` once, under a new id.
    pub(crate) fn request(&self, outbound: &Outbound, version: ProtocolVersion, options: &RareOptions) -> Exchange {
        let host = &self.context.host;
        let own_meta = options.handlers.as_ref().filter(|_| version.is_modern()).map(|own| modern_meta(host, own));
        let modern = version.is_modern().then(|| own_meta.as_deref().unwrap_or(&self.modern_meta));
        let log_level = modern.and_then(|_| {
            let own_level = options.on_log.as_ref().map(|(level, _)| level.clone());
            own_level.into_iter().chain(self.context.log_level.lock().clone()).min()
        });
        let id = self.next_id.fetch_add(1, Relaxed).into();
        match outbound.render(id, Stamp { version, modern, log_level }, options) {
            Ok(call) if self.context.logs_wire() => self.request_logged(call),
            Ok(call) => self.transport.request(call),
            Err(why) => Exchange::failed(TransportError::new(TransportErrorKind::Protocol, why).not_run()),
        }
    }

    #[cold]
    fn request_logged(&self, call: Call) -> Exchange {
        let context = self.context.clone();
        context.log_wire("->", call.request.frame());
        let log = move |message: &Message| context.log_wire("<-", message.frame());
        Exchange::new(self.transport.request(call).inspect_ok(log))
    }

    pub(super) async fn send(&self, message: Message) -> Result<(), TransportError> {
        self.context.log_wire("->", message.frame());
        self.transport.send(message, self.version()).await
    }

    /// Sends `outbound` once on this very connection, with no options, and waits for as long as it takes.
    pub(crate) async fn ask<T: Outcome>(&self, outbound: Outbound) -> Result<T> {
        let exchange = self.request(&outbound, self.version(), Options::default().get());
        Ok(exchange.response().await?.result()?)
    }

    pub(crate) async fn notify(&self, method: &'static str) -> Result<(), TransportError> {
        let notification = Notification::new(method, &None::<Object>).map_err(TransportError::closed)?;
        self.send(notification.into()).await
    }

    /// The request that tells a legacy server the log level. A modern one finds it in each request.
    pub(crate) fn log_level_request(&self) -> Option<Outbound> {
        let level = self.context.log_level.lock().clone()?;
        (!self.version().is_modern() && self.offers(|offers| offers.logging.is_some()))
            .then(|| Outbound::read(mcp_protocol::method::SET_LOG_LEVEL, Object::new().with("level", &level)))
    }

    /// Runs `task` for no longer than the session lives.
    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        let mut tasks = self.tasks.lock();
        while tasks.try_join_next().is_some() {}
        tasks.spawn(task.boxed())
    }

    /// Marks the connection as over if `error` says that it is, so that the supervisor opens another.
    pub(crate) fn note(&self, error: &TransportError) {
        if matches!(error.kind(), TransportErrorKind::Closed | TransportErrorKind::SessionExpired) {
            self.end(error.clone());
        }
    }

    /// The first reason stands.
    pub(super) fn end(&self, reason: TransportError) {
        let _ = self.end.set(reason);
        self.ended.notify_waiters();
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.end.get().is_some()
    }

    pub(crate) async fn ended(&self) -> &TransportError {
        loop {
            let woken = self.ended.notified();
            match self.end.get() {
                Some(reason) => return reason,
                None => woken.await,
            }
        }
    }

    /// What the server last wrote besides messages, which often says why it does not answer.
    pub(crate) fn add_clues(&self, error: crate::Error) -> crate::Error {
        let diagnostics = self.transport.diagnostics();
        let clues =
            [("its last words on stderr", diagnostics.last_words), ("its last stray output", diagnostics.noise)];
        clues.into_iter().fold(error, |error, (what, clue)| match clue {
            Some(clue) => error.and(format_args!("{what}: {clue}")),
            None => error,
        })
    }
}

//! A hub's client of one server, and the task that keeps its list of tools current.

use crate::concurrent;
use crate::event::Emitter;
use crate::{Client, ClientBuilder, Error, ErrorKind, EventKind, Listing, Result, Settings, ToolSpec};
use futures::future::select;
use mcp_protocol::Lock;
use mcp_protocol::model::{Resource, ResourceTemplate};
use mcp_protocol::wait::backoff;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;
use tokio::sync::{Notify, oneshot};
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout};

/// The time that a listing gets at least, however short calls are kept.
const LIST_TIMEOUT: Duration = Duration::from_secs(60);
/// Listings that begin this soon after the last are spaced out, in case each one makes the server announce a change.
const BURST: Duration = Duration::from_millis(100);

/// What a hub's connections tell it.
#[derive(Default)]
pub(super) struct Bulletin {
    pub(super) events: Emitter,
    /// Grows whenever the catalog has to be built again.
    pub(super) edition: AtomicU64,
    /// Woken when a server's tools or standing change.
    pub(super) news: Notify,
}

impl Bulletin {
    /// Waits until `check` gives something.
    pub(super) async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        loop {
            let news = self.news.notified();
            match check() {
                Some(found) => return found,
                None => news.await,
            }
        }
    }
}

/// What is known of a server's lists.
#[derive(Clone, Default)]
pub(super) struct Lists {
    /// The last complete listing.
    pub(super) tools: Option<Listing<ToolSpec>>,
    /// Why the latest attempt to connect or to list failed.
    pub(super) failure: Option<Error>,
    /// A listing is due or under way.
    pub(super) is_stale: bool,
    /// Its resources as last listed, which say who owns a URI even while the server is down.
    pub(super) resources: Option<(Listing<Resource>, Listing<ResourceTemplate>)>,
    pub(super) resources_are_stale: bool,
    /// `Connected` or `Restarted`, held back until the tools are in the catalog.
    arrival: Option<EventKind>,
    /// It has been [settled](Self::is_settled), if only for a while.
    pub(super) was_tried: bool,
    /// Nobody lists its tools any more.
    is_retired: bool,
    announcements: u64,
}

impl Lists {
    /// Whether it has tools or a failure, and so is not on its way to its first listing.
    pub(super) fn is_settled(&self) -> bool {
        self.tools.is_some() || self.failure.is_some()
    }
}

pub(super) struct Connection {
    pub(super) client: Client,
    shared: Arc<Shared>,
    follower: AbortHandle,
    /// Its receiver learns when the last call has let go of this connection.
    released: Lock<Option<oneshot::Sender<()>>>,
}

struct Shared {
    name: Arc<str>,
    bulletin: Arc<Bulletin>,
    lists: Lock<Lists>,
    relist: Notify,
    /// A connection that is on trial, or retired, tells the hub's listeners nothing.
    is_installed: AtomicBool,
}

impl Connection {
    pub(super) fn start(name: Arc<str>, client: ClientBuilder, settings: &Settings, bulletin: Arc<Bulletin>) -> Self {
        let shared = Arc::new(Shared {
            name,
            bulletin,
            lists: Lock::default(),
            relist: Notify::new(),
            is_installed: false.into(),
        });
        let observer = shared.clone();
        let client = client.observer(Box::new(move |event| observer.observe(event))).start();
        let list_timeout =
            settings.connect_timeout.unwrap_or(LIST_TIMEOUT).max(settings.call_timeout.unwrap_or_default());
        let follower = concurrent::spawn(shared.clone().follow(client.clone(), list_timeout)).abort_handle();
        Self { client, shared, follower, released: Lock::default() }
    }

    pub(super) fn lists(&self) -> std::sync::MutexGuard<'_, Lists> {
        self.shared.lists.lock()
    }

    pub(super) fn install(&self) {
        self.shared.is_installed.store(true, SeqCst);
    }

    /// Waits for the first attempt. A list that fails does not fail the server, unless it takes a sign-in.
    pub(super) async fn settled(&self) -> Result<()> {
        let failure = self
            .shared
            .bulletin
            .until(|| Some(self.lists()).filter(|it| it.is_settled()).map(|it| it.failure.clone()))
            .await;
        failure.filter(|failure| !self.client.is_up() || failure.kind() == ErrorKind::Unauthorized).map_or(Ok(()), Err)
    }

    /// Lists the tools again, and waits for that.
    pub(super) async fn refresh(&self) -> Result<()> {
        self.client.ready().await?;
        self.shared.observe(&EventKind::ToolsChanged);
        self.caught_up().await
    }

    /// Waits for any listing that is due.
    pub(super) async fn caught_up(&self) -> Result<()> {
        let failure =
            self.shared.bulletin.until(|| Some(self.lists()).filter(|it| !it.is_stale).map(|it| it.failure.clone()));
        failure.await.map_or(Ok(()), Err)
    }

    /// Closes the client once the calls that hold this connection have finished, or `grace` has passed.
    pub(super) async fn retire(self: Arc<Self>, grace: Duration) {
        self.shared.is_installed.store(false, SeqCst);
        self.follower.abort();
        self.lists().is_retired = true;
        self.shared.observe(&EventKind::Failed(
            Error::new(ErrorKind::Closed, "it was closed").with_server(self.shared.name.clone()),
        ));
        let (client, (released, unused)) = (self.client.clone(), oneshot::channel());
        *self.released.lock() = Some(released);
        drop(self);
        if !grace.is_zero() {
            let _ = timeout(grace, unused).await;
        }
        client.close().await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.follower.abort();
    }
}

impl Shared {
    fn observe(&self, event: &EventKind) {
        let mut lists = self.lists.lock();
        match event {
            _ if lists.is_retired && !matches!(event, EventKind::Failed(_)) => return,
            EventKind::Connected | EventKind::Restarted | EventKind::ToolsChanged => {
                if !matches!(event, EventKind::ToolsChanged) {
                    (lists.arrival, lists.failure, lists.resources_are_stale) = (Some(event.clone()), None, true);
                }
                lists.is_stale = true;
                lists.announcements += 1;
                return self.relist.notify_one();
            }
            EventKind::Failed(error) => {
                (lists.arrival, lists.failure, lists.is_stale) = (None, Some(error.clone()), false);
                lists.was_tried = true;
                self.bulletin.news.notify_waiters();
            }
            EventKind::ResourcesChanged => lists.resources_are_stale = true,
            _ => {}
        }
        self.emit(event.clone());
    }

    fn emit(&self, event: EventKind) {
        if self.is_installed.load(SeqCst) {
            self.bulletin.events.emit(&self.name, event);
        }
    }

    async fn follow(self: Arc<Self>, client: Client, list_timeout: Duration) {
        let (mut failures, mut burst, mut finished) = (0, 0_u32, Instant::now());
        loop {
            let retry =
                if failures == 0 { Duration::MAX } else { backoff(failures, Duration::from_secs(1), LIST_TIMEOUT) };
            select(pin!(self.relist.notified()), pin!(sleep(retry))).await;
            burst = if finished.elapsed() < BURST { burst + 1 } else { 0 };
            if let Some(excess) = burst.checked_sub(8) {
                sleep(backoff(excess, Duration::from_millis(10), Duration::from_secs(2))).await;
            }
            let announcements = self.lists.lock().announcements;
            let listed = client.list_tools().uncached().timeout(list_timeout).await;
            // Other failures would only repeat, and a server that comes back announces itself.
            let may_pass = |error: &Error| {
                !matches!(error.kind(), ErrorKind::Protocol | ErrorKind::Limit | ErrorKind::Unauthorized)
            };
            failures = if client.is_up() && listed.as_ref().is_err_and(may_pass) { failures + 1 } else { 0 };
            self.store(listed, announcements);
            finished = Instant::now();
        }
    }

    fn store(&self, listed: Result<Listing<ToolSpec>>, announcements: u64) {
        let mut lists = self.lists.lock();
        lists.is_stale &= lists.announcements != announcements;
        (lists.failure, lists.was_tried) = (listed.as_ref().err().cloned(), true);
        let has_changed = listed.as_ref().is_ok_and(|new| lists.tools.as_deref().unwrap_or_default() != &**new);
        match listed {
            Ok(tools) => lists.tools = Some(tools),
            Err(error) => tracing::warn!("{error}"),
        }
        if has_changed {
            self.bulletin.edition.fetch_add(1, SeqCst);
        }
        let events = lists.arrival.take().into_iter().chain(has_changed.then_some(EventKind::ToolsChanged));
        events.for_each(|event| self.emit(event));
        self.bulletin.news.notify_waiters();
    }
}

//! Everything that belongs to one token. Nothing here can be reached with another.

use crate::changes::Changes;
use crate::secret::{Digest, Seal, unguessable};
use crate::session::Session;
use crate::settings::Token;
use crate::waiting::Waiting;
use foldhash::HashMap;
use mcp_client::{Client, Host, Hub, State};
use mcp_protocol::Lock;
use mcp_protocol::model::LogLevel;
use std::{sync::Arc, time::Duration};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// How long a server has to take a new log level or new roots.
const NOTICE_WAIT: Duration = Duration::from_secs(2);

/// What all tokens share.
pub(crate) struct Common {
    pub(crate) hub: Hub,
    pub(crate) host: Host,
    /// The version that the gateway gives to servers. It is unique, so the gateway knows itself as a client.
    pub(crate) own_version: String,
    pub(crate) started: Instant,
    pub(crate) startup_wait: Duration,
    pub(crate) draining: CancellationToken,
    /// The calls of legacy clients that have disconnected, which run on.
    pub(crate) abandoned: TaskTracker,
    pub(crate) asked_for_logs: OnceCell<()>,
}

impl Common {
    /// Has legacy servers send every log message from now on. They keep one level for all clients, so each client's
    /// own level is applied here.
    pub(crate) async fn ask_for_logs(&self) {
        let ask = async |server: Client| drop(server.set_log_level(LogLevel::Debug).await);
        self.asked_for_logs.get_or_init(|| self.tell_legacy_servers(ask)).await;
    }

    pub(crate) async fn tell_legacy_servers<F: Future<Output = ()>>(&self, tell: impl Fn(Client) -> F) {
        let servers = self.hub.status().into_iter().filter(|server| {
            server.state == State::Ready && server.info.as_ref().is_some_and(|info| !info.revision.is_modern())
        });
        let told = futures::future::join_all(servers.filter_map(|server| self.hub.client(&server.name).ok()).map(tell));
        let _ = tokio::time::timeout(NOTICE_WAIT, told).await;
    }
}

pub(crate) struct Tenant {
    pub(crate) common: Arc<Common>,
    pub(crate) token: Token,
    pub(crate) digest: Digest,
    /// What the log calls it.
    pub(crate) name: String,
    /// As much of the hub as the token allows.
    pub(crate) hub: Hub,
    pub(crate) seal: Seal,
    pub(crate) waiting: Waiting,
    pub(crate) changes: Changes,
    /// Ends its streams, when the token is withdrawn or the gateway drains.
    pub(crate) closing: CancellationToken,
    sessions: Lock<HashMap<String, Arc<Session>>>,
}

impl Tenant {
    pub(crate) fn new(common: &Arc<Common>, token: Token, default_name: String) -> Arc<Self> {
        let hub = token.allow.as_ref().map_or_else(|| common.hub.clone(), |globs| common.hub.view(globs));
        Arc::new(Self {
            digest: Digest::of(token.token.expose().as_bytes()),
            name: token.name.clone().unwrap_or(default_name),
            seal: Seal::new(&token.token),
            waiting: Waiting::default(),
            changes: Changes::follow(hub.events()),
            closing: common.draining.child_token(),
            sessions: Lock::default(),
            common: common.clone(),
            token,
            hub,
        })
    }

    /// Waits for servers that are still starting, until `most` after the gateway's own start.
    pub(crate) async fn settle(&self, most: Duration) {
        let deadline = self.common.started + most.min(self.common.startup_wait);
        if Instant::now() < deadline {
            let _ = timeout_at(deadline, self.hub.settled()).await;
        }
    }

    /// A new session and its id. At the limit the longest idle one makes room, and if none is idle there is none.
    pub(crate) fn open_session(&self, most: usize) -> Option<(String, Arc<Session>)> {
        let sessions = &mut *self.sessions.lock();
        if sessions.len() >= most {
            let (_, id) = sessions.iter().filter_map(|(id, session)| Some((session.idle_since()?, id))).min()?;
            sessions.remove(&id.clone())?.end();
        }
        let (id, session) = (unguessable(), Session::new(self.changes.fresh()));
        sessions.insert(id.clone(), session.clone());
        Some((id, session))
    }

    pub(crate) fn session(&self, id: &str) -> Option<Arc<Session>> {
        self.sessions.lock().get(id).cloned()
    }

    /// Returns whether there was such a session.
    pub(crate) fn end_session(&self, id: &str) -> bool {
        self.sessions.lock().remove(id).map(|session| session.end()).is_some()
    }

    pub(crate) fn end_sessions(&self, is_over: impl Fn(&Session) -> bool) {
        self.sessions.lock().extract_if(|_, session| is_over(session)).for_each(|(_, session)| session.end());
    }

    /// Ends all that the token left open.
    pub(crate) fn close(&self) {
        self.closing.cancel();
        self.end_sessions(|_| true);
        self.waiting.cancel_all();
    }
}

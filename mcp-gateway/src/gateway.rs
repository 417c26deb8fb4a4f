//! The gateway itself, and its life.

use crate::access::Access;
use crate::http::Listener;
use crate::lines;
use crate::questions::{Abilities, Question};
use crate::reload;
use crate::secret::Secret;
use crate::session::Session;
use crate::settings::{Settings, Token, seconds};
use crate::source::Source;
use crate::tenant::{Common, Tenant};
use chacha20poly1305::aead::Generate;
use mcp_client::{Error, ErrorKind, Host, Hub, HubBuilder, Result};
use std::sync::{Arc, OnceLock};
use std::{fmt, io, net::SocketAddr};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// A [`Hub`], served as one MCP server to one client on a pipe or to many on HTTP.
pub struct Gateway {
    access: Arc<Access>,
    /// The client on a pipe. With only one, every question is for it.
    only_client: Arc<OnceLock<Arc<Session>>>,
    /// Ends the gateway's tasks when it is dropped.
    _alive: tokio_util::sync::DropGuard,
}

impl Gateway {
    /// Starts the servers, without waiting for them. They see `host`, whose handlers the gateway replaces with its
    /// clients, and whose version it replaces with its own.
    pub fn start(hub: HubBuilder, host: Host, settings: Settings) -> Result<Self> {
        settings.check()?;
        let only_client = Arc::<OnceLock<Arc<Session>>>::default();
        let client = Arc::downgrade(&only_client);
        // A legacy server learns the capabilities once, before any client has come, so it is told of them all.
        let handlers = Abilities::ALL.handlers(move |question: Question| {
            let session = client.upgrade().and_then(|client| client.get().cloned());
            async move {
                match session.and_then(|session| Some((session.outbox()?, session))) {
                    Some((outbox, session)) => session.ask(question, outbox).await,
                    None => question.decline(),
                }
            }
        });
        let own_version = format!("{}+{:08x}", env!("CARGO_PKG_VERSION"), u32::generate());
        let (host, draining) = (host.version(&own_version).handlers(handlers), CancellationToken::new());
        let common = Common {
            hub: hub.host(host.clone()).start(),
            host,
            own_version,
            started: Instant::now(),
            startup_wait: seconds(settings.startup_wait_seconds),
            draining: draining.clone(),
            abandoned: Default::default(),
            asked_for_logs: Default::default(),
        };
        Ok(Self { access: Access::new(common, settings), only_client, _alive: draining.drop_guard() })
    }

    /// The hub behind it.
    pub fn hub(&self) -> &Hub {
        &self.access.common.hub
    }

    /// Applies each later change to the files of `source`, which the hub's config was loaded from.
    pub fn follow(&self, source: Source) {
        let draining = self.access.common.draining.clone();
        if let Some(following) = reload::follow(source, self.access.clone()) {
            tokio::spawn(draining.run_until_cancelled_owned(following));
        }
    }

    /// Serves one client, a message to a line, with no token. When its input ends or `stop` completes, requests under
    /// way finish, and the servers are closed.
    pub async fn serve_lines(
        self,
        read: impl AsyncRead + Unpin,
        write: impl AsyncWrite + Unpin,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        let tenant = Tenant::new(&self.access.common, Token::default(), "client".into());
        let session = self.only_client.get_or_init(|| Session::new(tenant.changes.fresh())).clone();
        let drain = seconds(self.access.roster().settings.drain_seconds);
        let outcome = lines::serve((tenant.clone(), session), (read, write), stop, drain).await;
        tenant.close();
        self.hub().close().await;
        outcome
    }

    /// Listens for HTTP clients. If no token is configured, the listener [makes one](Listener::generated_token).
    pub async fn listen(self, address: SocketAddr) -> Result<Listener> {
        let token = Secret::generate();
        let generated = self.access.fall_back_on(token.clone()).then_some(token);
        Listener::bind(address, self.access, generated, self._alive).await
    }

    /// Listens for HTTP clients, and serves any program on this machine. `address` must be a loopback one, and no
    /// token may be configured.
    pub async fn listen_without_authentication(self, address: SocketAddr) -> Result<Listener> {
        let refuse = |why: String| Err(Error::new(ErrorKind::Config, format!("cannot turn authentication off: {why}")));
        if !address.ip().is_loopback() {
            return refuse(format!("{} is not a loopback address", address.ip()));
        }
        if !self.access.fall_back_on(Secret::default()) {
            return refuse("the config has tokens, whose limits would not hold".into());
        }
        Listener::bind(address, self.access, None, self._alive).await
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").field("hub", self.hub()).finish_non_exhaustive()
    }
}

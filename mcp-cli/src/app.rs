//! What commands share: the sources, the `Host`, and the one `Hub`, which `main` closes.

use crate::exit::{Exit, Failure, Result};
use crate::{folders, input::Deadline, platform::Signals, prefixes, sources::Sources, terminal};
use mcp_client::{Config, Error, ErrorKind, Exposed, Host, Hub, HubBuilder, Merged, State, Status};
use mcp_client::{oauth::FileStore, quota::FileQuotas};
use std::cell::OnceCell;
use tokio::sync::Mutex;

pub(crate) struct App {
    pub(crate) sources: Sources,
    hub: OnceCell<Hub>,
    signals: Mutex<Signals>,
}

impl App {
    pub(crate) fn new(sources: Sources) -> Result<Self> {
        Ok(Self { sources, hub: OnceCell::new(), signals: Signals::listen()?.into() })
    }

    /// `weft` as servers see it. It answers no questions.
    pub(crate) fn host(&self) -> Result<Host> {
        let host = Host::new("weft", env!("CARGO_PKG_VERSION")).login_advice(self.sources.login_advice());
        Ok(host.token_store(FileStore::new(folders::state()?.join("tokens"))))
    }

    /// The host for a command that a person waits for, who can answer forms if there is a terminal.
    pub(crate) fn attended_host(&self) -> Result<Host> {
        Ok(self.host()?.handlers(terminal::form::handlers()))
    }

    /// A hub's settings, for [`start`](Self::start).
    pub(crate) fn builder(&self, config: Config, host: Host) -> Result<HubBuilder> {
        let quotas = FileQuotas::new(folders::state()?.join("quotas"));
        Ok(Hub::builder(config).host(host).quota_store(quotas).check_arguments(true))
    }

    /// Starts the servers without waiting for them. They are stopped before the process exits.
    pub(crate) fn start(&self, builder: HubBuilder) -> &Hub {
        self.hub.get_or_init(|| builder.start())
    }

    /// The hub for one request, of the servers that `choose` leaves.
    pub(crate) async fn hub(&self, choose: impl FnOnce(&mut Config) -> Result<()>) -> Result<&Hub> {
        let choose = |config: &mut Config| {
            config.servers.iter_mut().for_each(|(_, server)| server.settings.follow_changes = false);
            choose(config)
        };
        self.running_or_new(choose, self.attended_host()?).await
    }

    /// A hub of all servers, which follows their changes.
    pub(crate) async fn lasting_hub(&self, host: Host) -> Result<&Hub> {
        self.running_or_new(|_| Ok(()), host).await
    }

    /// Inside the shell, a hub is running already.
    async fn running_or_new(&self, choose: impl FnOnce(&mut Config) -> Result<()>, host: Host) -> Result<&Hub> {
        if let Some(hub) = self.hub.get() {
            return Ok(hub);
        }
        let mut config = self.sources.load().await?;
        choose(&mut config)?;
        Ok(self.start(self.builder(config, host)?))
    }

    /// The hub of the servers that could have the tool or prompt `name`. It waits for all of them, so that which
    /// one answers to a name never depends on which starts first.
    pub(crate) async fn hub_for(&self, name: &str, deadline: Deadline) -> Result<&Hub> {
        if let Some(hub) = self.hub.get() {
            return Ok(hub);
        }
        let hub = self.hub(|config| prefixes::narrow(config, name)).await?;
        deadline.for_start(hub, while_starting(hub, hub.settled())).await?;
        hub.status().iter().for_each(warn_about);
        Ok(hub)
    }

    /// The hub of one server or of all, once it is [`ready`].
    pub(crate) async fn ready_hub(&self, only: Option<&str>) -> Result<&Hub> {
        // The others stay, switched off, so that the error for a mistyped name can suggest them.
        let choose = |config: &mut Config| {
            config.servers.iter_mut().for_each(|(name, server)| server.enabled &= only.is_none_or(|it| it == name));
            Ok(())
        };
        let hub = self.hub(choose).await?;
        only.map(|name| hub.client(name)).transpose()?;
        ready(hub).await.map(|()| hub)
    }

    /// Waits for Ctrl-C or another signal that asks the process to stop.
    pub(crate) async fn signal(&self) -> Exit {
        Exit::Signal(self.signals.lock().await.next().await)
    }

    /// Drops `work` at the first such signal, which cancels its requests.
    pub(crate) async fn until_signal<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            exit = self.signal() => Err(Failure::quiet(exit)),
            outcome = work => outcome,
        }
    }

    pub(crate) async fn close(&self) {
        if let Some(hub) = self.hub.get() {
            terminal::spin(|| "Stopping servers".into(), hub.close()).await;
        }
    }
}

/// Awaits `work` beside a spinner that names the servers that are still starting.
pub(crate) async fn while_starting<T>(hub: &Hub, work: impl IntoFuture<Output = T>) -> T {
    let label = || {
        let starting =
            hub.status().into_iter().filter(|server| matches!(server.state, State::Starting | State::Restarting));
        match starting.map(|server| server.name).collect::<Vec<_>>() {
            names if names.is_empty() => "Waiting".into(),
            names => format!("Starting {}", names.join(", ")),
        }
    };
    terminal::spin(label, work.into_future()).await
}

/// Waits for the servers, and warns of those that are down. Fails if a required one is, or all are.
pub(crate) async fn ready(hub: &Hub) -> Result<()> {
    while_starting(hub, hub.settled()).await?;
    let servers = hub.status();
    let mut failures: Vec<_> = servers.iter().filter_map(failure).collect();
    let fatal = if servers.iter().any(|server| server.state == State::Ready) { None } else { failures.pop() };
    servers.iter().for_each(warn_about);
    failures.iter().for_each(terminal::warn);
    fatal.map_or(Ok(()), |error| Err(error.into()))
}

/// Why a server that should be up is not.
pub(crate) fn failure(server: &Status) -> Option<Error> {
    let unknown = || Error::new(ErrorKind::Unreachable, server.state).with_server(server.name.clone());
    (!matches!(server.state, State::Ready | State::Disabled)).then(|| server.last_error.clone().unwrap_or_else(unknown))
}

pub(crate) fn warn_about(server: &Status) {
    server.warnings.iter().for_each(|warning| terminal::warn(format_args!("server {:?}: {warning}", server.name)));
}

/// The items of one server or of all. It warns of a server that could not list its own, and fails if that leaves none.
pub(crate) fn listed<T>(hub: &Hub, merged: Merged<T>, only: Option<&str>) -> Result<Vec<Exposed<T>>> {
    let Merged { mut items, mut errors, .. } = merged;
    // `ready` has reported the servers that are down.
    let up: Vec<_> = hub.status().into_iter().filter(|server| server.state == State::Ready).collect();
    let is_wanted = |server: &str| only.is_none_or(|only| only == server);
    items.retain(|item| is_wanted(&item.server));
    errors.retain(|error| error.server().is_none_or(|name| is_wanted(name) && up.iter().any(|it| *it.name == *name)));
    let fatal = if items.is_empty() { errors.pop() } else { None };
    errors.iter().for_each(terminal::warn);
    fatal.map_or(Ok(items), |error| Err(error.into()))
}

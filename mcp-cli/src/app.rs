//! What commands share: the sources, the `Host`, and the one `Hub`, which `main` closes.

use crate::exit::{Exit, Failure, Result};
use crate::platform::{INTERRUPT, Signals};
use crate::servers::{ready, warn_about, while_starting};
use crate::{folders, form, input::Deadline, prefixes, sources::Sources, terminal};
use mcp_client::{Config, Exposed, Host, Hub, HubBuilder, ToolSpec};
use mcp_client::{oauth::FileTokens, quota::FileQuotas};
use std::cell::OnceCell;
use tokio::sync::{Mutex, mpsc};

pub(crate) struct App {
    pub(crate) sources: Sources,
    hub: OnceCell<Hub>,
    signals: Mutex<mpsc::UnboundedReceiver<u8>>,
}

impl App {
    pub(crate) fn new(sources: Sources) -> Result<Self> {
        let (mut signals, (sender, receiver)) = (Signals::listen()?, mpsc::unbounded_channel());
        // A command is polled for each message, and one channel costs less to poll than every signal.
        tokio::spawn(async move { while sender.send(signals.next().await).is_ok() {} });
        Ok(Self { sources, hub: OnceCell::new(), signals: receiver.into() })
    }

    /// `weft` as servers see it. It answers no questions.
    pub(crate) fn host(&self) -> Result<Host> {
        let host = Host::new("weft", env!("CARGO_PKG_VERSION")).login_advice(self.sources.login_advice());
        Ok(host.token_store(FileTokens::new(folders::state()?.join("tokens"))))
    }

    /// The host for a command that a person waits for, who can answer forms if there is a terminal.
    pub(crate) fn attended_host(&self) -> Result<Host> {
        Ok(self.host()?.handlers(form::handlers()))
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

    /// The tool `name`, and its hub.
    pub(crate) async fn tool(&self, name: &str, deadline: Deadline) -> Result<(&Hub, Exposed<ToolSpec>)> {
        let hub = self.hub_for(name, deadline).await?;
        Ok((hub, deadline.for_start(hub, while_starting(hub, hub.tool(name))).await?))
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
        let Some(number) = self.signals.lock().await.recv().await else { return std::future::pending().await };
        if number == INTERRUPT {
            terminal::screen::interrupted();
        }
        Exit::Signal(number)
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

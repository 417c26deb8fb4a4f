//! Sets a client up.

use super::Client;
use crate::link::{Context, Dialer, Link, Observer};
use crate::{Host, Result, Secrets, Settings};
use mcp_protocol::{Lock, transport::Connect};
use std::{fmt, sync::Arc};

/// The options of a [`Client`], from [`Client::builder`].
#[must_use]
pub struct ClientBuilder {
    name: Arc<str>,
    connectors: Vec<Arc<dyn Connect>>,
    settings: Settings,
    host: Host,
    secrets: Secrets,
    observer: Option<Observer>,
}

impl Client {
    /// Begins to set up a client. `name` is what errors and events call the server.
    pub fn builder(name: impl Into<Arc<str>>, transport: impl Connect) -> ClientBuilder {
        let (settings, host, secrets) = Default::default();
        ClientBuilder {
            name: name.into(),
            connectors: vec![Arc::new(transport)],
            settings,
            host,
            secrets,
            observer: None,
        }
    }
}

impl ClientBuilder {
    /// A legacy transport to try if the first finds no MCP endpoint, as HTTP falls back to SSE.
    pub fn fallback(mut self, transport: impl Connect) -> Self {
        self.connectors.truncate(1);
        self.connectors.push(Arc::new(transport));
        self
    }

    /// Replaces the default timeouts, limits and policies.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Says what the application is, and how it answers the server's questions.
    pub fn host(self, host: Host) -> Self {
        Self { host, ..self }
    }

    /// Values to mask in errors, events and logs.
    pub fn secrets(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    pub(crate) fn observer(self, observer: Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Connects, or fails and leaves nothing running.
    pub async fn connect(self) -> Result<Client> {
        let client = self.start();
        if let Err(error) = client.ready().await {
            client.close().await;
            return Err(error);
        }
        Ok(client)
    }

    /// Connects in the background, and keeps trying. Requests wait for the first attempt. Needs a Tokio runtime.
    pub fn start(self) -> Client {
        let Self { name, connectors, settings, host, secrets, observer } = self;
        let (log_level, events, pauses) = (Lock::new(host.log_level.clone()), Default::default(), Default::default());
        let context = Arc::new(Context { name, settings, host, secrets, events, observer, log_level, pauses });
        Client { link: Arc::new(Link::start(Dialer::new(context, connectors.into()))) }
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder")
            .field("name", &self.name)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

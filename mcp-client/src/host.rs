//! The application, as servers see it.

use crate::Handlers;
use mcp_protocol::Object;
use mcp_protocol::model::{Implementation, LogLevel};
use std::{fmt, sync::Arc};

/// The application, as every server sees it: its name, its answers, and what it adds to requests.
///
/// ```
/// use mcp_client::{Host, protocol::Object};
///
/// # fn current_traceparent() -> String { String::new() }
/// let host = Host::new("my-agent", "1.0").meta(|| Object::new().with("traceparent", &current_traceparent()));
/// ```
#[derive(Clone)]
pub struct Host {
    pub(crate) identity: Arc<Implementation>,
    pub(crate) handlers: Handlers,
    pub(crate) log_level: Option<LogLevel>,
    pub(crate) meta: Option<Arc<dyn Fn() -> Object + Send + Sync>>,
    #[cfg(feature = "oauth")]
    pub(crate) oauth: crate::oauth::Application,
}

impl Host {
    /// An application with this name and version, which answers no questions.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        let identity = Arc::new(Implementation::new(name, version));
        Self {
            identity,
            handlers: Handlers::default(),
            log_level: None,
            meta: None,
            #[cfg(feature = "oauth")]
            oauth: Default::default(),
        }
    }

    /// Replaces the version that servers are told.
    #[must_use]
    pub fn version(mut self, version: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.identity).version = version.into();
        self
    }

    /// Answers servers' questions.
    #[must_use]
    pub fn handlers(self, handlers: Handlers) -> Self {
        Self { handlers, ..self }
    }

    /// Asks servers for log messages of this severity and above. They arrive as events.
    #[must_use]
    pub fn log_level(self, level: LogLevel) -> Self {
        Self { log_level: Some(level), ..self }
    }

    /// Adds members to the `_meta` of each request, such as W3C trace context. `provide` runs in the caller's task.
    #[must_use]
    pub fn meta(self, provide: impl Fn() -> Object + Send + Sync + 'static) -> Self {
        Self { meta: Some(Arc::new(provide)), ..self }
    }
}

#[cfg(feature = "oauth")]
impl Host {
    /// Keeps OAuth tokens here. By default they are in memory, shared with this host's clones.
    #[must_use]
    pub fn token_store(mut self, store: impl crate::oauth::TokenStore) -> Self {
        self.oauth.store = Arc::new(store);
        self
    }

    /// Lets a request wait for a person to sign in. Without this, a server that needs one fails at once.
    #[must_use]
    pub fn login(mut self, login: crate::oauth::Login) -> Self {
        self.oauth.login = Some(login);
        self
    }

    /// Words the end of the error for a server that needs a sign-in, given its name: what the user should do.
    #[must_use]
    pub fn login_advice(mut self, advise: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        self.oauth.advice = Arc::new(advise);
        self
    }
}

impl Default for Host {
    fn default() -> Self {
        Self::new("weft", env!("CARGO_PKG_VERSION"))
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("name", &self.identity.name)
            .field("handlers", &self.handlers)
            .finish_non_exhaustive()
    }
}

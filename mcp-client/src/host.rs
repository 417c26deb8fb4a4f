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
}

impl Host {
    /// An application with this name and version, which answers no questions.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        let identity = Arc::new(Implementation::new(name, version));
        Self { identity, handlers: Handlers::default(), log_level: None, meta: None }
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

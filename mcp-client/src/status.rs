//! Where a server stands.

use crate::Error;
use mcp_protocol::ProtocolVersion;
use mcp_protocol::model::{Implementation, ServerCapabilities};
use std::{fmt, sync::Arc, time::Duration};

/// Whether a server can take calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// It is being started for the first time. Calls wait.
    Starting,
    /// It takes calls.
    Ready,
    /// It went away, and is being brought back. Calls wait.
    Restarting,
    /// It could not be started, or keeps crashing. It is tried again with growing pauses, and calls fail with the cause.
    Down,
    /// It refused the credentials, or wants a sign-in. It is tried again only for a call or a restart.
    NeedsLogin,
    /// It is switched off in its configuration.
    Disabled,
    /// It was closed for good.
    Closed,
}

impl State {
    /// The state in `snake_case`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Ready => "ready",
            Self::Restarting => "restarting",
            Self::Down => "down",
            Self::NeedsLogin => "needs_login",
            Self::Disabled => "disabled",
            Self::Closed => "closed",
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// What a server said about itself in the handshake.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ServerInfo {
    /// The revision in use.
    pub revision: ProtocolVersion,
    /// What it offers. A server that does not say is taken to offer tools.
    pub capabilities: ServerCapabilities,
    /// Its name and version.
    pub implementation: Option<Implementation>,
    /// How to use it, for the model.
    pub instructions: Option<String>,
}

impl ServerInfo {
    pub(crate) fn new(revision: ProtocolVersion, capabilities: Option<ServerCapabilities>) -> Self {
        let capabilities = capabilities.unwrap_or_else(|| {
            let mut only_tools = ServerCapabilities::default();
            only_tools.tools = Some(Default::default());
            only_tools
        });
        Self { revision, capabilities, implementation: None, instructions: None }
    }
}

/// One server at one moment.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Status {
    /// Its name.
    pub name: Arc<str>,
    /// Whether it can take calls.
    pub state: State,
    /// The transport in use, such as `"stdio"`, `"http"` or `"sse"`.
    pub transport: &'static str,
    /// What it last said about itself.
    pub info: Option<Arc<ServerInfo>>,
    /// How many tools it last listed. A hub counts those that pass its filters.
    pub tools: usize,
    /// How long its last successful start took.
    pub start_time: Option<Duration>,
    /// Its last failure, even if it has recovered since.
    pub last_error: Option<Error>,
    /// The last lines of its standard error, with secrets masked.
    pub stderr: Vec<String>,
    /// What does not stop it but deserves a look, such as a tool that was set aside.
    pub warnings: Vec<String>,
}

impl Status {
    pub(crate) fn new(name: Arc<str>, state: State, transport: &'static str) -> Self {
        let (stderr, warnings) = Default::default();
        Self { name, state, transport, info: None, tools: 0, start_time: None, last_error: None, stderr, warnings }
    }
}

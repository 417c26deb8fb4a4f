//! Where a server is, and how it is reached.

use futures::future::BoxFuture;
use mcp_protocol::transport::Connect;
use std::{path::PathBuf, sync::Arc};

/// Where a server is.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Address {
    /// A child process.
    Process(Process),
    /// A URL.
    Remote(Remote),
    /// Behind a transport of your own.
    Custom(Custom),
    /// Nowhere: its entry is wrong, for this reason. That fails this server and no other.
    Invalid(String),
}

/// A server that runs as a child process. Needs the `stdio` feature.
#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Process {
    /// The program. No shell is involved.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Variables to add to the minimal environment.
    pub env: Vec<(String, String)>,
    /// Its working folder.
    pub cwd: Option<PathBuf>,
    /// Whether it gets this process's whole environment.
    pub inherit_env: bool,
}

/// A server at a URL. Needs the `http` or `sse` feature.
#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Remote {
    /// Which transport it speaks.
    pub kind: RemoteKind,
    /// Its endpoint.
    pub url: String,
    /// Headers for every request to that origin.
    pub headers: Vec<(String, String)>,
    /// PEM certificates to trust, besides the system's.
    pub ca_file: Option<PathBuf>,
    /// A proxy, in place of what the environment names.
    pub proxy: Option<String>,
    /// Supplies more headers for each request.
    pub header_callback: Option<HeaderCallback>,
    /// Whether and how it gets OAuth tokens.
    #[cfg(feature = "oauth")]
    pub oauth: crate::oauth::OAuthMode,
}

/// A source of headers, from [`Server::headers_from`](crate::Server::headers_from). It equals only its clones.
#[derive(Clone)]
pub struct HeaderCallback(pub(super) Arc<dyn Fn() -> BoxFuture<'static, Headers> + Send + Sync>);

type Headers = Vec<(String, String)>;

impl PartialEq for HeaderCallback {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The transport of a [`Remote`] server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemoteKind {
    /// Streamable HTTP, falling back to legacy SSE.
    #[default]
    Auto,
    /// Streamable HTTP.
    Http,
    /// The HTTP+SSE transport of 2024-11-05.
    Sse,
}

/// A transport of your own, from [`Server::custom`](crate::Server::custom). It equals only its clones.
#[derive(Clone)]
pub struct Custom(pub(super) Arc<dyn Connect>);

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Address {
    /// Its environment or its headers.
    pub(super) fn pairs(&self) -> &[(String, String)] {
        match self {
            Self::Process(process) => &process.env,
            Self::Remote(remote) => &remote.headers,
            _ => &[],
        }
    }

    pub(super) fn invalidate(&mut self, reason: String) {
        if !matches!(self, Self::Invalid(_)) {
            *self = Self::Invalid(reason);
        }
    }
}

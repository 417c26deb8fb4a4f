//! One server's configuration.

use super::address::{Address, Custom, HeaderCallback, Process, Remote, RemoteKind};
use super::credentials;
use crate::{Secrets, Settings};
use futures::FutureExt;
use mcp_protocol::transport::Connect;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::{fmt, path::PathBuf, sync::Arc, time::Duration};

/// How to reach one server, and what to expose of it.
///
/// The common settings have methods, and every one is a field.
///
/// ```
/// let mut search = mcp_client::Server::url("https://search.example.com/mcp").include_tools(["query"]);
/// search.max_calls_per_day = Some(500);
/// search.settings.call_timeout = Some(std::time::Duration::from_secs(30));
/// ```
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Server {
    /// Where it is.
    pub address: Address,
    /// What its tools' names start with. `None` is the server's name, and `""` gives bare names.
    pub prefix: Option<String>,
    /// What stands between the prefix and a tool's own name: `__`.
    pub separator: String,
    /// Globs over its own tool names. If set, only matching tools can be listed or called.
    pub include_tools: Option<Vec<String>>,
    /// Globs over its own tool names. Matching tools cannot be listed or called, even if included.
    pub exclude_tools: Vec<String>,
    /// Whether it is started at all.
    pub enabled: bool,
    /// Whether the hub fails to connect without it. By default the hub goes on, and keeps trying it.
    pub required: bool,
    /// Its timeouts, limits and policies.
    pub settings: Settings,
    /// The most tool calls in any minute.
    pub max_calls_per_minute: Option<u32>,
    /// The most tool calls in any 24 hours.
    pub max_calls_per_day: Option<u32>,
    /// Treats some successful results as failures, and calls again.
    #[doc(alias = "soft_error_handling")]
    pub soft_errors: Option<SoftErrors>,
    /// Arguments for every tool, where the call and `tool_defaults` give none.
    #[doc(alias = "default_tool_args")]
    pub default_args: Map<String, Value>,
    /// Arguments by the tool's own name, where the call gives none.
    pub tool_defaults: BTreeMap<String, Map<String, Value>>,
    /// Values to mask, besides those of headers and environment variables.
    pub secrets: Secrets,
    /// What deserves a look in its entry.
    pub warnings: Vec<String>,
    pub(crate) written: Option<Arc<Written>>,
}

/// An address from a file.
#[derive(PartialEq)]
pub(crate) struct Written {
    /// As it was read, to tell whether the program has changed it since.
    pub(super) real: Address,
    /// With `${NAME}` in place of what came from variables. Never `Invalid`.
    pub(super) shown: Address,
}

/// For APIs that report a failure, such as a rate limit, inside a successful result. Such a call is made again.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SoftErrors {
    /// A non-empty string under one of these keys of the structured content is a failure.
    pub keys: Vec<String>,
    /// How often to call again before the result is marked as an error: once.
    pub max_retries: u32,
    /// The pause before the first retry, which then doubles: 5 s.
    pub initial_backoff: Duration,
    /// The longest pause: 60 s.
    pub max_backoff: Duration,
}

impl Default for SoftErrors {
    fn default() -> Self {
        let keys = ["Note", "Information", "Error Message"].map(String::from).into();
        Self { keys, max_retries: 1, initial_backoff: Duration::from_secs(5), max_backoff: Duration::from_secs(60) }
    }
}

impl Server {
    /// A server at `address`, with every default.
    pub fn new(address: Address) -> Self {
        Self {
            address,
            prefix: None,
            separator: "__".into(),
            include_tools: None,
            exclude_tools: Vec::new(),
            enabled: true,
            required: false,
            settings: Settings::default(),
            max_calls_per_minute: None,
            max_calls_per_day: None,
            soft_errors: None,
            default_args: Map::new(),
            tool_defaults: BTreeMap::new(),
            secrets: Secrets::default(),
            warnings: Vec::new(),
            written: None,
        }
    }

    /// A server that `command` starts.
    pub fn stdio(command: impl Into<String>) -> Self {
        Self::new(Address::Process(Process { command: command.into(), ..Process::default() }))
    }

    /// A server at `url`, over Streamable HTTP or, failing that, legacy SSE.
    pub fn url(url: impl Into<String>) -> Self {
        Self::remote(RemoteKind::Auto, url)
    }

    /// A server at `url`, over the transport `kind`.
    pub fn remote(kind: RemoteKind, url: impl Into<String>) -> Self {
        Self::new(Address::Remote(Remote { kind, url: url.into(), ..Remote::default() }))
    }

    /// A server behind a transport of your own.
    pub fn custom(transport: impl Connect) -> Self {
        Self::new(Address::Custom(Custom(Arc::new(transport))))
    }

    /// Adds an argument to the command.
    #[must_use]
    pub fn arg(self, arg: impl Into<String>) -> Self {
        self.args([arg])
    }

    /// Adds arguments to the command.
    #[must_use]
    pub fn args(self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.edit_process("args", |process| process.args.extend(args.into_iter().map(Into::into)))
    }

    /// Sets a variable in the command's environment.
    #[must_use]
    pub fn env(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.edit_process("env", |process| process.env.push((name.into(), value.into())))
    }

    /// Sets the command's working folder.
    #[must_use]
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        self.edit_process("cwd", |process| process.cwd = Some(folder.into()))
    }

    /// Adds a header to every request.
    #[must_use]
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.edit_remote("headers", |remote| remote.headers.push((name.into(), value.into())))
    }

    /// Asks `provide` for headers before each request. They replace configured ones of the same name.
    #[must_use]
    pub fn headers_from<F>(self, provide: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Vec<(String, String)>> + Send + 'static,
    {
        let callback = HeaderCallback(Arc::new(move || provide().boxed()));
        self.edit_remote("headers", |remote| remote.header_callback = Some(callback))
    }

    /// Sets [`prefix`](field@Self::prefix).
    #[must_use]
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self { prefix: Some(prefix.into()), ..self }
    }

    /// Sets [`include_tools`](field@Self::include_tools).
    #[must_use]
    pub fn include_tools(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { include_tools: Some(globs.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets [`exclude_tools`](field@Self::exclude_tools).
    #[must_use]
    pub fn exclude_tools(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { exclude_tools: globs.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets [`required`](field@Self::required).
    #[must_use]
    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// The configured transport: `"stdio"`, `"http"`, `"sse"`, `"auto"`, a custom one's name, or, for an
    /// [`Invalid`](Address::Invalid) address that no file gave, `"invalid"`.
    pub fn transport(&self) -> &'static str {
        match self.as_written().unwrap_or(&self.address) {
            Address::Process(_) => "stdio",
            Address::Remote(Remote { kind: RemoteKind::Auto, .. }) => "auto",
            Address::Remote(Remote { kind: RemoteKind::Http, .. }) => "http",
            Address::Remote(Remote { kind: RemoteKind::Sse, .. }) => "sse",
            Address::Custom(custom) => custom.0.name(),
            Address::Invalid(_) => "invalid",
        }
    }

    /// Everything to mask in what this server says: `secrets`, the values of its headers or environment, and the
    /// credentials in its URLs or arguments.
    pub fn all_secrets(&self) -> Secrets {
        let mut secrets = self.secrets.clone();
        credentials::add_address(&mut secrets, &self.address);
        #[cfg(feature = "oauth")]
        if let Address::Remote(remote) = &self.address {
            remote.oauth.settings().into_iter().flat_map(|oauth| oauth.secrets()).for_each(|value| secrets.add(value));
        }
        secrets
    }

    pub(super) fn as_written(&self) -> Option<&Address> {
        self.written.as_deref().filter(|written| written.real == self.address).map(|written| &written.shown)
    }

    pub(super) fn edit_remote(mut self, what: &str, edit: impl FnOnce(&mut Remote)) -> Self {
        match &mut self.address {
            Address::Remote(remote) => edit(remote),
            other => other.invalidate(format!("only a server with a URL takes {what}")),
        }
        self
    }

    fn edit_process(mut self, what: &str, edit: impl FnOnce(&mut Process)) -> Self {
        match &mut self.address {
            Address::Process(process) => edit(process),
            other => other.invalidate(format!("only a server with a command takes {what}")),
        }
        self
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("transport", &self.transport())
            .field("enabled", &self.enabled)
            .finish_non_exhaustive()
    }
}

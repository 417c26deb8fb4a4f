//! What to run, and in which environment.

use crate::{connection::Connection, lookup, platform};
use mcp_protocol::printable;
use mcp_protocol::transport::{Connect, Incoming, Limits, Transport, TransportError, async_trait};
use std::ffi::{OsStr, OsString};
use std::path::{self, PathBuf};
use std::{env, fmt, io, process};

/// What every system's programs need to be found, to read text and to reach the network.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "LANG",
    "LANGUAGE",
    "TZ",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_MESSAGES",
    "LC_MONETARY",
    "LC_NUMERIC",
    "LC_TIME",
];

/// A server that runs as a child process. Each [`connect`](Connect::connect) starts a new one, and needs a Tokio
/// runtime with I/O and time enabled.
///
/// Its `Debug` output leaves out arguments and the values of variables, since either may be a secret.
#[derive(Clone)]
pub struct Stdio {
    command: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: Option<PathBuf>,
    inherit_env: bool,
    limits: Limits,
}

impl Stdio {
    /// Runs `command`, which is a program's name or path and has no arguments in it.
    pub fn new(command: impl AsRef<OsStr>) -> Self {
        let command = command.as_ref().into();
        Self { command, args: Vec::new(), env: Vec::new(), cwd: None, inherit_env: false, limits: Limits::default() }
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets a variable. Setting `PATH` also changes where the command is looked up.
    #[must_use]
    pub fn env(mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((key.as_ref().into(), value.as_ref().into()));
        self
    }

    /// Sets the working folder. By default it is the host's.
    #[must_use]
    pub fn cwd(self, path: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(path.into()), ..self }
    }

    /// Passes on the host's whole environment, with any secrets in it, and not only the [usual few](crate#starting).
    #[must_use]
    pub fn inherit_env(self, inherit_env: bool) -> Self {
        Self { inherit_env, ..self }
    }

    /// Sets how much memory the server may make the transport use.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The child's variables. Of two with one name, the later counts.
    fn environment(&self) -> Vec<(OsString, OsString)> {
        let is_usual = |key: &OsStr| INHERITED.iter().chain(platform::INHERITED).any(|k| key.eq_ignore_ascii_case(k));
        env::vars_os().filter(|(key, _)| self.inherit_env || is_usual(key)).chain(self.env.iter().cloned()).collect()
    }

    fn folder(&self) -> Result<PathBuf, String> {
        // An empty path is what a config's unset field expands to.
        let Some(cwd) = self.cwd.as_ref().filter(|cwd| !cwd.as_os_str().is_empty()) else { return Ok(".".into()) };
        let problem = match cwd.metadata() {
            Ok(metadata) if metadata.is_dir() => return path::absolute(cwd).map_err(|error| error.to_string()),
            Ok(_) => "is not a folder".into(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => "does not exist".into(),
            Err(error) => format!("cannot be opened: {error}"),
        };
        Err(format!("the working folder (cwd) `{}` {problem}", cwd.display()))
    }

    fn start(&self) -> Result<(Connection, Incoming), String> {
        let (folder, environment) = (self.folder()?, self.environment());
        let path = environment.iter().rfind(|(key, _)| platform::is_path_variable(key));
        let path = path.map_or(platform::DEFAULT_PATH.as_ref(), |(_, value)| value.as_os_str());
        let program = lookup::find(&self.command, path, &folder, !self.args.is_empty())?;
        let mut command = process::Command::new(&program);
        command.args(&self.args).env_clear().envs(environment);
        if self.cwd.is_some() {
            command.current_dir(folder);
        }
        command.stdin(process::Stdio::piped()).stdout(process::Stdio::piped()).stderr(process::Stdio::piped());
        Connection::open(command, self.limits).map_err(|error| lookup::explain_refusal(&program, &error))
    }
}

#[async_trait]
impl Connect for Stdio {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (connection, incoming) = self.start().map_err(|why| TransportError::connect(printable(&why)))?;
        Ok((Box::new(connection), incoming))
    }

    fn name(&self) -> &'static str {
        "stdio"
    }
}

impl fmt::Debug for Stdio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stdio")
            .field("command", &self.command)
            .field("args", &format_args!("<{} hidden>", self.args.len()))
            .field("env", &self.env.iter().map(|(key, _)| key).collect::<Vec<_>>())
            .field("cwd", &self.cwd)
            .field("inherit_env", &self.inherit_env)
            .field("limits", &self.limits)
            .finish()
    }
}

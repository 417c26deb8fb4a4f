//! The `gateway` section of a config file.

use crate::secret::Secret;
use mcp_client::{Config, Error, ErrorKind, Result};
use serde::Deserialize;
use std::time::Duration;

/// Who may use the gateway, and its limits. An unknown key is an error, since a misspelt `allow` would allow all.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The tokens of HTTP clients.
    pub tokens: Vec<Token>,
    /// Turns the management API on.
    pub admin: Option<Admin>,
    /// The names that `Host` may have, besides `localhost` and the address that was connected to.
    pub allowed_hosts: Vec<String>,
    /// The web pages that may call the gateway, each like `https://app.example.com`.
    pub allowed_origins: Vec<String>,
    /// The size of a request's body: 16 MiB.
    pub max_body_bytes: usize,
    /// The legacy sessions of one token: 10,000.
    pub max_sessions: usize,
    /// How long an unused legacy session is kept: 30 minutes.
    pub session_idle_seconds: f64,
    /// For how long after the start a listing waits for servers that are still starting: 20 s.
    pub startup_wait_seconds: f64,
    /// How long requests have to finish when the gateway stops: 30 s.
    pub drain_seconds: f64,
}

/// A bearer token, and what exists for whoever presents it.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object like {"token": "..."}"#)]
#[non_exhaustive]
pub struct Token {
    /// The token.
    pub token: Secret,
    /// Globs over the exposed names of tools and prompts, and over `<prefix>__<uri>` for resources. `None` is all.
    #[serde(default, deserialize_with = "not_null")]
    pub allow: Option<Vec<String>>,
    /// What the log calls it. By default, its place in the list.
    pub name: Option<String>,
}

/// The management API.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object like {"token": "..."}"#)]
#[non_exhaustive]
pub struct Admin {
    /// Its bearer token.
    pub token: Secret,
    /// Whether a server that is added or updated through it may run a command.
    #[serde(default)]
    pub allow_commands: bool,
    /// Whether such a server's entry may read files or the gateway's environment.
    #[serde(default)]
    pub allow_files_and_env: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tokens: Vec::new(),
            admin: None,
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            max_body_bytes: 16 << 20,
            max_sessions: 10_000,
            session_idle_seconds: 1800.0,
            startup_wait_seconds: 20.0,
            drain_seconds: 30.0,
        }
    }
}

impl Token {
    /// A token that is allowed everything.
    pub fn new(token: impl Into<Secret>) -> Self {
        Self { token: token.into(), ..Self::default() }
    }

    /// Allows it only what matches `globs`.
    #[must_use]
    pub fn allow(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { allow: Some(globs.into_iter().map(Into::into).collect()), ..self }
    }
}

impl Admin {
    /// A management API that can add servers by URL, and no others.
    pub fn new(token: impl Into<Secret>) -> Self {
        Self { token: token.into(), ..Self::default() }
    }
}

impl Settings {
    /// Reads the `gateway` section of `config`. Without one, these are the defaults.
    pub fn from_config(config: &Config) -> Result<Self> {
        let Some(section) = config.section("gateway")? else { return Ok(Self::default()) };
        let settings: Self = serde_path_to_error::deserialize(section).map_err(|error| {
            // serde quotes a value of the wrong type, which may be a token.
            let why = error.inner().to_string();
            let expected = why.rsplit_once(", expected ").filter(|_| why.starts_with("invalid"));
            let why = expected.map_or(why.clone(), |(_, expected)| format!("expected {expected}"));
            Error::new(ErrorKind::Config, format!("gateway: {}: {why}", error.path()))
        })?;
        settings.check().map(|()| settings)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let wrong = |why: String| Err(Error::new(ErrorKind::Config, format!("gateway: {why}")));
        let clients = self.tokens.iter().enumerate().map(|(at, it)| (format!("tokens[{at}]"), &it.token));
        let mut seen = foldhash::HashMap::default();
        for (place, token) in clients.chain(self.admin.iter().map(|admin| ("admin".into(), &admin.token))) {
            if token.expose().is_empty() || !token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
                return wrong(format!("the token of {place} must be visible ASCII with no spaces, and not empty"));
            }
            if let Some(first) = seen.insert(token.expose(), place.clone()) {
                return wrong(format!("{first} and {place} have the same token"));
            }
        }
        let times = [self.session_idle_seconds, self.startup_wait_seconds, self.drain_seconds];
        if times.iter().any(|seconds| seconds.is_nan() || *seconds < 0.0) {
            return wrong("a number of seconds cannot be negative".into());
        }
        match self.allowed_origins.iter().find(|origin| !origin.contains("://")) {
            Some(origin) => wrong(format!("{origin:?} is no origin; write it like https://app.example.com")),
            None => Ok(()),
        }
    }
}

/// YAML's `allow:` with every item commented out is `null`, and must not allow everything.
fn not_null<'de, D: serde::Deserializer<'de>>(globs: D) -> Result<Option<Vec<String>>, D::Error> {
    Vec::deserialize(globs).map(Some)
}

/// A setting that has been checked. A year is as good as for ever, and overflows no clock.
pub(crate) fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.min(365.0 * 86_400.0))
}

//! What was read, with secrets hidden.

use crate::config::{Address, Config, Process, Remote, Server, credentials};
use crate::secrets::{HIDDEN, Secrets};
use crate::{Repeat, Revision};
use serde::Serialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::PathBuf, time::Duration};

/// A config with its secrets hidden. It serializes as `weft config show --json` prints it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Each server, in order.
    pub servers: Vec<ServerSummary>,
    /// What deserves a look in the file as a whole.
    pub warnings: Vec<String>,
}

/// The settings in effect for one server. What came from a variable shows as `${NAME}`, and any other secret as `***`.
///
/// The text is the file's own: pass it through [`printable`](mcp_protocol::printable) for a terminal.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ServerSummary {
    /// Its name.
    pub name: String,
    /// `stdio`, `http`, `sse` or `auto`, as from [`Server::transport`].
    pub transport: &'static str,
    /// Its program.
    pub command: Option<String>,
    /// The program's arguments.
    pub args: Vec<String>,
    /// Its endpoint.
    pub url: Option<String>,
    /// What its tools' names start with.
    pub prefix: String,
    /// Whether it is started at all.
    pub enabled: bool,
    /// Whether a hub fails to connect without it.
    pub required: bool,
    /// The only tools to expose, if any are named.
    pub include_tools: Option<Vec<String>>,
    /// The tools not to expose.
    pub exclude_tools: Vec<String>,
    /// The time to start and shake hands.
    pub connect_timeout_ms: u64,
    /// The hard deadline of a call. Without one, `idle_timeout_ms` and `total_timeout_ms` apply.
    pub call_timeout_ms: Option<u64>,
    /// Every other setting, by its key in a file, with `_ms` after a time. These serialize beside the fields above.
    #[serde(flatten)]
    pub settings: BTreeMap<&'static str, Value>,
    /// Why it cannot start. A disabled server has no error.
    pub error: Option<String>,
    /// What deserves a look in its entry.
    pub warnings: Vec<String>,
}

impl Config {
    /// Every server's settings, with secrets hidden.
    pub fn summary(&self) -> Summary {
        Summary {
            servers: self.servers.iter().map(|(name, server)| server.summary(name)).collect(),
            warnings: self.warnings.clone(),
        }
    }
}

impl Server {
    /// This server's settings, with secrets hidden.
    pub fn summary(&self, name: &str) -> ServerSummary {
        let address = self.address_to_show();
        let (process, remote) = match &address {
            Address::Process(process) => (Some(process), None),
            Address::Remote(remote) => (None, Some(remote)),
            _ => (None, None),
        };
        ServerSummary {
            name: name.into(),
            transport: self.transport(),
            command: process.map(|process| process.command.clone()),
            args: process.map(|process| process.args.clone()).unwrap_or_default(),
            url: remote.map(|remote| remote.url.clone()).filter(|url| !url.is_empty()),
            prefix: self.prefix.as_deref().unwrap_or(name).into(),
            enabled: self.enabled,
            required: self.required,
            include_tools: self.include_tools.clone(),
            exclude_tools: self.exclude_tools.clone(),
            connect_timeout_ms: millis(self.settings.time_to_connect(process.is_some())),
            call_timeout_ms: self.settings.call_timeout.map(millis),
            settings: self.other_settings(process, remote),
            error: if let (Address::Invalid(reason), true) = (&self.address, self.enabled) {
                Some(reason.clone())
            } else {
                None
            },
            warnings: self.warnings.clone(),
        }
    }

    fn address_to_show(&self) -> Address {
        // In an address as written, variables are hidden already, and masking their values would garble the rest.
        let (mut address, mut secrets) = match self.as_written() {
            Some(written) => (written.clone(), Secrets::default()),
            None => (self.address.clone(), self.secrets.clone()),
        };
        let repeated = self.address.pairs().iter().filter(|(name, _)| credentials::is_secret_name(name));
        repeated.for_each(|(_, value)| secrets.add(value));
        credentials::hide(&mut address, &mut |_| {});
        let mask = |text: &mut String| *text = secrets.mask(text).into_owned();
        let mask_path = |path: &mut PathBuf| *path = secrets.mask(&path.to_string_lossy()).into_owned().into();
        match &mut address {
            Address::Process(Process { command, args, cwd, .. }) => {
                args.iter_mut().chain([command]).for_each(mask);
                cwd.iter_mut().for_each(mask_path);
            }
            Address::Remote(Remote { url, proxy, ca_file, .. }) => {
                proxy.iter_mut().chain([url]).for_each(mask);
                ca_file.iter_mut().for_each(mask_path);
            }
            _ => {}
        }
        address
    }

    fn other_settings(&self, process: Option<&Process>, remote: Option<&Remote>) -> BTreeMap<&'static str, Value> {
        let settings = &self.settings;
        let revision = match settings.revision {
            Revision::Auto => "auto",
            Revision::Legacy => "legacy",
            Revision::Pinned(version) => version.as_str(),
        };
        let repeat = match settings.repeat {
            Repeat::Never => "never",
            Repeat::Idempotent => "idempotent",
            Repeat::Always => "always",
        };
        let soft_errors = self.soft_errors.as_ref().map(|soft| {
            let (initial, max) = (millis(soft.initial_backoff), millis(soft.max_backoff));
            json!({"keys": soft.keys, "max_retries": soft.max_retries, "initial_backoff_ms": initial, "max_backoff_ms": max})
        });
        let tool_defaults = self.tool_defaults.iter().map(|(tool, arguments)| (tool, names_only(arguments.keys())));
        BTreeMap::from([
            ("env", names_only(process.iter().flat_map(|process| &process.env).map(|(name, _)| name))),
            ("cwd", process.and_then(|process| Some(process.cwd.as_ref()?.to_string_lossy())).into()),
            ("inherit_env", process.is_some_and(|process| process.inherit_env).into()),
            ("headers", names_only(remote.iter().flat_map(|remote| &remote.headers).map(|(name, _)| name))),
            ("ca_file", remote.and_then(|remote| Some(remote.ca_file.as_ref()?.to_string_lossy())).into()),
            ("proxy", remote.and_then(|remote| remote.proxy.clone()).into()),
            #[cfg(feature = "oauth")]
            ("oauth", self.oauth_summary()),
            ("separator", self.separator.clone().into()),
            ("idle_timeout_ms", millis(settings.idle_timeout).into()),
            ("total_timeout_ms", millis(settings.total_timeout).into()),
            ("revision", revision.into()),
            ("repeat", repeat.into()),
            ("follow_changes", settings.follow_changes.into()),
            ("default_tool_args", names_only(self.default_args.keys())),
            ("tool_defaults", tool_defaults.collect()),
            ("soft_error_handling", soft_errors.into()),
            ("max_calls_per_minute", self.max_calls_per_minute.into()),
            ("max_calls_per_day", self.max_calls_per_day.into()),
            ("max_calls_in_flight", settings.max_calls_in_flight.into()),
            ("max_message_bytes", settings.limits.max_message_bytes.into()),
            ("max_queued_bytes", settings.limits.max_queued_bytes.into()),
            ("max_list_items", settings.max_list_items.into()),
            ("max_list_pages", settings.max_list_pages.into()),
            ("max_list_bytes", settings.max_list_bytes.into()),
            ("max_input_rounds", settings.max_input_rounds.into()),
            ("max_cache_bytes", settings.max_cache_bytes.into()),
        ])
    }
}

fn names_only<'a>(names: impl Iterator<Item = &'a String>) -> Value {
    names.map(|name| (name, HIDDEN)).collect()
}

fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

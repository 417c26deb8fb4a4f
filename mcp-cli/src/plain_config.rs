//! Reads a plain `mcpServers` file of JSON.

use crate::exit::{Failure, Result};
use mcp_client::protocol::Object;
use mcp_client::{Config, Server, config::RemoteKind};
use std::{path::PathBuf, time::Duration};

pub(crate) fn load(path: PathBuf) -> Result<Config> {
    let fail = |why: &dyn std::fmt::Display| Failure::usage(format_args!("{}: {why}", path.display()));
    let file: Object =
        serde_json::from_slice(&std::fs::read(&path).map_err(|why| fail(&why))?).map_err(|why| fail(&why))?;
    let mut config = Config::default();
    for (name, entry) in file.read::<Object>("mcpServers").unwrap_or_default() {
        let entry: Object = entry.to().map_err(|why| fail(&why))?;
        let text = |key| entry.read::<String>(key);
        let pairs = |key| {
            entry
                .read::<Object>(key)
                .unwrap_or_default()
                .into_iter()
                .filter_map(|(name, value)| Some((name, value.to::<String>().ok()?)))
        };
        let kind = match text("type").as_deref() {
            Some("http") => RemoteKind::Http,
            Some("sse") => RemoteKind::Sse,
            _ => RemoteKind::Auto,
        };
        let server = match text("url") {
            Some(url) => Server::remote(kind, url),
            None => Server::stdio(text("command").unwrap_or_default())
                .args(entry.read::<Vec<String>>("args").unwrap_or_default()),
        };
        let server = pairs("env").fold(server, |server, (name, value)| server.env(name, value));
        config = config.server(name, pairs("headers").fold(server, |server, (name, value)| server.header(name, value)));
    }
    Ok(config)
}

pub(crate) fn merge(config: Config, later: Config) -> Config {
    later.servers.into_iter().fold(config, |config, (name, server)| config.server(name, server))
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("not a number of seconds")
}

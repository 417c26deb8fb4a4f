//! What a name's prefix says about its server, before any has started.

use crate::exit::{Failure, Result};
use mcp_client::{Config, Server};
use percent_encoding::percent_decode_str;
use std::borrow::Cow;

/// What the names of a server's tools start with.
fn head((name, server): &(String, Server)) -> String {
    match server.prefix.as_ref().unwrap_or(name) {
        prefix if prefix.is_empty() => String::new(),
        prefix => format!("{prefix}{}", server.separator),
    }
}

/// The server and its own URI, of a `weft://SERVER/URI`.
pub(crate) fn split_uri(uri: &str) -> Option<(Cow<'_, str>, &str)> {
    let (server, own) = uri.strip_prefix("weft://")?.split_once('/')?;
    Some((percent_decode_str(server).decode_utf8_lossy(), own))
}

/// Keeps only the server that `uri` names, if it names one.
pub(crate) fn narrow_to_uri(config: &mut Config, uri: &str) {
    if let Some((server, _)) = split_uri(uri).filter(|(server, _)| config.servers.iter().any(|it| it.0 == *server)) {
        config.servers.retain(|(name, _)| *name == server);
    }
}

/// Whether two servers could claim one name.
pub(crate) fn may_clash(config: &Config) -> bool {
    let mut heads: Vec<_> = config.servers.iter().filter(|(_, server)| server.enabled).map(head).collect();
    heads.sort();
    heads.array_windows().any(|[first, second]| second.starts_with(first))
}

/// Keeps the servers whose prefix could match `name`. If there are none, it suggests a prefix and starts nothing.
pub(crate) fn narrow(config: &mut Config, name: &str) -> Result<()> {
    let heads: Vec<_> = config.servers.iter().map(head).collect();
    config.retain_for(name);
    if !config.servers.is_empty() {
        return Ok(());
    }
    let tail = name.split_once("__").or(name.split_once(['.', '/', ':'])).map_or(name, |(_, tail)| tail);
    let guess =
        |head: &String| format!("{head}{}", tail.strip_prefix(head.strip_suffix('_').unwrap_or(head)).unwrap_or(tail));
    let mut guesses: Vec<_> = heads.iter().map(guess).collect();
    guesses.sort_by_cached_key(|guess| strsim::osa_distance(guess, name));
    // A slip in one prefix needs no list of the others.
    let is_slip = |guess: &String| tail != name && strsim::osa_distance(guess, name) <= 2;
    if guesses.iter().any(is_slip) {
        guesses.retain(is_slip);
    }
    guesses.truncate(3);
    let hint = if guesses.is_empty() { String::new() } else { format!("; did you mean {}?", guesses.join(" or ")) };
    Err(Failure::usage(format_args!("no server's prefix matches {name:?}{hint}")))
}

//! Waits for a hub's servers, and reports on those that are not well.

use crate::{exit::Result, terminal};
use mcp_client::{Error, ErrorKind, Exposed, Hub, Merged, State, Status};
use std::sync::Arc;

/// The names of the servers that are on their way up.
pub(crate) fn starting(hub: &Hub) -> impl Iterator<Item = Arc<str>> {
    hub.status().into_iter().filter(|it| matches!(it.state, State::Starting | State::Restarting)).map(|it| it.name)
}

/// Awaits `work` beside a spinner that names the servers that are still starting.
pub(crate) async fn while_starting<T>(hub: &Hub, work: impl IntoFuture<Output = T>) -> T {
    let label = || match starting(hub).collect::<Vec<_>>() {
        names if names.is_empty() => "Waiting".into(),
        names => format!("Starting {}", names.join(", ")),
    };
    terminal::spin(label, work.into_future()).await
}

/// Waits for the servers, and warns of those that are down. Fails if a required one is, or all are.
pub(crate) async fn ready(hub: &Hub) -> Result<()> {
    while_starting(hub, hub.settled()).await?;
    let servers = hub.status();
    let mut failures: Vec<_> = servers.iter().filter_map(failure).collect();
    let fatal = if servers.iter().any(|server| server.state == State::Ready) { None } else { failures.pop() };
    servers.iter().for_each(warn_about);
    failures.iter().for_each(terminal::warn);
    fatal.map_or(Ok(()), |error| Err(error.into()))
}

/// Why a server that should be up is not.
pub(crate) fn failure(server: &Status) -> Option<Error> {
    let unknown = || Error::new(ErrorKind::Unreachable, server.state).with_server(server.name.clone());
    (!matches!(server.state, State::Ready | State::Disabled)).then(|| server.last_error.clone().unwrap_or_else(unknown))
}

pub(crate) fn warn_about(server: &Status) {
    terminal::warn_about(&server.name, &server.warnings);
}

/// The items of one server or of all. It warns of a server that could not list its own, and fails if that leaves none.
pub(crate) fn listed<T>(hub: &Hub, merged: Merged<T>, only: Option<&str>) -> Result<Vec<Exposed<T>>> {
    let Merged { mut items, mut errors, .. } = merged;
    // `ready` has reported the servers that are down.
    let up: Vec<_> = hub.status().into_iter().filter(|server| server.state == State::Ready).collect();
    let is_wanted = |server: &str| only.is_none_or(|only| only == server);
    items.retain(|item| is_wanted(&item.server));
    errors.retain(|error| error.server().is_none_or(|name| is_wanted(name) && up.iter().any(|it| *it.name == *name)));
    let fatal = if items.is_empty() { errors.pop() } else { None };
    errors.iter().for_each(terminal::warn);
    fatal.map_or(Ok(items), |error| Err(error.into()))
}

//! Changes to a running hub. A new connection proves itself before it replaces the old.

use super::{Hub, member::Member};
use crate::{Config, Error, ErrorKind, EventKind, Result, Server, State, concurrent};
use futures::future::join;
use std::sync::Arc;

/// What becomes of a server that does not come up.
#[derive(Clone, Copy, PartialEq)]
enum IfDown {
    /// Nothing changes.
    Refuse,
    /// Unless it is required or replaces one that works, it joins all the same, and is tried again.
    Keep,
}

impl Hub {
    /// Starts `server` and adds it. If it does not come up, nothing changes.
    pub async fn add(&self, name: &str, server: Server) -> Result<()> {
        self.check_whole()?;
        match self.shared.registry.member(name) {
            Some(_) => {
                let error = Error::new(ErrorKind::Config, "there is one of that name already");
                Err(error.with_hint("update it, or choose another name").with_server(name))
            }
            None => self.put(name, server, None, IfDown::Refuse).await,
        }
    }

    /// Replaces a server's configuration. If its address or settings change, a new connection takes over once it is
    /// up, and calls under way finish on the old one. If it does not come up, nothing changes.
    pub async fn update(&self, name: &str, server: Server) -> Result<()> {
        self.check_whole()?;
        self.put(name, server, Some(self.member(name)?), IfDown::Refuse).await
    }

    /// Switches a server on or off, as [`update`](Self::update) would.
    pub async fn set_enabled(&self, name: &str, enabled: bool) -> Result<()> {
        let server = Server { enabled, ..self.member(name)?.server.clone() };
        self.update(name, server).await
    }

    /// Takes a server out, and stops it once its calls have finished or the drain timeout has passed.
    pub async fn remove(&self, name: &str) -> Result<()> {
        self.check_whole()?;
        self.swap(Some(self.member(name)?), None).await
    }

    /// Stops a server and starts it again. Its calls under way fail, and its names stay.
    pub async fn restart(&self, name: &str) -> Result<()> {
        self.check_whole()?;
        let connection = self.member(name)?.connection()?.clone();
        connection.client.restart().await?;
        connection.refresh().await
    }

    /// Makes the hub match `config`, touching only the servers that differ, and returns the failures.
    ///
    /// A server that works is kept if its replacement does not come up. A new one that is not required joins even so,
    /// as it would at the start.
    #[must_use = "it says which servers failed"]
    pub async fn apply(&self, config: Config) -> Vec<Error> {
        if let Err(error) = self.check_whole() {
            return vec![error];
        }
        let mut old: foldhash::HashMap<_, _> =
            self.members().into_iter().map(|member| (member.name.clone(), member)).collect();
        let order: foldhash::HashMap<_, _> =
            config.servers.iter().enumerate().map(|(at, (name, _))| (name.clone(), at)).collect();
        let wanted: Vec<_> =
            config.servers.into_iter().map(|(name, server)| (old.remove(&*name), name, server)).collect();
        let removals = concurrent::all(old.into_values().map(|member| self.swap(Some(member), None)));
        let puts = concurrent::all(
            wanted.into_iter().map(async |(old, name, server)| self.put(&name, server, old, IfDown::Keep).await),
        );
        let (removals, puts) = join(removals, puts).await;
        let ordered =
            self.shared.registry.edit(|members| members.sort_by_key(|member| order.get(&*member.name).copied()));
        removals.into_iter().chain(puts).chain([ordered]).filter_map(Result::err).collect()
    }

    async fn put(&self, name: &str, server: Server, old: Option<Arc<Member>>, if_down: IfDown) -> Result<()> {
        self.shared.registry.check_open()?;
        if old.as_ref().is_some_and(|old| old.server == server) {
            return Ok(());
        }
        let new = self.enlist(name.into(), server, old.as_deref());
        // New filters or quotas on the same connection hold even while it is down.
        let outcome = if shares_connection(old.as_deref(), Some(&new)) { Ok(()) } else { new.settled().await };
        let old_works = old.as_ref().is_some_and(|old| old.status().state == State::Ready);
        if outcome.is_ok() || (if_down == IfDown::Keep && !new.server.required && !old_works) {
            self.swap(old, Some(new)).await?;
        } else if let Ok(connection) = &new.connection {
            connection.client.close().await;
        }
        outcome
    }

    /// Puts `new` in the place of `old` in one step, and then retires the old connection.
    async fn swap(&self, old: Option<Arc<Member>>, new: Option<Arc<Member>>) -> Result<()> {
        let Some(name) = new.as_ref().or(old.as_ref()).map(|member| member.name.clone()) else { return Ok(()) };
        let registry = &self.shared.registry;
        let was_current = registry.edit(|members| {
            let at = members.iter().position(|member| member.name == name);
            let is_current = at.map(|at| Arc::as_ptr(&members[at])) == old.as_ref().map(Arc::as_ptr);
            if is_current {
                members.splice(at.map_or(members.len()..members.len(), |at| at..at + 1), new.clone());
            }
            is_current
        })?;
        if !was_current {
            let error = Error::new(ErrorKind::Config, "another change to it came first").with_hint("try again");
            return Err(error.with_server(name));
        }
        let emit = |event| registry.bulletin.events.emit(&name, event);
        emit(match (&old, &new) {
            (None, _) => EventKind::Added,
            (_, None) => EventKind::Removed,
            _ => EventKind::Updated,
        });
        let is_same_connection = shares_connection(old.as_deref(), new.as_deref());
        if let Some(connection) = new.iter().flat_map(|new| &new.connection).find(|_| !is_same_connection) {
            connection.install();
            emit(connection.lists().failure.clone().map_or(EventKind::Connected, EventKind::Failed));
        }
        [EventKind::ToolsChanged, EventKind::PromptsChanged, EventKind::ResourcesChanged].into_iter().for_each(emit);
        if let Some(connection) = old.and_then(|old| old.connection.clone().ok()).filter(|_| !is_same_connection) {
            connection.retire(self.shared.policy.drain_timeout).await;
        }
        Ok(())
    }
}

fn shares_connection(old: Option<&Member>, new: Option<&Member>) -> bool {
    let connection = |member: Option<&Member>| member?.connection.as_ref().ok().map(Arc::as_ptr);
    connection(old).is_some() && connection(old) == connection(new)
}

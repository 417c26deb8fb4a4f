//! Who is in a hub, and the routing table that follows from that.

use super::connection::Bulletin;
use super::member::Member;
use super::naming::{Claimant, Ledger, could_expose};
use super::{Catalog, Exposed};
use crate::{Error, ErrorKind, Result, ToolSpec};
use mcp_protocol::Lock;
use std::sync::{Arc, MutexGuard, atomic::Ordering::SeqCst};

#[derive(Default)]
pub(super) struct Registry {
    pub(super) bulletin: Arc<Bulletin>,
    pub(super) prompt_names: Lock<Ledger>,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    members: Vec<Arc<Member>>,
    is_closed: bool,
    tool_names: Ledger,
    /// Built when it is next needed, so that a thousand servers starting cost one build and not a thousand.
    table: Table,
}

#[derive(Default)]
struct Table {
    edition: u64,
    catalog: Catalog,
    /// In step with `catalog`.
    routes: Vec<Route>,
    /// The members that are on their first attempt.
    starting: Vec<Arc<Member>>,
}

/// Where a call goes.
#[derive(Clone)]
pub(super) struct Route {
    pub(super) member: Arc<Member>,
    pub(super) tool: ToolSpec,
    /// The tool's name on its server.
    pub(super) name: Arc<str>,
}

impl Registry {
    pub(super) fn members(&self) -> Vec<Arc<Member>> {
        self.state.lock().members.clone()
    }

    pub(super) fn member(&self, name: &str) -> Option<Arc<Member>> {
        self.state.lock().members.iter().find(|member| *member.name == *name).cloned()
    }

    pub(super) fn check_open(&self) -> Result<()> {
        self.state.lock().check_open()
    }

    pub(super) fn catalog(&self) -> Catalog {
        self.current().table.catalog.clone()
    }

    pub(super) fn route(&self, name: &str) -> Option<Route> {
        let table = &self.current().table;
        // If a server that is still starting has this name too, the call must not go to whichever was up first.
        let is_in_doubt = table.starting.iter().any(|member| could_expose(&member.head, name));
        table.routes.get(table.catalog.position(name)?).filter(|_| !is_in_doubt).cloned()
    }

    fn current(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        // Before the edition is read, since a member raises that as its attempt ends.
        state.table.starting.retain(|member| !member.was_tried());
        let edition = self.bulletin.edition.load(SeqCst);
        if state.table.edition != edition {
            state.rebuild(edition);
        }
        state
    }

    /// Changes the members in one step, unless the hub is closed.
    pub(super) fn edit<T>(&self, change: impl FnOnce(&mut Vec<Arc<Member>>) -> T) -> Result<T> {
        let mut state = self.state.lock();
        state.check_open()?;
        let outcome = change(&mut state.members);
        // The old table would keep a member that has left from being released.
        (state.table.routes, state.table.starting) = Default::default();
        self.bulletin.edition.fetch_add(1, SeqCst);
        self.bulletin.news.notify_waiters();
        Ok(outcome)
    }

    /// Takes no more changes, and routes no more calls.
    pub(super) fn close(&self) {
        self.state.lock().is_closed = true;
        self.bulletin.edition.fetch_add(1, SeqCst);
        self.bulletin.events.close();
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.bulletin.events.close();
    }
}

impl State {
    fn check_open(&self) -> Result<()> {
        if self.is_closed { Err(Error::new(ErrorKind::Closed, "the hub is closed")) } else { Ok(()) }
    }

    #[cold]
    fn rebuild(&mut self, edition: u64) {
        let starting = self.members.iter().filter(|member| !member.was_tried()).cloned().collect();
        let mut routes = Vec::new();
        for member in self.members.iter().filter(|_| !self.is_closed) {
            let listing = member.listing();
            let tools = listing.iter().filter(|tool| member.filtered_by(&tool.name).is_none());
            routes.extend(tools.map(|tool| Route {
                member: member.clone(),
                tool: tool.clone(),
                name: tool.name.as_str().into(),
            }));
        }
        let claimants: Vec<Claimant<'_>> = routes.iter().map(|route| route.member.claimant(&route.name)).collect();
        let expose =
            |(name, route): (_, &Route)| Exposed { name, server: route.member.name.clone(), item: route.tool.clone() };
        let catalog = self.tool_names.assign(&claimants).into_iter().zip(&routes).map(expose).collect();
        self.table = Table { edition, catalog, routes, starting };
    }
}

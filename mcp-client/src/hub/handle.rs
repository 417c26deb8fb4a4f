//! The handle itself: what a hub holds, and its life.

use super::connection::Connection;
use super::{Catalog, member::Member, policy::Policy, registry::Registry, view::View};
use crate::quota::QuotaGate;
use crate::suggest::closest;
use crate::{Client, Config, Error, ErrorKind, EventKind, Events, Result, Server, Status, concurrent};
use futures::future::{FutureExt, try_join_all};
use std::{fmt, sync::Arc, time::Duration};

/// Many servers behind one catalog of tools, with calls routed by name.
///
/// It is cheap to clone. Dropping the last clone, and the last call, stops every server.
///
/// ```no_run
/// use mcp_client::{Config, Hub, Server};
///
/// # async fn demo() -> mcp_client::Result<()> {
/// let hub = Hub::connect(Config::default().server("time", Server::stdio("uvx").arg("mcp-server-time"))).await?;
/// let output = hub.call("time__get_current_time", serde_json::json!({ "timezone": "UTC" })).await?;
/// println!("{}", output.text());
/// hub.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Hub {
    pub(super) shared: Arc<Shared>,
    pub(super) view: Option<Arc<View>>,
}

pub(super) struct Shared {
    pub(super) registry: Registry,
    pub(super) policy: Policy,
}

impl Hub {
    pub(super) fn empty(policy: Policy) -> Self {
        Self { shared: Arc::new(Shared { registry: Registry::default(), policy }), view: None }
    }

    /// Starts `server`, or shares the connection of the member that it replaces if nothing about that changes.
    pub(super) fn enlist(&self, name: Arc<str>, server: Server, replaces: Option<&Member>) -> Arc<Member> {
        let Shared { registry, policy } = &*self.shared;
        let is_same = |old: &&Member| old.server.address == server.address && old.server.settings == server.settings;
        let connection = match replaces.filter(is_same).map(Member::connection) {
            _ if !server.enabled => Err(Member::disabled(&name)),
            Some(Ok(connection)) => Ok(connection.clone()),
            _ => (server.client(&name, policy.host.clone()))
                .map(|client| {
                    Arc::new(Connection::start(name.clone(), client, &server.settings, registry.bulletin.clone()))
                })
                .inspect_err(|error| tracing::warn!("{error}")),
        };
        let quota = QuotaGate::new(&name, &server, &policy.quotas);
        Arc::new(Member::new(name, server, connection, quota))
    }

    /// Waits until each server is up or has failed once. Fails as soon as a required one has.
    pub async fn settled(&self) -> Result<()> {
        let members = self.members();
        let each = members.iter().map(async |member| {
            member.settled().await.or_else(|error| (!member.server.required).then_some(()).ok_or(error))
        });
        try_join_all(each).await.map(drop)
    }

    /// The tools as they are now. A server that is down keeps its last ones, so that a model's view stays steady.
    pub fn catalog(&self) -> Catalog {
        let catalog = self.shared.registry.catalog();
        match &self.view {
            Some(view) => catalog.iter().filter(|tool| view.allows(&tool.name)).cloned().collect(),
            None => catalog,
        }
    }

    /// Lists every server's tools again, for servers that do not announce changes. Returns the failures.
    #[must_use = "it says which servers failed"]
    pub async fn refresh(&self) -> Vec<Error> {
        let members = self.members();
        let each = members.iter().flat_map(|member| &member.connection).map(|connection| connection.refresh());
        concurrent::all(each).await.into_iter().filter_map(Result::err).collect()
    }

    /// Where each server stands, in order.
    pub fn status(&self) -> Vec<Status> {
        let mut all: Vec<_> = self.members().iter().map(|member| member.status()).collect();
        if self.view.is_some() {
            let catalog = self.catalog();
            for status in &mut all {
                status.tools = catalog.iter().filter(|tool| tool.server == status.name).count();
                (status.stderr, status.warnings) = Default::default();
            }
        }
        all
    }

    /// What happens to the servers from now on.
    pub fn events(&self) -> Events {
        let events = self.shared.registry.bulletin.events.listen();
        let Some(view) = self.view.clone() else { return events };
        let shared = Arc::downgrade(&self.shared);
        events.keep(move |event| {
            let member = shared.upgrade().and_then(|shared| shared.registry.member(&event.server));
            let head = member.map_or_else(|| format!("{}_", event.server), |member| member.head.clone());
            match &event.kind {
                EventKind::Lagged(_) => true,
                // Nothing says which tool these are about.
                EventKind::Log(_) | EventKind::Notification(_) => false,
                EventKind::ResourceUpdated(uri) => view.allows_resource(&head, uri),
                _ => view.reaches(&head),
            }
        })
    }

    /// The same hub, in which only what matches one of `globs` exists: tools and prompts by exposed name, and resources
    /// by their URI after the server's prefix and separator. So `fs__*` is all of the server `fs`.
    ///
    /// A view cannot change or close the hub, or reach a server's [`client`](Self::client).
    #[must_use]
    pub fn view(&self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let view = self.view.as_deref().cloned().unwrap_or_default().narrowed(globs);
        Self { shared: self.shared.clone(), view: Some(Arc::new(view)) }
    }

    /// One server's own client. The hub's names, filters, quotas and hook do not apply to it.
    pub fn client(&self, server: &str) -> Result<Client> {
        self.check_whole()?;
        Ok(self.member(server)?.connection()?.client.clone())
    }

    /// The configuration as it is now. A view has none.
    pub fn config(&self) -> Config {
        let members = self.members().into_iter().filter(|_| self.view.is_none());
        Config {
            servers: members.map(|member| (member.name.to_string(), member.server.clone())).collect(),
            ..Config::default()
        }
    }

    /// Stops every server in good order, for every clone. Calls under way fail.
    pub async fn close(&self) {
        if self.view.is_none() {
            self.shared.registry.close();
            let connections = self.members().into_iter().flat_map(|member| member.connection.clone());
            concurrent::all(connections.map(|connection| connection.retire(Duration::ZERO).map(Ok))).await;
        }
    }

    /// The members that this view could see anything of.
    pub(super) fn members(&self) -> Vec<Arc<Member>> {
        let mut members = self.shared.registry.members();
        if let Some(view) = &self.view {
            members
                .retain(|member| view.reaches(&member.head) || view.reaches(&super::naming::safe_start(&member.head)));
        }
        members
    }

    pub(super) fn member(&self, name: &str) -> Result<Arc<Member>> {
        let members = self.members();
        let found = members.iter().find(|member| *member.name == *name).cloned();
        found.ok_or_else(|| not_found("server", name, members.iter().map(|member| &*member.name)))
    }

    pub(super) fn allows(&self, name: &str) -> bool {
        self.view.as_ref().is_none_or(|view| view.allows(name))
    }

    pub(super) fn check_whole(&self) -> Result<()> {
        let refusal =
            || Error::new(ErrorKind::Refused, "a view of a hub cannot do that").with_hint("use the hub itself");
        self.view.as_ref().map_or(Ok(()), |_| Err(refusal()))
    }
}

/// The error for an unknown name, with the nearest of the `known` ones.
pub(super) fn not_found<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let error =
        Error::new(ErrorKind::NotFound, format!("there is no {what} {:?}", mcp_protocol::excerpt(name.as_bytes())));
    match closest(name, known).join(" or ") {
        near if near.is_empty() => error,
        near => error.with_hint(format_args!("did you mean {near}?")),
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.status().iter().map(|status| (&status.name, status.state))).finish()
    }
}

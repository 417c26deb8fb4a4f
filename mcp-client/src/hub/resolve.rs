//! Finds a tool that is not in the table yet, or says why there is none.

use super::handle::not_found;
use super::naming::{self, could_expose};
use super::{Exposed, Hub, member::Member, registry::Route};
use crate::{Config, Error, ErrorKind, Result, ToolSpec, concurrent};
use std::{sync::Arc, time::Duration};

/// How long an unknown name waits for a listing that may bring it.
const RELIST_WAIT: Duration = Duration::from_secs(5);

impl Config {
    /// Keeps only the servers whose prefix could match `name`, an exposed tool or prompt, so that no others start.
    pub fn retain_for(&mut self, name: &str) {
        self.servers.retain(|(server_name, server)| could_expose(&naming::head(server_name, server), name));
    }
}

impl Hub {
    /// The tool that is exposed as `name`, once any server that could have it has started.
    ///
    /// The error says why there is none: its server is down or disabled, a filter keeps it out, two tools share the
    /// name, or it is misspelt.
    pub async fn tool(&self, name: &str) -> Result<Exposed<ToolSpec>> {
        let route = self.resolve(name).await?;
        Ok(Exposed { name: name.into(), server: route.member.name.clone(), item: route.tool })
    }

    pub(super) fn route(&self, name: &str) -> Option<Route> {
        self.shared.registry.route(name).filter(|_| self.allows(name))
    }

    /// The members that could expose something as `name`.
    pub(super) fn candidates(&self, name: &str) -> Vec<Arc<Member>> {
        let mut members = self.members();
        members.retain(|member| self.allows(name) && could_expose(&member.head, name));
        members
    }

    pub(super) async fn resolve(&self, name: &str) -> Result<Route> {
        let registry = &self.shared.registry;
        // Even a server that this view cannot see may turn out to share the name.
        let is_pending = |member: &Arc<Member>| could_expose(&member.head, name) && !member.is_settled();
        let all_settled = || !self.allows(name) || !registry.members().iter().any(is_pending);
        if let Some(route) =
            registry.bulletin.until(|| self.route(name).map(Some).or_else(|| all_settled().then_some(None))).await
        {
            return Ok(route);
        }
        registry.check_open()?;
        let candidates = self.candidates(name);
        let outcomes = concurrent::all(candidates.iter().map(|member| catch_up(member))).await;
        if let Some(route) = self.route(name) {
            return Ok(route);
        }
        let catalog = self.catalog();
        let sharing = catalog.iter().filter(|tool| {
            candidates
                .iter()
                .any(|member| member.name == tool.server && member.claimant(&tool.item.name).would_be(name))
        });
        // A longer prefix is better evidence of which server was meant.
        let failures = candidates.iter().zip(outcomes).filter_map(|(member, outcome)| Some((member, outcome.err()?)));
        let failure =
            failures.max_by_key(|(member, _)| (member.head.len(), member.server.enabled)).map(|(_, error)| error);
        let filtered = || candidates.iter().filter(|_| self.view.is_none()).find_map(|member| filtered(member, name));
        let known = ambiguity(name, sharing.map(|tool| &*tool.name)).or_else(filtered).or(failure);
        Err(known.unwrap_or_else(|| {
            let error = not_found("tool", name, catalog.iter().map(|tool| &*tool.name));
            if let [only] = &candidates[..] { error.with_server(only.name.clone()) } else { error }
        }))
    }
}

/// Gives a member that is down, or behind, the chance to have its tools listed.
async fn catch_up(member: &Member) -> Result<()> {
    let connection = member.connection()?;
    connection.client.ready().await?;
    let needs_login =
        connection.lists().failure.as_ref().is_some_and(|failure| failure.kind() == ErrorKind::Unauthorized);
    let listed = async { if needs_login { connection.refresh().await } else { connection.caught_up().await } };
    tokio::time::timeout(RELIST_WAIT, listed).await.unwrap_or(Ok(()))
}

/// The error for a name that is, or was, shared, if there are `choices` to use instead.
pub(super) fn ambiguity<'a>(name: &str, choices: impl Iterator<Item = &'a str>) -> Option<Error> {
    let choices = choices.collect::<Vec<_>>().join(" or ");
    let error = || Error::new(ErrorKind::NotFound, format!("{name:?} is ambiguous or not a valid name"));
    (!choices.is_empty()).then(|| error().with_hint(format_args!("use {choices}")))
}

fn filtered(member: &Member, name: &str) -> Option<Error> {
    let listing = member.listing();
    let is_meant = |tool: &str| member.claimant(tool).would_be(name);
    let cause = match listing.set_aside().iter().find(|tool| is_meant(&tool.name)) {
        Some(set_aside) => format!("the tool {set_aside}"),
        None => {
            let tool = listing.iter().find(|tool| is_meant(&tool.name))?;
            format!("the tool {:?} is filtered out by {}", tool.name, member.filtered_by(&tool.name)?)
        }
    };
    Some(Error::new(ErrorKind::NotFound, cause).with_server(member.name.clone()))
}

//! One configured server in a hub.

use super::connection::Connection;
use super::naming::{self, Claimant};
use crate::quota::QuotaGate;
use crate::suggest::closest;
use crate::{Error, ErrorKind, Listing, Result, Server, State, Status, ToolSpec};
use std::sync::Arc;
use wildmatch::WildMatch;

/// A configuration, which never changes, and the connection that serves it.
pub(super) struct Member {
    pub(super) name: Arc<str>,
    pub(super) server: Server,
    /// What its exposed names start with.
    pub(super) head: String,
    /// Or why it has none: it is disabled, or its configuration is wrong.
    pub(super) connection: Result<Arc<Connection>>,
    pub(super) quota: Option<Arc<QuotaGate>>,
    include: Option<Vec<WildMatch>>,
    exclude: Vec<WildMatch>,
}

impl Member {
    pub(super) fn new(
        name: Arc<str>,
        server: Server,
        connection: Result<Arc<Connection>>,
        quota: Option<QuotaGate>,
    ) -> Self {
        let globs = |globs: &[String]| globs.iter().map(|glob| WildMatch::new(glob)).collect();
        let (include, exclude) = (server.include_tools.as_deref().map(globs), globs(&server.exclude_tools));
        Self {
            head: naming::head(&name, &server),
            name,
            server,
            connection,
            quota: quota.map(Arc::new),
            include,
            exclude,
        }
    }

    pub(super) fn disabled(name: &str) -> Error {
        Error::new(ErrorKind::Config, "it is disabled").with_hint("set \"enabled\" to true to use it").with_server(name)
    }

    pub(super) fn connection(&self) -> Result<&Arc<Connection>> {
        self.connection.as_ref().map_err(Clone::clone)
    }

    pub(super) fn claimant<'a>(&'a self, item: &'a str) -> Claimant<'a> {
        Claimant { server: &self.name, head: &self.head, item }
    }

    /// All its tools, whatever the filters say.
    pub(super) fn listing(&self) -> Listing<ToolSpec> {
        self.connection.as_ref().ok().and_then(|connection| connection.lists().tools.clone()).unwrap_or_default()
    }

    /// The setting that keeps `tool` out, if one does.
    pub(super) fn filtered_by(&self, tool: &str) -> Option<&'static str> {
        let matches = |globs: &[WildMatch]| globs.iter().any(|glob| glob.matches(tool));
        if self.include.as_deref().is_some_and(|include| !matches(include)) {
            return Some("include_tools");
        }
        matches(&self.exclude).then_some("exclude_tools")
    }

    /// Whether its first attempt to connect and list is over.
    pub(super) fn was_tried(&self) -> bool {
        self.connection.as_ref().ok().is_none_or(|connection| connection.lists().was_tried)
    }

    /// Whether it has tools, or a reason why not.
    pub(super) fn is_settled(&self) -> bool {
        self.connection.as_ref().ok().is_none_or(|connection| connection.lists().is_settled())
    }

    /// Waits for its first attempt. Being disabled is no failure.
    pub(super) async fn settled(&self) -> Result<()> {
        if self.server.enabled { self.connection()?.settled().await } else { Ok(()) }
    }

    pub(super) fn status(&self) -> Status {
        let mut status = match &self.connection {
            Ok(connection) => connected_status(connection),
            Err(_) if !self.server.enabled => Status::new(self.name.clone(), State::Disabled, ""),
            Err(error) => Status { last_error: Some(error.clone()), ..Status::new(self.name.clone(), State::Down, "") },
        };
        if status.info.is_none() {
            status.transport = self.server.transport();
        }
        let (tools, secrets) = (self.listing(), self.server.all_secrets());
        status.tools = tools.iter().filter(|tool| self.filtered_by(&tool.name).is_none()).count();
        let set_aside = tools.set_aside().iter().map(|tool| format!("the tool {tool}"));
        let warnings = self.server.warnings.iter().cloned().chain(set_aside).chain(self.idle_filters(&tools));
        status.warnings =
            warnings.map(|warning| mcp_protocol::printable(&secrets.mask(&warning)).into_owned()).collect();
        status
    }

    /// A warning for each glob that matches no tool, since a misspelt exclusion protects nothing.
    fn idle_filters(&self, tools: &[ToolSpec]) -> Vec<String> {
        let include = self.include.iter().flatten().map(|glob| ("include_tools", glob));
        let globs = include.chain(self.exclude.iter().map(|glob| ("exclude_tools", glob)));
        let idle = globs.filter(|(_, glob)| !tools.is_empty() && !tools.iter().any(|tool| glob.matches(&tool.name)));
        let warn = |(setting, glob): (&str, &WildMatch)| {
            let glob = glob.pattern();
            let near =
                closest(glob.strip_prefix(&self.head).unwrap_or(&glob), tools.iter().map(|tool| tool.name.as_str()));
            let advice = near.first().map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
            format!("{glob:?} in {setting} matches no tool{advice}")
        };
        idle.map(warn).collect()
    }
}

fn connected_status(connection: &Connection) -> Status {
    let (mut status, lists) = (connection.client.status(), connection.lists().clone());
    if status.state == State::Ready {
        match &lists.failure {
            Some(failure) if failure.kind() == ErrorKind::Unauthorized => status.state = State::NeedsLogin,
            None if !lists.is_settled() => status.state = State::Starting,
            _ => {}
        }
        status.last_error = lists.failure.or(status.last_error);
    }
    status
}

//! A set of named servers.

use super::Server;
use foldhash::HashMap;

/// The servers of a hub, in order.
///
/// ```
/// use mcp_client::{Config, Server};
///
/// let config = Config::default()
///     .server("git", Server::stdio("uvx").arg("mcp-server-git"))
///     .server("docs", Server::url("https://docs.example.com/mcp").header("X-API-Key", "key"));
/// assert_eq!(config.servers.len(), 2);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// Each server, with its name.
    pub servers: Vec<(String, Server)>,
    /// What deserves a look in the file as a whole.
    pub warnings: Vec<String>,
    #[cfg(feature = "config")]
    pub(crate) sections: super::sections::Sections,
}

impl Config {
    /// Adds a server, or replaces the one of that name.
    #[must_use]
    pub fn server(mut self, name: impl Into<String>, server: Server) -> Self {
        let name = name.into();
        match self.server_mut(&name) {
            Some(known) => *known = server,
            None => self.servers.push((name, server)),
        }
        self
    }

    /// The server called `name`, to change what a file said of it.
    pub fn server_mut(&mut self, name: &str) -> Option<&mut Server> {
        self.servers.iter_mut().find(|(known, _)| known == name).map(|(_, server)| server)
    }

    /// Adds the servers of `later`. One whose name is taken replaces the earlier server whole, in its place, and a
    /// warning says so. A section replaces the earlier one likewise.
    #[must_use]
    pub fn merge(mut self, later: Self) -> Self {
        let positions: HashMap<_, _> = self.servers.iter().map(|(name, _)| name.clone()).zip(0..).collect();
        self.warnings.extend(later.warnings);
        for (name, server) in later.servers {
            match positions.get(&name).and_then(|position: &usize| self.servers.get_mut(*position)) {
                Some((_, earlier)) if *earlier == server => {}
                Some((_, earlier)) => {
                    *earlier = server;
                    self.warnings.push(format!("server {name:?} is in two configs; the later one is used"));
                }
                None => self.servers.push((name, server)),
            }
        }
        #[cfg(feature = "config")]
        self.sections.0.extend(later.sections.0);
        self
    }
}

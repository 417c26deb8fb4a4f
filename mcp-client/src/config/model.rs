//! A set of named servers.

use super::Server;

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
}

impl Config {
    /// Adds a server, or replaces the one of that name.
    #[must_use]
    pub fn server(mut self, name: impl Into<String>, server: Server) -> Self {
        let name = name.into();
        match self.servers.iter_mut().find(|(known, _)| *known == name) {
            Some((_, known)) => *known = server,
            None => self.servers.push((name, server)),
        }
        self
    }
}

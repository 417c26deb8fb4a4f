//! Finds the servers' entries in a file, and their dialect, from its name and shape.

use super::dialect::Dialect;
use super::syntax::Format;
use super::tree::{Member, Node, fold, is_remark, same_key};
use crate::suggest::closest;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// The newest version of our own format.
const VERSION: u64 = 1;
/// The top-level keys that hold servers.
const ROOTS: [&str; 5] = ["mcpServers", "servers", "context_servers", "mcp", "tools"];

/// One server's place in a file.
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) node: Node,
    pub(super) line: usize,
    pub(super) dialect: Dialect,
    /// What is wrong with its name.
    pub(super) fault: Option<String>,
}

#[derive(Default)]
pub(super) struct Layout {
    pub(super) entries: Vec<Entry>,
    pub(super) warnings: Vec<String>,
    /// Why this does not look like a file of servers at all.
    pub(super) absence: Option<String>,
    positions: HashMap<String, usize>,
}

/// Whether the top-level `key` holds servers, and so is no section.
pub(super) fn is_root(key: &str) -> bool {
    ROOTS.iter().any(|root| same_key(root, key))
}

impl Layout {
    /// `project` is the part of `~/.claude.json` about the working folder.
    pub(super) fn of(root: &Node, project: Option<&Node>, path: &Path, format: Format) -> Result<Self, String> {
        let Node::Map(members) = root else {
            let what = if root.is_null() { "is empty" } else { "holds no map of settings" };
            return Ok(Self { absence: Some(format!("{what}; servers go under `mcpServers`")), ..Self::default() });
        };
        check_version(root, path, format)?;
        let (mut layout, mut found) = (Self::default(), false);
        for Member { key, value, line } in members.iter() {
            let is_list = matches!(value, Node::List(_));
            let (servers, dialect) = match fold(key).as_str() {
                "mcpservers" if key.contains('_') => (value, Dialect::PLAIN),
                "mcpservers" if is_list => (value, Dialect::MILLIS),
                "mcpservers" => (value, mcp_servers_dialect(root, path, format)),
                "servers" => (value, if is_list { Dialect::SLIDE } else { Dialect::PLAIN }),
                "contextservers" => (value, Dialect::SECONDS),
                "mcp" => {
                    match value.members().iter().filter(|member| &*member.key == "servers").collect::<Vec<_>>()[..] {
                        [Member { value: list @ Node::List(_), .. }] => (list, Dialect::SLIDE),
                        [map] => (&map.value, Dialect::PLAIN),
                        // Gemini CLI keeps its settings here, and none of them is a map.
                        [] if !value.members().iter().any(|member| matches!(member.value, Node::Map(_)))
                            && value != &Node::Map([].into()) =>
                        {
                            continue;
                        }
                        [] => (value, Dialect::OPENCODE),
                        [_, again, ..] => return Err(format!("`mcp.servers` is given twice (line {})", again.line)),
                    }
                }
                "tools" => {
                    found |= layout.add_julep(value);
                    continue;
                }
                "gateway" if &**key == "gateway" => continue,
                _ => {
                    if let Some(meant) =
                        closest(key, ["mcpServers", "mcp_servers", "context_servers", "servers", "gateway"]).first()
                    {
                        layout.warnings.push(format!("`{key}` is not read; did you mean `{meant}`?"));
                    }
                    continue;
                }
            };
            found = true;
            layout
                .add_all(servers, dialect)
                .ok_or_else(|| format!("`{key}` (line {line}) must be a map or a list of servers"))?;
        }
        if let Some(servers) = project.and_then(|project| project.get("mcpServers")) {
            found |= layout.add_overrides(servers);
        }
        if !found && !members.is_empty() && root.get("gateway").is_none() {
            let advice = layout.warnings.first().map_or("they go under `mcpServers`", String::as_str);
            layout.absence = Some(format!("holds no servers; {advice}"));
        }
        Ok(layout)
    }

    fn add_all(&mut self, servers: &Node, dialect: Dialect) -> Option<()> {
        match servers {
            Node::Map(members) => {
                for Member { key, value, line } in members.iter() {
                    if matches!(value, Node::Map(_)) || !is_remark(key) {
                        self.add(Some(key), value, *line, dialect);
                    }
                }
            }
            Node::List(items) => items.iter().for_each(|item| self.add_named(item, item, dialect)),
            _ => return servers.is_null().then_some(()),
        }
        Some(())
    }

    /// Claude Code's servers for one project take the place of the user's own.
    fn add_overrides(&mut self, servers: &Node) -> bool {
        let mut local = Self::default();
        let found = local.add_all(servers, Dialect::MILLIS).is_some();
        for entry in local.entries {
            match self.positions.get(&entry.name) {
                Some(position) => self.entries[*position] = entry,
                None => self.entries.push(entry),
            }
        }
        found
    }

    /// Julep lists a server once for each method that a task uses.
    fn add_julep(&mut self, tools: &Node) -> bool {
        let Node::List(tools) = tools else { return false };
        let mut seen = HashSet::new();
        for tool in tools.iter().filter(|tool| tool.at("integration.provider").and_then(Node::text) == Some("mcp")) {
            let setup = tool.at("integration.setup").unwrap_or(&Node::Null);
            if seen.insert(identity(setup)) {
                self.add_named(tool, setup, Dialect::PLAIN);
            }
        }
        !seen.is_empty()
    }

    fn add_named(&mut self, item: &Node, node: &Node, dialect: Dialect) {
        let line = item.members().iter().map(|member| member.line).max().unwrap_or(0);
        let name = item.members().iter().find(|member| same_key(&member.key, "name") && !member.value.is_null());
        self.add(name.and_then(|name| name.value.text()), node, name.map_or(line, |name| name.line), dialect);
    }

    fn add(&mut self, name: Option<&str>, node: &Node, line: usize, dialect: Dialect) {
        let (name, fault) = match name.filter(|name| !name.trim().is_empty()) {
            Some(name) => (name.to_owned(), None),
            None => (format!("#{}", self.entries.len() + 1), Some("the entry needs a `name`".to_owned())),
        };
        let is_extension =
            node.get("settings").is_some() && ["command", "url"].iter().all(|key| node.get(key).is_none());
        if is_extension && dialect == Dialect::SECONDS {
            self.warnings.push(format!("{name:?} is left out: it is a Zed extension, which only Zed can start"));
        } else if let Some(first) = self.positions.get(&name) {
            // Either could be the one with the restrictions, so neither is used.
            self.entries[*first].fault =
                Some(format!("line {line} has another server of this name; rename or remove one"));
        } else {
            self.positions.insert(name.clone(), self.entries.len());
            self.entries.push(Entry { name, node: node.clone(), line, dialect, fault });
        }
    }
}

/// Many products keep a map under `mcpServers`.
fn mcp_servers_dialect(root: &Node, path: &Path, format: Format) -> Dialect {
    let has = |paths: &[&str]| paths.iter().any(|path| root.at(path).is_some());
    let mut entries = root.get("mcpServers").map_or(&[][..], Node::members).iter();
    match path.file_name().unwrap_or_default().to_str().unwrap_or_default() {
        "cline_mcp_settings.json" => Dialect::SECONDS,
        ".mcp.json" | ".claude.json" | "claude_desktop_config.json" => Dialect::MILLIS,
        "agent.yml" | "agent.yaml" => Dialect::DEXTO,
        "settings.json" if path.parent().is_some_and(|folder| folder.ends_with(".gemini")) => Dialect::GEMINI,
        _ if has(&["mcp.allowed", "mcp.excluded"]) => Dialect::GEMINI,
        "settings.json" if entries.clone().any(|entry| entry.value.get("httpUrl").is_some()) => Dialect::GEMINI,
        _ if has(&["systemPrompt", "llm"]) => Dialect::DEXTO,
        _ if format == Format::Yaml && entries.any(|entry| entry.value.get("connectionMode").is_some()) => {
            Dialect::DEXTO
        }
        _ => Dialect::PLAIN,
    }
}

/// In another product's file, `version` is that product's.
fn check_version(root: &Node, path: &Path, format: Format) -> Result<(), String> {
    let Some(version) = root.get("version") else { return Ok(()) };
    let is_ours = root.members().iter().filter(|member| is_root(&member.key)).all(|member| {
        &*member.key == "mcpServers"
            && !matches!(member.value, Node::List(_))
            && mcp_servers_dialect(root, path, format) == Dialect::PLAIN
    });
    match version.text().and_then(|text| text.split('.').next()?.parse::<u64>().ok()) {
        _ if !is_ours => Ok(()),
        Some(..=VERSION) => Ok(()),
        Some(newer) => Err(format!("has format version {newer}, and this Weft reads up to {VERSION}; upgrade Weft")),
        None => Err(format!("`version` must be {VERSION}")),
    }
}

/// Equal for Julep setups that mean the same server.
fn identity(node: &Node) -> String {
    match node {
        Node::Map(members) => {
            let is_plumbing =
                |key| ["Accept", "Content-Type", "Cache-Control"].iter().any(|name| name.eq_ignore_ascii_case(key));
            let parts = members
                .iter()
                .filter(|member| !is_plumbing(&member.key))
                .map(|member| (&member.key, identity(&member.value)));
            let mut parts: Vec<_> =
                parts.filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key:?}({value})")).collect();
            parts.sort();
            parts.concat()
        }
        Node::List(items) => items.iter().map(|item| identity(item) + ",").collect(),
        _ => node.text().filter(|_| !node.is_null()).map(|text| format!("{text:?}")).unwrap_or_default(),
    }
}

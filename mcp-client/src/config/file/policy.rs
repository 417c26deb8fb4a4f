//! Restrictions that stand outside the servers' entries.

use super::tree::{Member, Node, fold, same_key};
use crate::{Server, suggest::closest};
use std::collections::HashSet;

const ALLOWED_SERVERS: [&str; 2] = ["mcp.allowed", "allowMCPServers"];
const DISABLED_SERVERS: [&str; 4] =
    ["mcp.excluded", "excludeMCPServers", "disabledMcpServers", "disabledMcpjsonServers"];
const EXCLUDED_TOOLS: [&str; 3] = ["tools.exclude", "exclude_tools", "disabled_tools"];

#[derive(Default)]
pub(super) struct Policy<'a> {
    allowed: Vec<HashSet<&'a str>>,
    disabled: HashSet<&'a str>,
    /// Gemini CLI's: a tool's own name, or `server__tool`.
    excluded: Vec<&'a str>,
    /// opencode's: `server_tool`.
    switched_off: Vec<&'a str>,
}

impl<'a> Policy<'a> {
    /// Adds the restrictions in the top level of a file.
    pub(super) fn read(&mut self, root: &'a Node) -> Result<(), String> {
        check_spelling(root)?;
        for path in ALLOWED_SERVERS {
            self.allowed.extend(lists(root, path)?.into_iter().map(HashSet::from_iter));
        }
        for path in DISABLED_SERVERS {
            self.disabled.extend(lists(root, path)?.concat());
        }
        for path in EXCLUDED_TOOLS {
            self.excluded.extend(lists(root, path)?.concat());
        }
        let switches = every(root, "tools").into_iter().flat_map(Node::members);
        self.switched_off.extend(switches.filter(|tool| tool.value.flag() == Some(false)).map(|tool| &*tool.key));
        Ok(())
    }

    pub(super) fn enables(&self, name: &str) -> bool {
        !self.disabled.contains(name) && self.allowed.iter().all(|allowed| allowed.contains(name))
    }

    pub(super) fn exclude_tools(&self, name: &str, server: &mut Server) {
        let excluded = self
            .excluded
            .iter()
            .filter_map(|glob| own_part(glob, name, "__").or(Some(*glob).filter(|glob| !glob.contains("__"))));
        let switched_off = self.switched_off.iter().filter_map(|glob| own_part(glob, name, "_"));
        server.exclude_tools.extend(excluded.chain(switched_off).map(String::from));
    }
}

/// What a glob over prefixed names says about the own names of `server`'s tools.
fn own_part<'a>(glob: &'a str, server: &str, separator: &str) -> Option<&'a str> {
    let prefix = format!("{server}{separator}");
    glob.strip_prefix(&prefix).or_else(|| {
        let (start, rest) = glob.split_at(glob.find('*')?);
        prefix.starts_with(start).then(|| rest[1..].strip_prefix(separator).unwrap_or(rest))
    })
}

/// Everything at `path`, so that a repeated key loses nothing.
fn every<'a>(root: &'a Node, path: &str) -> Vec<&'a Node> {
    path.split('.').fold(vec![root], |nodes, key| {
        let members = nodes.into_iter().flat_map(Node::members);
        members
            .filter(|member| same_key(&member.key, key) && !member.value.is_null())
            .map(|member| &member.value)
            .collect()
    })
}

fn lists<'a>(root: &'a Node, path: &str) -> Result<Vec<Vec<&'a str>>, String> {
    every(root, path)
        .into_iter()
        .map(|node| node.texts().ok_or_else(|| format!("`{path}` must be a list of names")))
        .collect()
}

/// Refuses a list that is meant to restrict, and would not.
fn check_spelling(root: &Node) -> Result<(), String> {
    let top = root.members().iter().map(|member| (member, &["exclude_tools", "disabled_tools", "include_tools"][..]));
    let in_mcp =
        every(root, "mcp").into_iter().flat_map(Node::members).map(|member| (member, &["allowed", "excluded"][..]));
    for (Member { key, line, .. }, known) in
        top.chain(in_mcp).filter(|(member, _)| matches!(member.value, Node::List(_)))
    {
        let folded: Vec<_> = known.iter().map(|name| fold(name)).collect();
        let Some(near) = closest(&fold(key), folded.iter().map(String::as_str)).first().copied() else { continue };
        match known.iter().find(|name| same_key(name, near)) {
            Some(&"include_tools") => {
                return Err(format!("`{key}` (line {line}) belongs in a server's entry, as `include_tools`"));
            }
            Some(meant) if !same_key(meant, key) => {
                return Err(format!("unknown key `{key}` (line {line}); did you mean `{meant}`?"));
            }
            _ => {}
        }
    }
    Ok(())
}

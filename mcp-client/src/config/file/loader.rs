//! The ways in: a file, text, or one entry.

use super::dialect::Dialect;
use super::entry::Draft;
use super::expand::Expander;
use super::layout::{self, Layout};
use super::policy::Policy;
use super::scope::{Scope, Surroundings};
use super::syntax::{self, Format};
use super::tree::{Member, Node};
use crate::config::{Address, Config, Server, sections::Sections};
use crate::{Error, ErrorKind, Result};
use serde_json::Value;
use std::fmt;
use std::path::{Path, PathBuf};

/// Reads configs, with variables of your choosing. [`Config::load`] uses the default one.
///
/// ```
/// use mcp_client::config::{Format, Loader};
///
/// let text = r#"{"mcpServers": {"docs": {"url": "https://${HOST}/mcp"}}}"#;
/// let config = Loader::isolated().variable("HOST", "docs.example.com").parse(text, Format::Json)?;
/// assert_eq!(config.servers[0].1.transport(), "auto");
/// # Ok::<(), mcp_client::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Loader(pub(super) Surroundings);

impl Loader {
    /// A loader that takes variables from this process's environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// A loader that knows only the variables that it is given.
    pub fn isolated() -> Self {
        Self(Surroundings { isolated: true, ..Surroundings::default() })
    }

    /// Gives `${name}` a value, in place of the environment's.
    #[must_use]
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.variables.insert(name.into(), value.into());
        self
    }

    /// Gives VS Code's `${input:id}` a value. Otherwise the input `api-key` is the variable `WEFT_INPUT_API_KEY` or,
    /// failing that, its `default` in the file.
    #[must_use]
    pub fn input(mut self, id: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.inputs.insert(id.into(), value.into());
        self
    }

    /// Sets the folder that `~` stands for, and in which editors' files are looked for.
    #[must_use]
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.home = Some(folder.into());
        self
    }

    /// Sets the folder to use in place of this process's working folder.
    #[must_use]
    pub fn working_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.working_folder = Some(folder.into());
        self
    }

    /// See [`Config::load`].
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Config> {
        self.load_file(path.as_ref(), true)
    }

    /// Reads an editor's settings, which need hold no servers.
    pub(super) fn load_settings(&self, path: &Path) -> Result<Config> {
        self.load_file(path, false)
    }

    fn load_file(&self, path: &Path, needs_servers: bool) -> Result<Config> {
        let whole = self.0.working_folder().join(path);
        let text = syntax::read(&whole).map_err(|why| refuse(format_args!("{}: {why}", path.display())))?;
        self.read(&text, Format::of(path, &text), Some(&whole), &path.to_string_lossy(), needs_servers)
    }

    /// Like [`load`](Self::load), from text. Relative paths start from the working folder.
    pub fn parse(&self, text: &str, format: Format) -> Result<Config> {
        self.read(text, format, None, "config", true)
    }

    /// Like [`Server::from_entry`], for an entry that you trust: its variables expand, and it may name files.
    pub fn entry(&self, entry: &Value) -> Result<Server> {
        read_entry(entry, Some(&Scope::new(&self.0, None)))
    }

    /// Expands `${NAME}`, `${NAME:-default}`, their kin and a leading `~/`, once. An unset variable is an error.
    pub fn expand(&self, text: &str) -> Result<String> {
        let expanded = Expander { scope: &Scope::new(&self.0, None), dialect: Dialect::PLAIN }.expand(text);
        expanded.missing.map_or(Ok(expanded.value), |why| Err(refuse(why)))
    }

    fn read(&self, text: &str, format: Format, path: Option<&Path>, file: &str, needs_servers: bool) -> Result<Config> {
        let root = syntax::parse(text, format).map_err(|why| refuse(format_args!("{file}{why}")))?;
        let scope = Scope { input_defaults: input_defaults(&root).collect(), ..Scope::new(&self.0, path) };
        let projects = root.get("projects").map_or(&[][..], Node::members);
        let project =
            projects.iter().find(|project| Path::new(&*project.key) == scope.workspace).map(|project| &project.value);
        let in_file = |why| refuse(format_args!("{file}: {why}"));
        let layout = Layout::of(&root, project, path.unwrap_or(Path::new("")), format).map_err(in_file)?;
        if let Some(why) = layout.absence.filter(|_| needs_servers) {
            return Err(in_file(why));
        }
        let mut policy = Policy::default();
        [&root].into_iter().chain(project).try_for_each(|node| policy.read(node)).map_err(in_file)?;
        let servers = layout.entries.into_iter().map(|entry| {
            let mut draft = Draft::new(entry.dialect, Some(&scope));
            draft.server.enabled = policy.enables(&entry.name);
            draft.read(&entry.node, entry.line);
            entry.fault.into_iter().for_each(|fault| draft.fail(fault));
            policy.exclude_tools(&entry.name, &mut draft.server);
            (entry.name, draft.finish(Some(file)))
        });
        let warnings = layout.warnings.iter().map(|warning| format!("{file}: {warning}")).collect();
        Ok(Config { servers: servers.collect(), warnings, sections: sections(&root, &scope, file) })
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}

impl Config {
    /// Reads a JSON, YAML or TOML file in our own format, or in that of an editor or agent framework.
    ///
    /// It fails only if the file as a whole is unusable. A bad entry becomes a server whose address is
    /// [`Invalid`](Address::Invalid), so that the others still start.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().load(path)
    }

    /// What the file has under a top-level key that holds no servers, with its variables expanded. It may hold secrets.
    pub fn section(&self, name: &str) -> Result<Option<Value>> {
        self.sections.0.get(name).cloned().transpose().map_err(refuse)
    }
}

impl Server {
    /// Reads one entry of our format from a source that you do not trust with this machine's files and environment.
    ///
    /// `${NAME}` and `~` stay as they are, and `envFile`, `ca_file`, `inherit_env` and the like are refused. The entry
    /// may still name any command or URL: check [`address`](Self::address). [`Loader::entry`] is for trusted entries.
    ///
    /// ```
    /// # use {mcp_client::Server, serde_json::json};
    /// assert!(Server::from_entry(&json!({"url": "https://docs.example.com/mcp"})).is_ok());
    /// assert!(Server::from_entry(&json!({"command": "env", "envFile": ".env"})).is_err());
    /// ```
    pub fn from_entry(entry: &Value) -> Result<Self> {
        read_entry(entry, None)
    }
}

fn read_entry(entry: &Value, scope: Option<&Scope<'_>>) -> Result<Server> {
    let mut draft = Draft::new(Dialect::PLAIN, scope);
    draft.read(&Node::from_json(entry, 0).ok_or_else(|| refuse("the entry is nested too deeply"))?, 0);
    let (is_sound, server) = (draft.is_sound(), draft.finish(None));
    match &server.address {
        Address::Invalid(reason) if !is_sound => Err(refuse(reason)),
        _ => Ok(server),
    }
}

fn input_defaults(root: &Node) -> impl Iterator<Item = (String, String)> {
    let inputs = root.get("inputs").or(root.at("mcp.inputs"));
    let inputs = if let Some(Node::List(inputs)) = inputs { &inputs[..] } else { &[] };
    inputs.iter().filter_map(|input| Some((input.get("id")?.text()?.into(), input.get("default")?.text()?.into())))
}

/// A fault in a section waits until that section is asked for: most belong to other programs.
fn sections(root: &Node, scope: &Scope<'_>, file: &str) -> Sections {
    let mut sections = Sections::default();
    for member @ Member { key, value, line } in root.members().iter().filter(|member| !layout::is_root(&member.key)) {
        let repeated = value.repeated().or(sections.0.contains_key(&**key).then_some(member));
        let mut fault =
            repeated.map(|Member { key, line, .. }| format!("{file}:{line}: `{key}` is given twice; keep one"));
        let json = value.to_json(key, &mut |inner, text| {
            let expanded = Expander { scope, dialect: Dialect::PLAIN }.expand(text);
            fault = fault.take().or(expanded.missing.map(|why| format!("{file}:{line}: `{inner}` in `{key}`: {why}")));
            expanded.value
        });
        sections.0.insert(key.to_string(), fault.map_or(Ok(json), Err));
    }
    sections
}

fn refuse(why: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Config, why)
}

//! What a file's variables and paths refer to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The machine, as a loader sees it.
#[derive(Clone, Default)]
pub(super) struct Surroundings {
    pub(super) variables: HashMap<String, String>,
    pub(super) inputs: HashMap<String, String>,
    /// Whether the process's own environment is left unread.
    pub(super) isolated: bool,
    pub(super) home: Option<PathBuf>,
    pub(super) working_folder: Option<PathBuf>,
}

impl Surroundings {
    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let inherited = || if self.isolated { None } else { std::env::var(name).ok() };
        self.variables.get(name).cloned().or_else(inherited)
    }

    pub(super) fn home(&self) -> Option<PathBuf> {
        self.home.clone().or_else(std::env::home_dir)
    }

    pub(super) fn working_folder(&self) -> PathBuf {
        self.working_folder.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }
}

/// The surroundings of one file.
pub(super) struct Scope<'a> {
    pub(super) surroundings: &'a Surroundings,
    /// What relative paths start from.
    pub(super) base: PathBuf,
    /// `${workspaceFolder}`.
    pub(super) workspace: PathBuf,
    /// The defaults in VS Code's `inputs`.
    pub(super) input_defaults: HashMap<String, String>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(surroundings: &'a Surroundings, file: Option<&Path>) -> Self {
        let working = surroundings.working_folder();
        let file = file.map(|file| working.join(file));
        let folder = file.as_deref().and_then(Path::parent).unwrap_or(&working);
        let is_editors = [".vscode", ".cursor", ".gemini", ".codex", ".zed"].iter().any(|name| folder.ends_with(name));
        let (base, workspace) = match folder.parent().filter(|_| is_editors) {
            // In the home folder, these hold the settings for whichever project is open.
            Some(home) if Some(home) == surroundings.home().as_deref() => (&*working, &*working),
            Some(project) => (project, project),
            None if file.as_ref().is_some_and(|file| file.ends_with(".mcp.json")) => (folder, folder),
            None => (folder, &*working),
        };
        Self { surroundings, base: base.into(), workspace: workspace.into(), input_defaults: HashMap::new() }
    }
}

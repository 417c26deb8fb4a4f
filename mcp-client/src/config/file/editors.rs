//! Where editors, and Weft itself, keep their configs.

use super::Loader;
use super::tree::same_key;
use crate::{Config, Error, ErrorKind, Result};
use std::path::PathBuf;
use std::{collections::HashSet, fmt, str::FromStr};

/// An editor or agent whose config Weft reads. It parses from, and shows as, its [`name`](Self::name).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the product of that name")]
pub enum Editor {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Windsurf,
    VsCode,
    GeminiCli,
    Codex,
    Zed,
    Cline,
    Continue,
    Opencode,
}

/// The folder that a user's file is under.
#[derive(Clone, Copy)]
enum Base {
    Home,
    /// `~/.config` everywhere.
    Xdg,
    /// `~/.config`, or `%APPDATA%` on Windows.
    Config,
    /// Like `Config`, but `~/Library/Application Support` on macOS.
    Native,
}

struct Facts {
    name: &'static str,
    root_key: &'static str,
    user: (Base, &'static str),
    project: Option<&'static str>,
}

impl Editor {
    /// Every editor.
    pub const ALL: [Self; 11] = [
        Self::ClaudeDesktop,
        Self::ClaudeCode,
        Self::Cursor,
        Self::Windsurf,
        Self::VsCode,
        Self::GeminiCli,
        Self::Codex,
        Self::Zed,
        Self::Cline,
        Self::Continue,
        Self::Opencode,
    ];

    #[rustfmt::skip]
    fn facts(self) -> Facts {
        use Base::{Config, Home, Native, Xdg};
        const CLINE: &str = "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json";
        let (name, root_key, user, project) = match self {
            Self::ClaudeDesktop => ("claude-desktop", "mcpServers", (Native, "Claude/claude_desktop_config.json"), None),
            Self::ClaudeCode => ("claude-code", "mcpServers", (Home, ".claude.json"), Some(".mcp.json")),
            Self::Cursor => ("cursor", "mcpServers", (Home, ".cursor/mcp.json"), Some(".cursor/mcp.json")),
            Self::Windsurf => ("windsurf", "mcpServers", (Home, ".codeium/windsurf/mcp_config.json"), None),
            Self::VsCode => ("vscode", "servers", (Native, "Code/User/mcp.json"), Some(".vscode/mcp.json")),
            Self::GeminiCli => ("gemini", "mcpServers", (Home, ".gemini/settings.json"), Some(".gemini/settings.json")),
            Self::Codex => ("codex", "mcp_servers", (Home, ".codex/config.toml"), Some(".codex/config.toml")),
            Self::Zed => ("zed", "context_servers", (Config, "zed/settings.json"), Some(".zed/settings.json")),
            Self::Cline => ("cline", "mcpServers", (Native, CLINE), None),
            Self::Continue => ("continue", "mcpServers", (Home, ".continue/config.yaml"), None),
            Self::Opencode => ("opencode", "mcp", (Xdg, "opencode/opencode.json"), Some("opencode.json")),
        };
        Facts { name, root_key, user, project }
    }

    /// Its name on a command line: `claude-desktop`, `vscode`.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The top-level key that its servers are under.
    pub fn root_key(self) -> &'static str {
        self.facts().root_key
    }

    /// Its file within a project, as a relative path, if it has one. [`Loader::editor_path`] gives the user's own.
    pub fn project_path(self) -> Option<PathBuf> {
        self.facts().project.map(PathBuf::from)
    }
}

impl fmt::Display for Editor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Editor {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_named = |editor: &Self| same_key(editor.name(), name) || same_key(&format!("{editor:?}"), name);
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            Error::new(ErrorKind::NotFound, format!("unknown editor {name:?} (known: {known})"))
        })
    }
}

/// An editor's config file that exists.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Discovered {
    /// Whose it is.
    pub editor: Editor,
    /// Where it is.
    pub path: PathBuf,
    /// Whether it belongs to the working folder, and not to the user.
    pub in_project: bool,
    /// What it holds, or why it cannot be read.
    pub config: Result<Config>,
}

impl Loader {
    /// Reads the editors' config files in the user's folders and in the working folder. Nothing is started.
    pub fn discover(&self) -> Vec<Discovered> {
        let (working, mut seen) = (self.0.working_folder(), HashSet::new());
        let places = Editor::ALL.into_iter().flat_map(|editor| {
            let project = editor.project_path().map(|path| working.join(path));
            [(editor, self.editor_path(editor), false), (editor, project, true)]
        });
        let found = places.filter_map(|(editor, path, in_project)| {
            let path = path
                .into_iter()
                .flat_map(|path| [path.clone(), path.with_extension("jsonc")])
                .find(|path| path.is_file())?;
            seen.insert(path.clone()).then(|| Discovered {
                editor,
                config: self.load_settings(&path),
                path,
                in_project,
            })
        });
        found.collect()
    }

    /// The user's own Weft config, which may not exist: `weft/config.json` (or `.yaml`, `.yml` or `.toml`, if that
    /// exists) in `$XDG_CONFIG_HOME`, `~/.config` or `%APPDATA%`. `None` if there is no home folder.
    pub fn user_config_path(&self) -> Option<PathBuf> {
        let json = self.base(Base::Config)?.join("weft").join("config.json");
        let mut candidates =
            ["json", "yaml", "yml", "toml"].into_iter().map(|extension| json.with_extension(extension));
        candidates.find(|path| path.is_file()).or(Some(json))
    }

    /// `editor`'s file for this user, which may not exist. `None` if there is no home folder.
    pub fn editor_path(&self, editor: Editor) -> Option<PathBuf> {
        let (base, path) = editor.facts().user;
        match editor {
            Editor::Codex if let Some(folder) = self.folder_in("CODEX_HOME") => Some(folder.join("config.toml")),
            Editor::ClaudeCode if let Some(folder) = self.folder_in("CLAUDE_CONFIG_DIR") => Some(folder.join(path)),
            _ => Some(path.split('/').fold(self.base(base)?, |folder, part| folder.join(part))),
        }
    }

    fn base(&self, base: Base) -> Option<PathBuf> {
        let in_home = |path| Some(self.0.home()?.join(path));
        match base {
            Base::Home => self.0.home(),
            Base::Native if cfg!(target_os = "macos") => in_home("Library/Application Support"),
            Base::Native | Base::Config if cfg!(windows) => {
                self.folder_in("APPDATA").or_else(|| in_home(r"AppData\Roaming"))
            }
            _ => self.folder_in("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
        }
    }

    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        self.0.variable(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
    }
}

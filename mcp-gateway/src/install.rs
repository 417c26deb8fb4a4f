//! Adds the gateway to an editor's config, and takes it out again.
//!
//! ```no_run
//! use mcp_client::config::{Editor, Loader};
//! use mcp_gateway::install::Edit;
//!
//! let file = Loader::new().editor_path(Editor::Cursor).expect("a home folder");
//! Edit::install(Editor::Cursor, &file, "weft", "/usr/local/bin/weft", &["serve".into()])?.write()?;
//! # Ok::<(), mcp_client::Error>(())
//! ```

use crate::source::is_weft;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use mcp_client::{Error, ErrorKind, Result, config::Editor};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// The editors that the gateway can be installed in.
pub const EDITORS: &[Editor] =
    &[Editor::ClaudeDesktop, Editor::ClaudeCode, Editor::Cursor, Editor::Windsurf, Editor::VsCode];

const BOM: &str = "\u{feff}";

/// A change to an editor's config, which has not been written yet. Comments, layout and other entries stay.
pub struct Edit {
    path: PathBuf,
    /// `None` if there is no file.
    before: Option<String>,
    after: Option<String>,
}

impl Edit {
    /// Makes the server `name` in the file at `path` run `command` with `args`. An earlier entry of the gateway is
    /// updated and keeps its other members, such as `env`. Another program's entry of that name is an error.
    pub fn install(editor: Editor, path: &Path, name: &str, command: &str, args: &[String]) -> Result<Self> {
        Self::plan(editor, path, |root| {
            let key = editor.root_key();
            let servers = root.object_value_or_create(key).ok_or_else(|| format!("{key:?} is not an object"))?;
            let stdio = || ("type".to_owned(), CstInputValue::from("stdio"));
            let needs_type = matches!(editor, Editor::VsCode | Editor::ClaudeCode);
            let entry = match own_entry(&servers, name, Some(command))? {
                Some(entry) => entry,
                None => servers.append(name, CstInputValue::Object(needs_type.then(stdio).into_iter().collect())),
            };
            let entry = entry.object_value_or_set();
            let words = CstInputValue::Array(args.iter().map(|arg| arg.as_str().into()).collect());
            for (key, wanted, value) in [("command", json!(command), command.into()), ("args", json!(args), words)] {
                match entry.get(key) {
                    Some(member) if member.to_serde_value() == Some(wanted) => {}
                    Some(member) => member.set_value(value),
                    None => drop(entry.append(key, value)),
                }
            }
            Ok(())
        })
    }

    /// Takes the gateway's entry `name` out of the file at `path`, if it is there.
    pub fn uninstall(editor: Editor, path: &Path, name: &str) -> Result<Self> {
        Self::plan(editor, path, |root| {
            let servers = root.object_value(editor.root_key());
            let entry = servers.as_ref().map(|servers| own_entry(servers, name, None)).transpose()?;
            entry.flatten().into_iter().for_each(CstObjectProp::remove);
            Ok(())
        })
    }

    fn plan(editor: Editor, path: &Path, change: impl FnOnce(&CstObject) -> Result<(), String>) -> Result<Self> {
        if !EDITORS.contains(&editor) {
            return Err(failure(path, format_args!("the config of {editor} has another shape")));
        }
        let before = read(path).map_err(|why| failure(path, why))?;
        let text = before.as_deref().unwrap_or_default();
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        let root = CstRootNode::parse(&text[bom.len()..], &jsonc()).map_err(|why| failure(path, why))?;
        let object = root.object_value_or_create().ok_or_else(|| failure(path, "it does not hold a JSON object"))?;
        let unchanged = root.to_string();
        only(&object, editor.root_key()).and_then(|_| change(&object)).map_err(|why| failure(path, why))?;
        let after = Some(root.to_string()).filter(|after| *after != unchanged).map(|after| format!("{bom}{after}"));
        Ok(Self { path: path.to_owned(), before, after })
    }

    /// Whether writing would change anything.
    pub fn changes_file(&self) -> bool {
        self.after.is_some()
    }

    /// Replaces the file in one step, or what it links to. Returns where the old one was copied to, if there was one.
    pub fn write(&self) -> Result<Option<PathBuf>> {
        self.after.as_deref().map_or(Ok(None), |after| self.replace(after)).map_err(|why| failure(&self.path, why))
    }

    fn replace(&self, after: &str) -> io::Result<Option<PathBuf>> {
        let target = match self.before.is_some() || self.path.is_symlink() {
            true => self.path.canonicalize()?,
            false => std::path::absolute(&self.path)?,
        };
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        // A temporary file is private, as a new config and a copy of one should be.
        let staged = |text: &str| {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all().map(|()| file)
        };
        let new = staged(after)?;
        let old = self.before.as_deref().map(staged).transpose()?;
        // Editors write their own configs as they run.
        if read(&target)? != self.before {
            return Err(io::Error::other("another program has just changed it; try again"));
        }
        let Some(old) = old else { return new.persist_noclobber(&target).map(|_| None).map_err(Into::into) };
        new.as_file().set_permissions(target.metadata()?.permissions())?;
        let numbered = (1..).map(|number| target.with_added_extension(format!("{number}.bak")));
        let mut names = [target.with_added_extension("bak")].into_iter().chain(numbered);
        let backup = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
        old.persist_noclobber(&backup)?;
        new.persist(&target)?;
        Ok(Some(backup))
    }
}

/// The file may hold other servers' secrets.
impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edit").field("path", &self.path).field("changes_file", &self.changes_file()).finish()
    }
}

/// The entry `name`, unless it is missing. It is an error if it runs something other than the gateway.
fn own_entry(servers: &CstObject, name: &str, command: Option<&str>) -> Result<Option<CstObjectProp>, String> {
    let Some(entry) = only(servers, name)? else { return Ok(None) };
    let value = entry.to_serde_value().unwrap_or(Value::Null);
    let runs_weft = value["command"].as_str().is_some_and(|it| Some(it) == command || is_weft(it));
    let serves = value["args"].as_array().is_some_and(|args| args.iter().any(|arg| arg == "serve"));
    match runs_weft && serves {
        true => Ok(Some(entry)),
        false => Err(format!("its server {name:?} is not a Weft gateway; choose another name")),
    }
}

/// With a key given twice, the editor could read the one that was not changed.
fn only(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>, String> {
    let mut members = object.properties().into_iter().filter(|it| it.decoded_name().as_deref() == Some(key));
    match (members.next(), members.next()) {
        (first, None) => Ok(first),
        _ => Err(format!("{key:?} is given twice")),
    }
}

/// JSON with comments and trailing commas, and nothing looser.
fn jsonc() -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

fn failure(path: &Path, why: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Config, format!("{} was left alone: {why}", path.display()))
}

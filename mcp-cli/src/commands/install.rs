//! `weft install` and `weft uninstall`.

use crate::app::App;
use crate::exit::{Exit, Failure, Result};
use crate::output;
use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mcp_client::config::{Editor, Loader};
use mcp_gateway::install::{EDITORS, Edit};
use std::{env, path::PathBuf};

pub(super) const EXAMPLES: &str = "\
Examples:
  weft --config mcp.json install cursor --dry-run
  weft uninstall cursor";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The editor or agent
    #[arg(value_name = "CLIENT")]
    #[arg(value_parser = PossibleValuesParser::new(EDITORS.iter().map(|it| it.name())).try_map(|name| name.parse::<Editor>()))]
    editor: Editor,
    /// The name of the gateway's entry
    #[arg(long, default_value = "weft")]
    name: String,
    /// Edit this file, such as a project's, in place of the client's own
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// Say what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) async fn install(self, app: &App) -> Result<Exit> {
        let (path, command) = (self.path()?, env::current_exe()?);
        let command = command.to_str().ok_or_else(|| Failure::usage("the path of weft is not valid Unicode"))?;
        let args = [vec!["serve".to_owned()], app.sources.as_arguments()?].concat();
        // The gateway will not start until there are servers, but they may come later.
        app.sources.paths().err().into_iter().for_each(Failure::warn);
        let edit = Edit::install(self.editor, &path, &self.name, command, &args)?;
        let entry = serde_json::json!({ "command": command, "args": args });
        let (name, path) = (&self.name, path.display());
        let shown = if self.dry_run { format!(": {entry}") } else { String::new() };
        self.finish(&edit, format!("set {name:?} in {path}{shown}"), format!("{name:?} is in {path} already")).await
    }

    pub(super) async fn uninstall(self) -> Result<Exit> {
        let path = self.path()?;
        let edit = Edit::uninstall(self.editor, &path, &self.name)?;
        let (name, path) = (&self.name, path.display());
        self.finish(&edit, format!("took {name:?} out of {path}"), format!("{name:?} is not in {path}")).await
    }

    fn path(&self) -> Result<PathBuf> {
        let path = self.file.clone().or_else(|| Loader::new().editor_path(self.editor));
        path.ok_or_else(|| Failure::usage("there is no home folder; name the client's config with --file"))
    }

    async fn finish(&self, edit: &Edit, change: String, no_change: String) -> Result<Exit> {
        let report = if !edit.changes_file() {
            no_change
        } else if self.dry_run {
            format!("dry run, nothing written: {change}")
        } else {
            let backup = edit.write()?.map(|backup| format!("\nthe old file is kept as {}", backup.display()));
            format!("{change}{}\nrestart {} to use the change", backup.unwrap_or_default(), self.editor)
        };
        output::print(format!("{}\n", mcp_client::protocol::printable(&report))).await.map(|()| Exit::Done)
    }
}

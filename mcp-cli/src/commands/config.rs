//! `weft config show` and `weft config discover`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::output::{self, Overflow, Table};
use crate::terminal;
use console::Style;
use mcp_client::config::{self, Discovered, ServerSummary};
use serde_json::{Value, json};

const EXAMPLES: &str = "\
Examples:
  weft config discover
  weft --config .vscode/mcp.json config show";

/// Look at config files, starting nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the servers that were read, with secrets hidden
    Show,
    /// List the editors' config files on this machine
    Discover,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        match self.action {
            Action::Show => show(app, self.json).await,
            Action::Discover => discover(self.json).await,
        }
        .map(|()| Exit::Done)
    }
}

async fn show(app: &App, json: bool) -> Result<()> {
    let summary = app.sources.load().await?.summary();
    summary.servers.iter().for_each(|server| terminal::warn_about(&server.name, &server.warnings));
    if json {
        return output::print_json(&summary).await;
    }
    let mut table = Table::new(Overflow::Wrap);
    for server in &summary.servers {
        let words = server.command.iter().chain(&server.args);
        let quoted = words.map(|word| shlex::try_quote(word).unwrap_or(word.into()));
        let address = server.url.clone().unwrap_or_else(|| quoted.collect::<Vec<_>>().join(" "));
        table.row([&server.name, server.transport, &address]);
        for (key, value) in unusual_settings(server) {
            table.row(["", "", &format!("{key}: {value}")]);
        }
        if let Some(error) = &server.error {
            table.row(["", "", &format!("error: {error}")]).style(2, Style::new().red());
        }
    }
    output::print(table.render()).await
}

/// The settings in which `server` differs from a plain one of its kind.
fn unusual_settings(server: &ServerSummary) -> impl Iterator<Item = (String, Value)> {
    let plain = server.url.as_ref().map_or_else(|| mcp_client::Server::stdio(""), |_| mcp_client::Server::url(""));
    let (plain, own) = (json!(plain.summary(&server.name)), json!(server));
    let is_shown = |key: &str| ["transport", "command", "args", "url", "error", "warnings"].contains(&key);
    let members = own.as_object().cloned().unwrap_or_default().into_iter();
    let is_unusual = move |(key, value): &(String, Value)| !is_shown(key) && !value.is_null() && plain[key] != *value;
    members.filter(is_unusual).filter(|_| server.error.is_none())
}

async fn discover(json: bool) -> Result<()> {
    let files = config::Loader::new().discover();
    let names = |file: &Discovered| -> Vec<_> {
        file.config.iter().flat_map(|config| &config.servers).map(|(name, _)| name.clone()).collect()
    };
    if json {
        let describe = |file: &Discovered| {
            json!({
                "editor": file.editor.name(),
                "path": file.path.to_string_lossy(),
                "in_project": file.in_project,
                "servers": names(file),
                "error": file.config.as_ref().err().map(ToString::to_string),
            })
        };
        return output::print_json(&files.iter().map(describe).collect::<Vec<_>>()).await;
    }
    let mut table = Table::new(Overflow::Wrap);
    for file in &files {
        let servers = match &file.config {
            Ok(config) if config.servers.is_empty() => "no servers".into(),
            Ok(_) => names(file).join(", "),
            Err(error) => format!("error: {error}"),
        };
        table.row([file.editor.name(), &file.path.to_string_lossy(), &servers]);
    }
    output::print(table.render()).await?;
    terminal::note(if files.is_empty() { "no editor's config file was found" } else { "use one with --config FILE" });
    Ok(())
}

//! `weft shell`.

mod completion;
mod editor;

use super::query::Query;
use crate::app::App;
use crate::exit::{Exit, Failure, Result};
use crate::platform::{INTERRUPT, TerminalMode};
use crate::{output, servers, terminal};
use clap::{CommandFactory, Parser};
use completion::Completion;
use editor::Editor;
use mcp_client::{Catalog, protocol::model::LogLevel};
use std::io::{IsTerminal, stdin};

/// Run commands over lasting connections, with history and completion
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft --demo shell")]
pub(crate) struct Args {}

#[derive(Parser)]
#[command(
    multicall = true,
    help_template = "{subcommands}\n\nA tool's name alone calls it, and `help TOOL` describes it."
)]
enum Line {
    #[command(flatten)]
    Query(Query),
    /// Leave the shell
    #[command(alias = "quit")]
    Exit,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let hub = app.lasting_hub(app.attended_host()?.log_level(LogLevel::Info)).await?;
        app.until_signal(servers::ready(hub)).await?;
        let mut definition = Line::command();
        definition.build();
        let _mode = TerminalMode::save();
        let mut editor = Editor::new(Completion::new(hub.clone(), definition.clone()))?;
        let is_typed = stdin().is_terminal();
        if is_typed {
            terminal::note("`help` lists the commands, Tab completes, and Ctrl-D leaves");
        }
        let mut first_failure = None;
        while !output::is_closed()
            && let Some(line) = app.until_signal(editor.read_line()).await?
        {
            let outcome = match parse(&line, &definition, &hub.catalog()).await {
                Ok(Some(Line::Exit)) => break,
                Ok(Some(Line::Query(query))) => app.until_signal(query.run(app)).await,
                Ok(None) => Ok(Exit::Done),
                Err(failure) => Err(failure),
            };
            match outcome.unwrap_or_else(Failure::report) {
                // Ctrl-C cancels the command, and the shell goes on.
                Exit::Signal(INTERRUPT) if is_typed => {}
                signal @ Exit::Signal(_) => return Ok(signal),
                Exit::Done => {}
                failure => first_failure = first_failure.or(Some(failure)),
            }
        }
        Ok(first_failure.filter(|_| !is_typed).unwrap_or(Exit::Done))
    }
}

/// `None` for a line that asks for nothing, or for help.
async fn parse(line: &str, definition: &clap::Command, tools: &Catalog) -> Result<Option<Line>> {
    let mut words = shlex::split(line).ok_or_else(|| Failure::usage("a quote is not closed"))?;
    let Some(first) = words.first() else { return Ok(None) };
    let is_near_a_command = definition.get_subcommands().any(|it| strsim::osa_distance(it.get_name(), first) <= 1);
    let is_command = |word: &str| definition.find_subcommand(word).is_some();
    let is_tool = |word: &str| !is_command(word) && tools.find(word).is_some();
    match &words[..] {
        [help, tool] | [tool, help] if matches!(&**help, "help" | "--help" | "-h") && is_tool(tool) => {
            words = vec!["describe".into(), tool.clone()];
        }
        _ if is_tool(first) || !(is_command(first) || is_near_a_command) => words.insert(0, "call".into()),
        _ => {}
    }
    match Line::try_parse_from(words) {
        Ok(line) => Ok(Some(line)),
        Err(error) if error.use_stderr() => {
            Err(Failure::usage(error.to_string().trim_start_matches("error: ").trim_end()))
        }
        Err(help) => output::print(help.to_string()).await.map(|()| None),
    }
}

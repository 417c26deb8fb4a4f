//! The command line.

use crate::{commands::Command, sources::Sources};
use clap::{Args, CommandFactory, FromArgMatches, Parser};

const EXAMPLES: &str = "\
Examples:
  weft --demo call local__add a=3 b=5
  weft --config mcp.json status
  weft --url https://example.com/mcp tools
  weft call get_current_time timezone=UTC -- uvx mcp-server-time

Exit codes:
  0  done
  1  the tool reported an error
  2  usage or config
  3  a server is unreachable
  4  authorization
  5  timeout";

/// Lists and calls the tools of Model Context Protocol servers
#[derive(Parser)]
#[command(name = "weft", version, after_help = EXAMPLES, max_term_width = 120)]
#[command(override_usage = "weft [OPTIONS] <COMMAND> [-- <SERVER COMMAND>...]")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log every message on standard error, with secrets hidden
    #[arg(short, long, global = true)]
    verbose: bool,
}

/// What the user asked for.
pub(crate) struct Invocation {
    pub(crate) command: Command,
    pub(crate) sources: Sources,
    pub(crate) verbose: bool,
}

/// Every command and option.
pub(crate) fn definition() -> clap::Command {
    // A `global` option that is given both before and after the subcommand would lose its first values.
    fn with_sources(command: clap::Command) -> clap::Command {
        Sources::augment_args(command).mut_subcommands(with_sources)
    }
    with_sources(Cli::command())
}

/// Reads the process's arguments, or exits with help or a usage error.
pub(crate) fn parse() -> Invocation {
    let mut words: Vec<_> = std::env::args_os().collect();
    let server = words.iter().position(|word| word == "--").map(|at| words.split_off(at).split_off(1));
    let matches = definition().get_matches_from(words);
    let read = || {
        let Cli { command, verbose } = Cli::from_arg_matches(&matches)?;
        let mut sources = Sources::of_command(server);
        for level in std::iter::successors(Some(&matches), |level| Some(level.subcommand()?.1)) {
            sources.extend(Sources::from_arg_matches(level)?);
        }
        Ok(Invocation { command, sources, verbose })
    };
    read().unwrap_or_else(|error: clap::Error| error.exit())
}

#[test]
fn the_definition_is_consistent() {
    definition().debug_assert();
}

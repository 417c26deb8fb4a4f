//! The `weft` command: arguments and rendering over `mcp_client`.
//!
//! | Module | Job |
//! |---|---|
//! | `commands` | One file for each command |
//! | `sources` | Where the servers come from |
//! | `app` | Builds the `Host` and the `Hub`, and closes it |
//! | `servers` | Waits for the servers, and reports on them |
//! | `exit` | Failures and their exit codes |
//! | `input`, `output`, `terminal` | What the user typed; standard output; standard error |
//! | `schema`, `form` | What a tool's schema says of its arguments; a server's questions to the user |
//! | `platform` | All that differs between Unix and Windows |

mod app;
mod cli;
mod commands;
mod demo;
mod exit;
mod folders;
mod form;
mod input;
mod output;
mod platform;
mod prefixes;
mod schema;
mod servers;
mod sources;
mod terminal;
mod text;

use app::App;
use cli::Invocation;
use exit::{Exit, Result};
use futures::FutureExt;
use std::process::ExitCode;

fn main() -> ExitCode {
    start(cli::parse()).unwrap_or_else(|failure| failure.report()).into()
}

fn start(invocation: Invocation) -> Result<Exit> {
    if invocation.verbose {
        terminal::log_the_wire();
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(run(invocation));
    // This drops every task, which kills any server that is left, and does not wait for a read of standard input.
    runtime.shutdown_background();
    outcome
}

async fn run(Invocation { command, sources, .. }: Invocation) -> Result<Exit> {
    let app = App::new(sources)?;
    let outcome = match command.handles_signals() {
        true => command.run(&app, cli::definition).await,
        false => app.until_signal(command.run(&app, cli::definition)).await,
    };
    let exit = outcome.unwrap_or_else(|failure| failure.report());
    // Another signal cuts the servers' time to finish short.
    let _ = app.until_signal(app.close().map(Ok)).await;
    Ok(exit)
}

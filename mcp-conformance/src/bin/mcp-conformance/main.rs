//! The `mcp-conformance` command.

mod bridge;
mod credentials;
mod official;
mod record;
mod relay;
mod run;

use clap::{Parser, Subcommand};
use mcp_conformance::sample::{Era, Sample};
use mcp_conformance::{Listening, Playback, Recording};
use std::{net::SocketAddr, path::PathBuf, process::ExitCode};
use tokio::io::{stdin, stdout};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ANY_PORT: &str = "127.0.0.1:0";

/// Checks MCP transports against recorded sessions.
#[derive(Parser)]
#[command(name = "mcp-conformance", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Replay recordings on every transport
    Run(run::Arguments),
    /// Stand between a stdio client and a server, and record their session
    Record(record::Arguments),
    /// Act as a recorded server, on stdio unless an address is given
    Replay {
        /// The recording
        file: PathBuf,
        /// Serve Streamable HTTP, and print the URL
        #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = ANY_PORT)]
        http: Option<SocketAddr>,
    },
    /// Serve the sample server, on stdio unless an address is given
    Sample {
        /// Which revisions to speak
        #[arg(long, value_enum, default_value_t)]
        era: Era,
        /// Serve Streamable HTTP, and print the URL
        #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = ANY_PORT)]
        http: Option<SocketAddr>,
        /// Serve the legacy HTTP+SSE transport, and print the URL
        #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = ANY_PORT, conflicts_with = "http")]
        sse: Option<SocketAddr>,
    },
    /// Be the client that the official conformance suite tests
    OfficialClient(official::Arguments),
    /// Be the child process of a replay on stdio
    #[command(hide = true)]
    Relay { port: u16 },
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let outcome =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let outcome = runtime.block_on(dispatch(command));
            // A read of stdin cannot be interrupted, so nothing waits for it.
            runtime.shutdown_background();
            outcome
        });
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

async fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(arguments) => return run::run(arguments).await,
        Command::Record(arguments) => return record::run(arguments).await,
        Command::Replay { file, http } => match (Playback::new(&Recording::load(file)?), http) {
            (playback, Some(address)) => stay(playback.http_on(address).await?).await,
            (playback, None) => playback.serve_lines(stdin(), stdout()).await?,
        },
        Command::Sample { era, http: Some(address), .. } => stay(Sample::new(era).http_on(address).await?).await,
        Command::Sample { era, sse: Some(address), .. } => stay(Sample::new(era).sse_on(address).await?).await,
        Command::Sample { era, .. } => Sample::new(era).serve_lines(stdin(), stdout()).await?,
        Command::OfficialClient(arguments) => official::run(arguments).await?,
        Command::Relay { port } => relay::run(port).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn stay(server: Listening) {
    println!("{}", server.url());
    std::future::pending().await
}

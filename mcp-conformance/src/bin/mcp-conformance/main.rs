//! The `mcp-conformance` command.

use clap::{Parser, Subcommand};
use mcp_conformance::Listening;
use mcp_conformance::sample::{Era, Sample};
use std::{error::Error, net::SocketAddr, process::ExitCode};

/// Checks MCP transports against recorded sessions.
#[derive(Parser)]
#[command(name = "mcp-conformance", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the sample server, on stdio unless an address is given
    Sample {
        /// Which revisions to speak
        #[arg(long, value_enum, default_value_t)]
        era: Era,
        /// Serve Streamable HTTP, and print the URL
        #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "127.0.0.1:0")]
        http: Option<SocketAddr>,
        /// Serve the legacy HTTP+SSE transport, and print the URL
        #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "127.0.0.1:0", conflicts_with = "http")]
        sse: Option<SocketAddr>,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    run(Arguments::parse().command).await.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

async fn run(command: Command) -> Result<ExitCode, Box<dyn Error>> {
    match command {
        Command::Sample { era, http: Some(address), .. } => stay(Sample::new(era).http_on(address).await?).await,
        Command::Sample { era, sse: Some(address), .. } => stay(Sample::new(era).sse_on(address).await?).await,
        Command::Sample { era, .. } => Sample::new(era).serve_lines(tokio::io::stdin(), tokio::io::stdout()).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn stay(server: Listening) {
    println!("{}", server.url());
    std::future::pending().await
}

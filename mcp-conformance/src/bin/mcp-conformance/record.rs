//! `mcp-conformance record`.

use crate::Result;
use crate::bridge::{bridge, write_line};
use futures::TryStreamExt;
use mcp_conformance::{Recorder, Transcript};
use mcp_protocol::transport::{Limits, LineReader};
use mcp_transport_http::{Endpoint, StreamableHttp};
use mcp_transport_sse::Sse;
use std::process::{ExitCode, Stdio};
use std::{ffi::OsString, path::PathBuf};
use tokio::io::{AsyncRead, AsyncWrite, stdin, stdout};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Where to write the recording
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What the recording shows
    #[arg(long, value_name = "TEXT", default_value = "A recorded session")]
    purpose: String,
    /// A server on Streamable HTTP, in place of a command
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// The server at the URL speaks legacy HTTP+SSE
    #[arg(long, requires = "url")]
    sse: bool,
    /// A header for the server at the URL. Its value is kept out of the recording
    #[arg(long, value_name = "NAME: VALUE", requires = "url")]
    header: Vec<String>,
    /// The server's command and arguments
    #[arg(last = true, required_unless_present = "url")]
    command: Vec<OsString>,
}

pub(crate) async fn run(arguments: Arguments) -> Result<ExitCode> {
    let create = || Transcript::create(&arguments.out, &arguments.purpose);
    let Some(url) = &arguments.url else {
        return tokio::select! {
            code = pass_through(&arguments.command, create) => code,
            () = terminated() => Ok(ExitCode::FAILURE),
        };
    };
    let mut endpoint = Endpoint::builder(url);
    for header in &arguments.header {
        let (name, value) = header.split_once(':').ok_or("a header is written NAME: VALUE")?;
        endpoint = endpoint.header(name, value);
    }
    let (endpoint, transcript) = (endpoint.build()?, create()?);
    if arguments.sse {
        bridge(&Recorder::new(Sse::new(endpoint), transcript)).await?;
    } else {
        bridge(&Recorder::new(StreamableHttp::new(endpoint), transcript)).await?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A client that signals only this process means to stop the server, which ends when it is dropped.
async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}

/// Runs the server with our environment and stderr, and ends as it does.
async fn pass_through(command: &[OsString], create: impl Fn() -> std::io::Result<Transcript>) -> Result<ExitCode> {
    let (program, arguments) = command.split_first().ok_or("no command was given")?;
    let mut server = tokio::process::Command::new(program);
    server.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut server = server.spawn().map_err(|why| format!("could not start {}: {why}", program.display()))?;
    let (input, output) = server.stdin.take().zip(server.stdout.take()).ok_or("the server has no pipes")?;
    let transcript = create()?;
    let mut answering = std::pin::pin!(copy(output, stdout(), |line| transcript.server(line)));
    tokio::select! {
        _ = copy(stdin(), input, |line| transcript.client(line)) => answering.await?,
        answered = &mut answering => answered.map(|()| transcript.disconnected())?,
    }
    transcript.check()?;
    let code = server.wait().await?.code();
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

async fn copy(from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin, note: impl Fn(&[u8])) -> Result<()> {
    let mut lines = LineReader::new(from, Limits::default());
    while let Some(line) = lines.try_next().await? {
        note(&line);
        write_line(&mut to, &line).await?;
    }
    Ok(())
}

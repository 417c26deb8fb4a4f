//! `mcp-conformance record`.

use crate::Result;
use futures::{StreamExt, TryStreamExt, stream::SelectAll};
use mcp_conformance::{Recorder, Transcript};
use mcp_protocol::jsonrpc::{Message, RequestId, Response, RpcError};
use mcp_protocol::transport::{Call, Connect, Limits, LineReader, Transport};
use mcp_protocol::{Object, ProtocolVersion, meta, method};
use mcp_transport_http::{Endpoint, StreamableHttp};
use mcp_transport_sse::Sse;
use std::process::{ExitCode, Stdio};
use std::{collections::HashMap, ffi::OsString, path::PathBuf};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, stdin, stdout};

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
    let headers: Option<Vec<_>> = arguments.header.iter().map(|header| header.split_once(':')).collect();
    let headers = headers.ok_or("a header is written NAME: VALUE")?;
    let add = |builder: mcp_transport_http::EndpointBuilder, (name, value): &(&str, &str)| {
        builder.header(name.trim(), value.trim())
    };
    let endpoint = headers.iter().fold(Endpoint::builder(url), add).build()?;
    let transcript = create()?;
    headers.iter().for_each(|(_, value)| transcript.secret(value.trim()));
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

async fn write_line(to: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> Result<()> {
    // JSON from an HTTP server may be indented.
    let line: Vec<_> = frame.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }).chain(*b"\n").collect();
    to.write_all(&line).await?;
    Ok(to.flush().await?)
}

/// Carries a stdio client's messages over another transport.
async fn bridge(connect: &dyn Connect) -> Result<()> {
    let (transport, mut incoming) = connect.connect().await?;
    let mut lines = LineReader::new(stdin(), Limits::default());
    let (mut exchanges, mut cancellers) = (SelectAll::new(), HashMap::<RequestId, futures::stream::AbortHandle>::new());
    let (mut session, mut output) = (ProtocolVersion::LATEST_LEGACY, stdout());
    loop {
        tokio::select! {
            line = lines.try_next() => match line?.map(Message::parse) {
                None => return Ok(transport.close().await?),
                Some(None) => {}
                Some(Some(Message::Request(request))) => {
                    let meta = request.params::<Object>().ok().and_then(|params| params.read::<Object>("_meta"));
                    let own = meta.and_then(|meta| meta.read::<String>(meta::PROTOCOL_VERSION)?.parse().ok());
                    let exchange = transport.request(Call::verbatim(request.clone(), own.unwrap_or(session)));
                    let id = request.id().clone();
                    let (exchange, canceller) = futures::stream::abortable(exchange.map(move |item| (request.clone(), item)));
                    exchanges.push(exchange);
                    cancellers.insert(id, canceller);
                }
                Some(Some(Message::Notification(cancel))) if cancel.method() == method::CANCELLED => {
                    let id = cancel.params::<Object>().ok().and_then(|params| params.read::<RequestId>("requestId"));
                    id.and_then(|id| cancellers.remove(&id)).inspect(|canceller| canceller.abort());
                }
                Some(Some(message)) => tell(&*transport, message, session).await?,
            },
            Some((request, item)) = exchanges.next() => {
                let message = item.unwrap_or_else(|why| {
                    let error = why.rpc_error().cloned().unwrap_or(RpcError::new(RpcError::INTERNAL_ERROR, why.to_string()));
                    Response::failure(Some(request.id().clone()), &error).into()
                });
                if let Message::Response(response) = &message {
                    cancellers.remove(request.id());
                    session = (request.method() == method::INITIALIZE).then(|| agreed(response)).flatten().unwrap_or(session);
                }
                write_line(&mut output, message.frame()).await?;
            }
            Some(message) = incoming.next() => write_line(&mut output, message?.frame()).await?,
        }
    }
}

async fn tell(transport: &dyn Transport, message: Message, session: ProtocolVersion) -> Result<()> {
    let starts_session = message.method() == Some(method::INITIALIZED);
    transport.send(message, session).await?;
    if starts_session {
        transport.session_started(session).await;
    }
    Ok(())
}

fn agreed(response: &Response) -> Option<ProtocolVersion> {
    response.result::<Object>().ok()?.read::<String>("protocolVersion")?.parse().ok()
}

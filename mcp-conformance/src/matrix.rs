//! Weft's own transports, as rigs.

use crate::rig::{listen, sockets};
use crate::{Replies, Rig};
use mcp_protocol::transport::{Limits, Memory};
use mcp_transport_http::{Endpoint, StreamableHttp};
use mcp_transport_sse::Sse;
use mcp_transport_stdio::Stdio;
use std::{io, path::PathBuf};
use tokio::sync::mpsc;

/// Every transport of Weft's: `memory`, `stdio`, `http-json`, `http-events`, `http-resumed` and `sse`.
///
/// `command` is the `mcp-conformance` command, which is the child process on stdio.
pub fn matrix(command: impl Into<PathBuf>) -> Vec<Rig> {
    let http = |name, replies| Rig::http(name, replies, |url, limits| endpoint(url, limits).map(StreamableHttp::new));
    vec![
        memory(),
        stdio(command.into()),
        http("http-json", Replies::Json),
        http("http-events", Replies::Events),
        http("http-resumed", Replies::Resumed),
        Rig::sse("sse", |url, limits| endpoint(url, limits).map(Sse::new)),
    ]
}

fn endpoint(url: &str, limits: Limits) -> io::Result<Endpoint> {
    Endpoint::builder(url).limits(limits).build().map_err(io::Error::other)
}

fn memory() -> Rig {
    Rig::pipe("memory", |limits| async move {
        let (sender, mut pipes) = mpsc::unbounded_channel();
        let memory = Memory::new(move |pipe| {
            let _ = sender.send(pipe);
            async {}
        })
        .limits(limits);
        Ok((memory, futures::stream::poll_fn(move |cx| pipes.poll_recv(cx))))
    })
}

fn stdio(command: PathBuf) -> Rig {
    Rig::pipe("stdio", move |limits| {
        let child = Stdio::new(&command).arg("relay").limits(limits);
        async move {
            let (listener, port) = listen().await?;
            Ok((child.arg(port.to_string()), sockets(listener)))
        }
    })
}

//! A server on a pipe.

use super::switchboard::{Connection, Slot};
use super::{Arrival, Delivery, Frame, Peer, Switchboard};
use crate::recording::Reply;
use async_trait::async_trait;
use futures::Stream;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite};

pub(crate) struct Lines {
    /// The latest connection.
    pipe: Slot,
}

impl Lines {
    pub(crate) fn start<P>(pipes: impl Stream<Item = P> + Send + 'static, delivery: Delivery) -> (Self, Switchboard)
    where
        P: AsyncRead + AsyncWrite + Send + 'static,
    {
        let pipe = Slot::default();
        let peer = Self { pipe: pipe.clone() };
        let read = move |connection: Connection| {
            pipe.fill(&connection.outlet);
            read(connection)
        };
        (peer, Switchboard::start(pipes, delivery, read))
    }
}

async fn read(mut connection: Connection) -> Result<(), String> {
    while connection.reader.fill_buf().await.is_ok_and(|bytes| !bytes.is_empty()) {
        connection.stall.pass().await;
        let mut line = Vec::new();
        let _ = connection.reader.read_until(b'\n', &mut line).await;
        if !line.ends_with(b"\n") {
            return Err(format!("the client left a line unfinished: {}", mcp_protocol::excerpt(&line)));
        }
        connection.deliver(&line, None)?;
    }
    Ok(())
}

#[async_trait]
impl Peer for Lines {
    async fn accept(&mut self, _: Arrival, reply: Option<&Reply>) -> Result<(), String> {
        reply.map_or(Ok(()), |_| Err("a pipe has no HTTP replies; the case needs \"http\" or \"sse\"".into()))
    }

    async fn send(&mut self, frame: Frame<'_>) -> Result<bool, String> {
        let pipe = self.pipe.filled().await;
        pipe.write("", [frame.text, pipe.delivery.newline()].concat().repeat(frame.times).as_bytes()).await;
        Ok(true)
    }
}

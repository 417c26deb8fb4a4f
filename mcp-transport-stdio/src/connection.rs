//! A running server as a [`Transport`].

use crate::{platform::Tree, stderr::Stderr, stdout, supervisor::Supervisor};
use mcp_protocol::transport::{
    Call, Diagnostics, Exchange, Incoming, Limits, LineWriter, Mux, Transport, TransportError, async_trait,
};
use mcp_protocol::{ProtocolVersion, jsonrpc::Message};
use std::{io, process::Command};

/// Dropping it drops the stream that `mux` reads, which stops the server.
pub(crate) struct Connection {
    mux: Mux,
    stderr: Stderr,
    supervisor: Supervisor,
}

impl Connection {
    pub(crate) fn open(command: Command, limits: Limits) -> io::Result<(Self, Incoming)> {
        let (tree, pipes) = Tree::spawn(command)?;
        let stderr = Stderr::new(pipes.stderr);
        let supervisor = Supervisor::start(tree, stderr.clone());
        let frames = stdout::frames(pipes.stdout, supervisor.clone(), limits);
        let (mux, incoming) = Mux::new(frames, LineWriter::new(pipes.stdin), limits);
        Ok((Self { mux, stderr, supervisor }, incoming))
    }
}

#[async_trait]
impl Transport for Connection {
    fn request(&self, call: Call) -> Exchange {
        self.mux.request(call)
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        match self.mux.send(message, version).await {
            Ok(()) => Ok(()),
            Err(error) => Err(self.supervisor.death_or(error).await),
        }
    }

    async fn session_started(&self, _: ProtocolVersion) {
        self.stderr.dismiss();
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.supervisor.stop();
        self.mux.close().await?;
        self.supervisor.stopped().await
    }

    fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.mux.diagnostics();
        diagnostics.stderr = self.stderr.lines();
        diagnostics.last_words = self.stderr.cause();
        diagnostics
    }
}

//! A transport to a server in the same process.

use super::{Connect, Incoming, Limits, Mux, Transport, TransportError, async_trait};
use futures::future::{BoxFuture, FutureExt};
use std::fmt;
use tokio::io::DuplexStream;

/// As much as an operating system's pipe holds.
const PIPE_SIZE: usize = 64 << 10;

/// Connects to a function that serves lines of JSON, as a stdio server would, with no process.
///
/// ```
/// use mcp_protocol::transport::{Call, Connect, Memory};
/// use mcp_protocol::{Object, ProtocolVersion, jsonrpc::Request};
/// use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let server = Memory::new(|pipe| async move {
///     let mut pipe = BufReader::new(pipe);
///     pipe.read_line(&mut String::new()).await.unwrap();
///     pipe.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n").await.unwrap();
/// });
/// let (transport, _incoming) = server.connect().await?;
/// let ping = Call::new(Request::new(1, "ping", &())?, ProtocolVersion::LATEST_LEGACY);
/// assert!(transport.request(ping).response().await?.result::<Object>()?.is_empty());
/// # Ok(()) }
/// ```
pub struct Memory {
    serve: Box<dyn Fn(DuplexStream) -> BoxFuture<'static, ()> + Send + Sync>,
    limits: Limits,
}

impl Memory {
    /// Spawns `serve` for each connection. It should return when its pipe ends.
    pub fn new<F>(serve: impl Fn(DuplexStream) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        Self { serve: Box::new(move |pipe| serve(pipe).boxed()), limits: Limits::default() }
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
}

#[async_trait]
impl Connect for Memory {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (near, far) = tokio::io::duplex(PIPE_SIZE);
        tokio::spawn((self.serve)(far));
        let (read, write) = tokio::io::split(near);
        let (mux, incoming) = Mux::lines(read, write, self.limits);
        Ok((Box::new(mux), incoming))
    }

    fn name(&self) -> &'static str {
        "memory"
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("limits", &self.limits).finish_non_exhaustive()
    }
}

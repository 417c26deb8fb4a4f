//! A small MCP server for tests and demonstrations. It shares no codec with the client.
//!
//! | Tool | Arguments | Does |
//! |---|---|---|
//! | `add` | `a`, `b` | Gives the sum of two integers as text, and as `{"sum": 8}` |
//! | `echo` | `text` | Gives the text back |
//! | `slow` | `steps` (5), `delay_ms` (200) | Reports progress after each step, and can be cancelled |
//! | `fail` | `message` | Reports a tool error |
//! | `image` | | Gives a caption and a PNG |
//! | `ask` | | Elicits a form (`name`, and `excited`, which defaults to true), then greets |
//! | `toggle` | | Adds the tool `multiply`, or takes it away, and announces the change |
//!
//! Its resources are `sample://readme`, `sample://logo.png` and `sample://clock`, which changes every second, and its
//! template is `sample://greeting/{name}`. Its prompt is `review` (`code`, `language`). `language` and the template's
//! `name` have completions.
//!
//! ```
//! use mcp_conformance::sample::{Era, Sample};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> std::io::Result<()> {
//! let server = Sample::new(Era::Both).http().await?;
//! assert!(server.url().starts_with("http://127.0.0.1:"));
//! # Ok(()) }
//! ```

mod changes;
mod library;
mod state;
mod tools;
mod visit;

pub use state::Era;

use crate::serve::{self, Conversation, Listening, Outbox, Service};
use mcp_protocol::transport::Memory;
use state::State;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use tokio::io::{AsyncRead, AsyncWrite};

/// The sample server. Clones are the same server: they share one list of tools.
#[derive(Debug, Clone, Default)]
pub struct Sample(Arc<State>);

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

impl Sample {
    /// A server that speaks `era`.
    pub fn new(era: Era) -> Self {
        Self(Arc::new(State { era, ..State::default() }))
    }

    /// Serves one client, a message to a line, until its input ends.
    pub async fn serve_lines(&self, read: impl AsyncRead + Unpin, write: impl AsyncWrite + Unpin) -> io::Result<()> {
        serve::lines(self, read, write).await
    }

    /// A transport to this server that needs no process or socket.
    pub fn memory(&self) -> Memory {
        let sample = self.clone();
        Memory::new(move |pipe| {
            let (sample, (read, write)) = (sample.clone(), tokio::io::split(pipe));
            // A pipe in memory fails only when the client has gone.
            async move { drop(sample.serve_lines(read, write).await) }
        })
    }

    /// Serves Streamable HTTP on a free loopback port.
    pub async fn http(&self) -> io::Result<Listening> {
        self.http_on(ANY_PORT).await
    }

    /// Serves Streamable HTTP at `address`, under `/mcp`.
    pub async fn http_on(&self, address: SocketAddr) -> io::Result<Listening> {
        serve::http(Arc::new(self.clone()), address).await
    }

    /// Serves the legacy HTTP+SSE transport on a free loopback port.
    pub async fn sse(&self) -> io::Result<Listening> {
        self.sse_on(ANY_PORT).await
    }

    /// Serves the legacy HTTP+SSE transport at `address`, under `/sse`.
    pub async fn sse_on(&self, address: SocketAddr) -> io::Result<Listening> {
        serve::sse(Arc::new(self.clone()), address).await
    }

    /// How many `tools/call` requests have begun.
    pub fn calls_started(&self) -> usize {
        self.0.calls_started.load(Ordering::SeqCst)
    }

    /// How many have neither finished nor been cancelled.
    pub fn calls_running(&self) -> usize {
        self.0.calls_running.load(Ordering::SeqCst)
    }
}

impl Service for Sample {
    fn speaks_modern(&self) -> bool {
        self.0.era != Era::Legacy
    }

    fn open(&self, outbox: Outbox) -> Arc<dyn Conversation> {
        Arc::new(visit::Visit::new(self.0.clone(), outbox))
    }
}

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
mod tools;
mod visit;

use crate::serve::{self, Conversation, Listening, Outbox, Service};
use mcp_protocol::transport::Memory;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;

/// Which revisions a [`Sample`] speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "suite", derive(clap::ValueEnum))]
pub enum Era {
    /// 2026-07-28 only.
    Modern,
    /// 2024-11-05 to 2025-11-25.
    Legacy,
    /// Whichever the client opens with.
    #[default]
    Both,
}

/// The sample server. Clones are the same server: they share one list of tools.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    era: Era,
    /// Whether `multiply` is listed.
    toggled: watch::Sender<bool>,
    calls: Arc<Calls>,
}

#[derive(Debug, Default)]
struct Calls {
    started: AtomicUsize,
    running: AtomicUsize,
}

const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

impl Sample {
    /// A server that speaks `era`.
    pub fn new(era: Era) -> Self {
        Self { era, ..Self::default() }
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
        self.calls.started.load(Ordering::SeqCst)
    }

    /// How many have neither finished nor been cancelled.
    pub fn calls_running(&self) -> usize {
        self.calls.running.load(Ordering::SeqCst)
    }

    /// Counts a call as running until the guard is dropped.
    fn count_call(&self) -> impl Drop {
        struct Running(Arc<Calls>);
        impl Drop for Running {
            fn drop(&mut self) {
                self.0.running.fetch_sub(1, Ordering::SeqCst);
            }
        }
        self.calls.running.fetch_add(1, Ordering::SeqCst);
        self.calls.started.fetch_add(1, Ordering::SeqCst);
        Running(self.calls.clone())
    }
}

impl Service for Sample {
    fn speaks_modern(&self) -> bool {
        self.era != Era::Legacy
    }

    fn open(&self, outbox: Outbox) -> Arc<dyn Conversation> {
        Arc::new(visit::Visit::new(self.clone(), outbox))
    }
}

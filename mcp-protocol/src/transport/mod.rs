//! How a client reaches a server, and the parts that a transport is built from.
//!
//! A transport implements [`Connect`] and [`Transport`]. One that is a two-way pipe, such as a socket, hands its two
//! halves to a [`Mux`] and is done:
//!
//! ```
//! use mcp_protocol::transport::{Connect, Incoming, Limits, Mux, Transport, TransportError, async_trait};
//! # async fn dial() -> std::io::Result<tokio::io::DuplexStream> { Ok(tokio::io::duplex(64).0) }
//!
//! struct Socket;
//!
//! #[async_trait]
//! impl Connect for Socket {
//!     async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
//!         let (read, write) = tokio::io::split(dial().await.map_err(TransportError::connect)?);
//!         let (mux, incoming) = Mux::lines(read, write, Limits::default());
//!         Ok((Box::new(mux), incoming))
//!     }
//! }
//! ```

mod backlog;
mod call;
mod contract;
mod error;
mod exchange;
mod incoming;
mod limits;
mod lines;
mod memory;
mod mux;
mod outbox;
mod router;

pub use async_trait::async_trait;
pub use call::Call;
pub use contract::{Connect, Diagnostics, Transport};
pub use error::{TransportError, TransportErrorKind};
pub use exchange::Exchange;
pub use incoming::{Incoming, IncomingSender};
pub use limits::Limits;
pub use lines::{LineReader, LineWriter};
pub use memory::Memory;
pub use mux::Mux;
pub use router::{Router, Ticket};

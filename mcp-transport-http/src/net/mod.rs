//! From a URL to an HTTP/1.1 connection. Nothing here knows MCP.

mod connection;
mod dial;
mod error;
mod pool;
mod proxy;
mod socket;
mod tls;

pub(crate) use connection::SendFailure;
pub(crate) use dial::{Dialer, Permit, Route, resolve};
pub(crate) use pool::{Pool, RawBody};
pub(crate) use tls::Tls;

//! From a URL to an HTTP/1.1 connection. Nothing here knows MCP.

mod connection;
mod dial;
mod error;
mod head;
mod pool;
mod proxy;
mod raw_body;
mod socket;
mod tls;

pub(crate) use connection::SendFailure;
pub(crate) use dial::{Dialer, Permit, Route, resolve};
pub(crate) use head::Head;
pub(crate) use pool::Pool;
pub(crate) use raw_body::RawBody;
pub(crate) use tls::Tls;

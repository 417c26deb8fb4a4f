//! Which servers to use, built in code or read from a file.

mod connect;
#[cfg(feature = "http")]
mod endpoint;
mod model;
#[cfg(feature = "oauth")]
mod oauth;
mod server;

pub use model::Config;
pub use server::{Address, Custom, HeaderCallback, Process, Remote, RemoteKind, Server, SoftErrors};

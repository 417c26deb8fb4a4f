//! Which servers to use, built in code or read from a file.

mod connect;
mod credentials;
#[cfg(feature = "http")]
mod endpoint;
#[cfg(feature = "config")]
mod file;
mod model;
#[cfg(feature = "oauth")]
mod oauth;
mod server;

#[cfg(feature = "config")]
pub use file::{Discovered, Editor, Format, Loader, ServerSummary, Summary, parse_duration};
pub use model::Config;
pub use server::{Address, Custom, HeaderCallback, Process, Remote, RemoteKind, Server, SoftErrors};

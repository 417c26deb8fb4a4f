//! Which servers to use, built in code or read from a file.

mod address;
mod connect;
mod credentials;
#[cfg(feature = "http")]
mod endpoint;
#[cfg(feature = "config")]
mod file;
mod model;
#[cfg(feature = "oauth")]
mod oauth;
#[cfg(feature = "config")]
mod sections;
mod server;

pub use address::{Address, Custom, HeaderCallback, Process, Remote, RemoteKind};
#[cfg(feature = "config")]
pub use file::{Discovered, Editor, Format, Loader, ServerSummary, Summary, parse_duration};
pub use model::Config;
pub use server::{Server, SoftErrors};

//! Which servers to use, built in code or read from a file.

mod connect;
mod model;
mod server;

pub use model::Config;
pub use server::{Address, Custom, Process, Remote, RemoteKind, Server, SoftErrors};

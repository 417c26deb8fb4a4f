//! MCP over HTTP: sessions, requests and their streams.

mod answer;
mod listen;
mod mirror;
mod pending;
mod reopen;
mod side_channel;
mod state;
mod streamable;

pub use side_channel::SideChannel;
pub use streamable::StreamableHttp;

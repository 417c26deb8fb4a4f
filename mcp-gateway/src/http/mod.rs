//! Streamable HTTP at `/mcp`, `/healthz`, and the management API under `/api`.

mod admin;
mod guard;
mod listener;
mod mcp;
mod mirror;
mod reply;
mod route;
mod stream;

pub use listener::Listener;

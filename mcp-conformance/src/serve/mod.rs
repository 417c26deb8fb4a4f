//! The server's side of each transport, for anything that can answer a request.

mod http;
mod lines;
mod listening;
mod session;
mod sse;

pub(crate) use http::http;
pub(crate) use lines::lines;
pub use listening::Listening;
pub(crate) use session::{Caller, Conversation, Outbox, Service};
pub(crate) use sse::sse;

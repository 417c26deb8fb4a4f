//! The far end of a replay. It has its own framing, and imports no codec or header code from the client.

mod http;
mod lines;
mod outlet;
mod post;
mod sse;
mod switchboard;

pub(crate) use http::Http;
pub use http::Replies;
pub(crate) use lines::Lines;
pub use outlet::Delivery;
pub(crate) use sse::Sse;
pub(crate) use switchboard::{Arrival, Connections, Switchboard};

use crate::recording::Reply;
use async_trait::async_trait;
use serde_json::Value;

/// Something for the server to send.
pub(crate) struct Frame<'a> {
    pub(crate) text: &'a str,
    /// What `text` says, or null if it is raw.
    pub(crate) message: &'a Value,
    pub(crate) times: usize,
    /// The request whose stream carries it.
    pub(crate) on: Option<&'a Value>,
    /// The request whose stream will do, if there is no other way.
    pub(crate) latest: Option<&'a Value>,
}

/// What a transport's server does. An error says how the client broke the protocol.
#[async_trait]
pub(crate) trait Peer: Send + Sync {
    /// Takes a client's message. With a `reply`, that is all that the client gets for it.
    async fn accept(&mut self, arrival: Arrival, reply: Option<&Reply>) -> Result<(), String>;

    /// Returns false if no stream is open to carry it, as after a cancellation.
    async fn send(&mut self, frame: Frame<'_>) -> Result<bool, String>;

    /// If `request` is cancelled by closing its stream, waits for that and returns true.
    async fn hung_up(&self, _request: &Value) -> bool {
        false
    }
}

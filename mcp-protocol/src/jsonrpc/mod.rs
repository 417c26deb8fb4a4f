//! JSON-RPC 2.0.
//!
//! A [`Message`] is its bytes plus the few facts needed to route them. Its payload is decoded once, by whoever
//! knows what type to expect, and members that nobody reads are never lost.

mod envelope;
mod error;
mod id;
mod message;
mod request;
mod response;

pub use error::RpcError;
pub use id::RequestId;
pub use message::Message;
pub use request::{Notification, Request};
pub use response::{Response, ResponseError};

//! The Model Context Protocol as types, and the contract between a client and its transports.
//!
//! - [`jsonrpc`]: messages that stay as their bytes until someone reads them.
//! - [`model`]: what the messages carry, for every [`ProtocolVersion`].
//! - [`transport`]: the [`Transport`](transport::Transport) trait, and the parts to build one from.
//!
//! Nothing here opens a process or a socket.
//!
//! ```
//! use mcp_protocol::{jsonrpc::Message, model::CallToolResult};
//!
//! let frame = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"8"}]}}"#;
//! let Some(Message::Response(response)) = Message::parse(frame.into()) else { panic!("not a response") };
//! let result: CallToolResult = response.result()?;
//! assert_eq!(result.content[0].as_text(), Some("8"));
//! # Ok::<(), mcp_protocol::jsonrpc::ResponseError>(())
//! ```

#[macro_use]
mod json;
pub mod jsonrpc;
pub mod meta;
pub mod method;
pub mod model;
mod sync;
mod text;
pub mod transport;
mod version;
pub mod wait;

pub use json::{Decode, Json, Object};
pub use sync::Lock;
pub use text::{excerpt, printable};
pub use version::{ProtocolVersion, UnknownVersion};

#![doc = include_str!("../README.md")]

mod client;
mod concurrent;
pub mod config;
mod error;
mod event;
#[cfg(feature = "export")]
mod export;
mod fingerprint;
mod handlers;
mod host;
mod hub;
mod link;
mod listing;
#[cfg(feature = "oauth")]
pub mod oauth;
mod operation;
pub mod quota;
mod secrets;
mod settings;
mod status;
mod suggest;
mod tool;

pub use client::{Client, ClientBuilder, Started, Subscription, TaskHandle};
pub use config::{Config, Server};
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, EventKind, Events};
#[cfg(feature = "export")]
pub use export::{Answer, ModelCall, Provider};
pub use handlers::{Asker, Handlers};
pub use host::Host;
pub use hub::{Catalog, Exposed, Hub, HubBuilder, Merged, PendingCall};
pub use listing::{Listing, SetAside};
pub use mcp_protocol as protocol;
pub use operation::Operation;
pub use secrets::Secrets;
pub use settings::{Repeat, Revision, Settings};
pub use status::{ServerInfo, State, Status};
pub use tool::{ToolOutput, ToolSpec};

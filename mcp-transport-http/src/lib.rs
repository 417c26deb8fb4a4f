#![doc = include_str!("../README.md")]

mod authorizer;
mod body;
mod buffer;
mod builder;
mod cookies;
mod endpoint;
pub mod events;
#[cfg_attr(not(feature = "oauth"), allow(dead_code, reason = "only OAuth fetches from other URLs"))]
mod fetch;
mod headers;
mod net;
#[cfg(feature = "oauth")]
pub mod oauth;
mod refusal;
mod session;

pub use authorizer::{Attempt, Authorizer, Challenge};
pub use builder::EndpointBuilder;
pub use endpoint::Endpoint;
pub use session::{SideChannel, StreamableHttp};
pub use {http, url};

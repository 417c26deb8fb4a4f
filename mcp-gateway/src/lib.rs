#![doc = include_str!("../README.md")]

mod access;
mod call_log;
mod changes;
mod gateway;
mod http;
mod inbound;
pub mod install;
mod lines;
mod methods;
mod outbox;
mod peer;
mod questions;
mod relay;
mod reload;
mod secret;
mod session;
mod settings;
mod source;
mod tenant;
mod translate;
mod waiting;

pub use gateway::Gateway;
pub use http::Listener;
pub use secret::Secret;
pub use settings::{Admin, Settings, Token};
pub use source::Source;

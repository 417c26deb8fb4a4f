//! The client of one server.

mod builder;
mod call;
mod flight;
mod handle;
mod input;
mod list;
mod requests;
mod send;
#[cfg(feature = "skills")]
mod skills;
mod subscribe;
mod task;

pub use builder::ClientBuilder;
pub(crate) use call::ToolCall;
pub use handle::Client;
pub use subscribe::Subscription;
pub use task::{Started, TaskHandle};

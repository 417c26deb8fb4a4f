//! Many servers behind one catalog.

mod builder;
mod call;
mod catalog;
mod change;
mod connection;
mod handle;
mod member;
mod merge;
mod naming;
mod policy;
mod prompts;
mod registry;
mod resolve;
mod resources;
mod view;

pub use builder::HubBuilder;
pub use catalog::{Catalog, Exposed};
pub use handle::Hub;
pub use merge::Merged;
pub use policy::PendingCall;

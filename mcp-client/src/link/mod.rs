//! Keeps one server connected: finds its era, answers what it sends unasked, and brings it back when it goes.

mod cache;
mod context;
mod dispatch;
mod handshake;
mod ladder;
mod listen;
mod outbound;
mod session;
mod supervisor;

pub(crate) use cache::{Access, Freshness};
pub(crate) use context::{Context, Observer, Pauses};
pub(crate) use dispatch::{Questions, announce_all, on_notification};
pub(crate) use ladder::Dialer;
pub(crate) use listen::listen;
pub(crate) use outbound::Outbound;
pub(crate) use session::Session;
pub(crate) use supervisor::Link;

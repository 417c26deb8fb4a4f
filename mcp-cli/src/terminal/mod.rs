//! Standard error: warnings, progress and logs.

mod activity;
mod log;
mod message;
pub(crate) mod screen;

pub(crate) use activity::{spin, with_progress};
pub(crate) use log::{GatewayLog, log_the_wire};
pub(crate) use message::{error, note, warn, warn_about};

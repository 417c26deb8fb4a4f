//! Runs the real `weft` binary.

mod batch;
mod call;
mod catalog;
mod failures;
mod home;
#[cfg(unix)]
mod scripted;
#[cfg(unix)]
mod signals;
mod sources;
#[cfg(unix)]
mod terminal;

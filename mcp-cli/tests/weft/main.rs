//! Runs the real `weft` binary.

mod batch;
mod call;
mod catalog;
mod failures;
mod home;
#[cfg(unix)]
mod scripted;
mod serve;
#[cfg(unix)]
mod signals;
mod sources;
#[cfg(unix)]
mod terminal;

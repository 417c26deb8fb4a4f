//! Checks that an MCP transport, and the client above it, behave.
//!
//! - A `Suite` replays each `Recording` on each `Rig`: a transport, with a scripted server at its far end.
//! - A `Recorder` writes a live session down, and a `Playback` stands in for the server that was recorded.
//! - [`sample`] is a small server for tests and demonstrations, on every transport and in both eras.
//!
//! The feature `suite`, on by default, has all but the sample server.

#[cfg(feature = "suite")]
mod matrix;
#[cfg(feature = "suite")]
mod peer;
#[cfg(feature = "suite")]
mod playback;
#[cfg(feature = "suite")]
mod record;
#[cfg(feature = "suite")]
mod recording;
#[cfg(feature = "suite")]
mod replay;
#[cfg(feature = "suite")]
mod report;
#[cfg(feature = "suite")]
mod rig;
#[cfg(feature = "suite")]
mod session;
#[cfg(feature = "suite")]
mod suite;

pub mod sample;
mod serve;
mod wire;

pub use serve::Listening;
#[cfg(feature = "suite")]
pub use {
    matrix::matrix,
    peer::{Delivery, Replies},
    playback::Playback,
    record::{Recorder, Transcript},
    recording::{FormatError, Level, Need, Recording},
    replay::Failure,
    report::{Outcome, Report, Run},
    rig::Rig,
    suite::{Suite, check},
};

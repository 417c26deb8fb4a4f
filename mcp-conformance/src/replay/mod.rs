//! Plays one recording between a transport and its far end.

mod client;
mod diff;
mod failure;
mod far;
mod transport;

pub use failure::Failure;

use crate::recording::{Level, Recording};
use crate::rig::Ends;
use failure::Deadline;
use far::Far;
use std::time::Duration;

pub(crate) async fn replay(recording: &Recording, level: Level, ends: Ends, deadline: Duration) -> Result<(), Failure> {
    let far = Far::new(ends.peer, ends.switchboard, level, Deadline(deadline));
    match level {
        Level::Transport => transport::replay(recording, ends.connect, far).await,
        Level::Client => client::replay(recording, ends.connect, far).await,
    }
}

//! Plays one recording between a transport and its far end.

mod client;
mod diff;
mod far;
mod transport;

use crate::recording::{Level, Recording};
use crate::rig::Ends;
use far::Far;
use std::time::Duration;

/// What went wrong, and at which line of the recording.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The line, counting from 1.
    pub line: usize,
    /// What was expected there, and what happened.
    pub message: String,
}

/// Gives an error its line.
trait At<T> {
    fn at(self, line: usize) -> Result<T, Failure>;
}

impl<T> At<T> for Result<T, String> {
    fn at(self, line: usize) -> Result<T, Failure> {
        self.map_err(|message| Failure { line, message })
    }
}

/// How long any one thing may take.
#[derive(Clone, Copy)]
struct Deadline(Duration);

impl Deadline {
    async fn wait<T>(self, what: &str, future: impl Future<Output = T>) -> Result<T, String> {
        tokio::time::timeout(self.0, future).await.map_err(|_| format!("waited {:?} in vain for {what}", self.0))
    }
}

pub(crate) async fn replay(recording: &Recording, level: Level, ends: Ends, deadline: Duration) -> Result<(), Failure> {
    let far = Far::new(ends.peer, ends.switchboard, level, Deadline(deadline));
    match level {
        Level::Transport => transport::replay(recording, ends.connect, far).await,
        Level::Client => client::replay(recording, ends.connect, far).await,
    }
}

/// Where a failure after the last step is reported.
fn last_line(recording: &Recording) -> usize {
    recording.steps.last().map_or(1, |step| step.line)
}

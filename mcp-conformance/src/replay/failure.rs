//! How a replay fails: at a line, and perhaps by waiting too long.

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
pub(super) trait At<T> {
    fn at(self, line: usize) -> Result<T, Failure>;
}

impl<T> At<T> for Result<T, String> {
    fn at(self, line: usize) -> Result<T, Failure> {
        self.map_err(|message| Failure { line, message })
    }
}

/// How long any one thing may take.
#[derive(Clone, Copy)]
pub(super) struct Deadline(pub(super) Duration);

impl Deadline {
    pub(super) async fn wait<T>(self, what: &str, future: impl Future<Output = T>) -> Result<T, String> {
        tokio::time::timeout(self.0, future).await.map_err(|_| format!("waited {:?} in vain for {what}", self.0))
    }
}

//! All that differs between systems. Each has a `Tree`: a child and its descendants, which a drop kills and reaps.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use unix::{DEFAULT_PATH, INHERITED, Tree, is_path_variable};
#[cfg(windows)]
pub(crate) use windows::{DEFAULT_PATH, INHERITED, Tree, is_path_variable};

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

/// Linux gives a user 64 MiB of pipes, and past that shrinks every new pipe of theirs. We take at most a quarter.
static ENLARGEMENTS_LEFT: AtomicUsize = AtomicUsize::new(16);

pub(crate) struct Pipes {
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

/// The right to a pipe of 1 MiB, through which a large message takes a sixteenth of the wake-ups.
pub(crate) struct Enlargement(());

impl Enlargement {
    pub(crate) fn of(_pipe: &ChildStdout) -> Option<Self> {
        ENLARGEMENTS_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).ok()?;
        // If this is refused, the pipe keeps its size.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(_pipe, 1 << 20);
        Some(Self(()))
    }
}

impl Drop for Enlargement {
    fn drop(&mut self) {
        ENLARGEMENTS_LEFT.fetch_add(1, Relaxed);
    }
}

//! Writes to standard output.

use super::json::push_json;
use crate::exit::{Exit, Failure, Result};
use serde::Serialize;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether a write has found that nobody reads any more.
pub(crate) fn is_closed() -> bool {
    IS_CLOSED.load(Relaxed)
}

/// Writes `bytes` as they are. A closed pipe ends the command quietly.
pub(crate) async fn print(bytes: impl Into<Vec<u8>>) -> Result<()> {
    write(bytes.into()).await?;
    if is_closed() { Err(Failure::quiet(Exit::Done)) } else { Ok(()) }
}

/// Writes `value` as one line of JSON.
pub(crate) async fn print_json(value: &impl Serialize) -> Result<()> {
    let mut line = Vec::new();
    push_json(&mut line, value)?;
    print(line).await
}

/// Goes on after a closed pipe, for a command whose exit code still matters. Another thread does the writing, so a slow
/// reader holds up no signal.
pub(crate) async fn write(bytes: Vec<u8>) -> Result<()> {
    // `tokio::io::stdout` would copy the bytes, and go to that thread a second time to flush.
    let writing =
        tokio::task::spawn_blocking(move || io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()));
    match writing.await.map_err(io::Error::other).flatten() {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::BrokenPipe => IS_CLOSED.store(true, Relaxed),
        Err(error) => return Err(Failure::usage(format_args!("cannot write to standard output: {error}"))),
    }
    Ok(())
}

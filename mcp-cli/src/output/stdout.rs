//! Standard output, which holds only the result.

mod content;
mod json;
mod table;

pub(crate) use content::{Display, Part};
pub(crate) use json::{error_json, joined, push_json};
pub(crate) use table::{Overflow, Table};

use crate::exit::{Exit, Failure, Result};
use mcp_client::protocol::printable;
use serde::Serialize;
use std::io::{self, ErrorKind};
use tokio::io::AsyncWriteExt;

/// Writes `bytes` as they are. A closed pipe ends the command quietly.
pub(crate) async fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    write(bytes.as_ref()).await?.then_some(()).ok_or(Failure::quiet(Exit::Done))
}

/// Writes `value` as one line of JSON.
pub(crate) async fn print_json(value: &impl Serialize) -> Result<()> {
    let mut line = Vec::new();
    push_json(&mut line, value)?;
    print(line).await
}

/// Returns whether anyone still reads. Another thread does the writing, so a slow reader holds up no signal.
pub(crate) async fn write(bytes: &[u8]) -> Result<bool> {
    let mut stdout = tokio::io::stdout();
    let written: io::Result<()> = async { stdout.write_all(bytes).await.and(stdout.flush().await) }.await;
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Failure::usage(format_args!("cannot write to standard output: {error}"))),
    }
}

/// A server's text as one harmless line.
pub(crate) fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// The first paragraph of a description.
pub(crate) fn summary(description: Option<&str>) -> String {
    let lines = description.unwrap_or_default().trim_start().lines();
    lines.take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" ")
}

//! The lines of a batch.

use super::json::{MOST_BYTES, decoded, object};
use futures::{Stream, StreamExt, stream};
use mcp_client::protocol::Json;
use mcp_client::{Error, ErrorKind, Result};
use std::io::{self, BufRead, BufReader, Read};
use tokio::sync::mpsc;

/// One call.
pub(crate) struct Request {
    pub(crate) tool: String,
    pub(crate) arguments: Json,
}

/// Each line of standard input that is not blank. Only a few buffers are read ahead.
pub(crate) fn requests() -> impl Stream<Item = Result<Request>> + Unpin {
    let (sender, mut receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut reader = BufReader::with_capacity(64 << 10, decoded(io::stdin()));
        let (mut line, mut ready) = (Vec::new(), Vec::new());
        for number in 1u64.. {
            let invalid = |why| Error::new(ErrorKind::InvalidArguments, format_args!("line {number}: {why}"));
            let read = read_line(&mut reader, &mut line);
            // Files that were joined have a byte order mark at the start of each.
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            match &read {
                Ok(_) if text.trim_ascii().is_empty() => {}
                Ok(_) => ready.push(parse(text.strip_suffix(b"\n").unwrap_or(text)).map_err(invalid)),
                Err(why) => ready.push(Err(invalid(format!("cannot read standard input: {why}")))),
            }
            // What is ready goes out before a read that could block.
            let (ended, may_block) = (!matches!(read, Ok(1..)), !reader.buffer().contains(&b'\n'));
            if (may_block && !ready.is_empty() && sender.blocking_send(std::mem::take(&mut ready)).is_err()) || ended {
                return;
            }
        }
    });
    stream::poll_fn(move |context| receiver.poll_recv(context)).flat_map(stream::iter)
}

/// Keeps no more of a line than it takes to tell that it is too long.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    line.clear();
    let length = reader.take(MOST_BYTES as u64 + 1).read_until(b'\n', line)?;
    if length > MOST_BYTES && !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    Ok(length)
}

fn parse(line: &[u8]) -> Result<Request, String> {
    let mut members = object(line).map_err(|why| why.replace(" at line 1 column ", " at column "))?;
    let tool = members.remove("tool").and_then(|tool| tool.to().ok());
    let tool = tool.ok_or(r#"no tool is named; write {"tool": "NAME", "arguments": {...}}"#)?;
    let arguments = members.remove("arguments");
    // A call whose arguments are under another key must not run without them.
    match members.iter().find(|(key, _)| arguments.is_none() && *key != "id") {
        Some((key, _)) => Err(format!(r#"unknown key {key:?}; the tool's arguments go under "arguments""#)),
        None => Ok(Request { tool, arguments: arguments.unwrap_or_default() }),
    }
}

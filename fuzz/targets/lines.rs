//! Any bytes, in reads of any size, give the lines that splitting them whole does.
#![no_main]

use futures::{FutureExt, StreamExt};
use mcp_protocol::transport::{Limits, LineReader, TransportErrorKind};
use tokio::io::{AsyncRead, AsyncReadExt};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [read_size, limit, bytes @ ..] = input else { return };
    let mut limits = Limits::default();
    limits.max_message_bytes = usize::from(*limit);
    let nothing: Box<dyn AsyncRead + Unpin> = Box::new(&[][..]);
    let source = bytes.rchunks(usize::from(*read_size) + 1).fold(nothing, |rest, read| Box::new(read.chain(rest)));
    let mut reader = LineReader::new(source, limits);
    let mut next = || reader.next().now_or_never().expect("a slice never waits");
    for (index, raw) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
        let line = raw.trim_ascii_end();
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let is_lsp = index == 0 && line.to_ascii_lowercase().starts_with(b"content-length:");
        let may_be_cut_short = !raw.ends_with(b"\n")
            && line.starts_with(b"{")
            && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err();
        let Some(outcome) = next() else { return assert!(may_be_cut_short, "a line is lost") };
        match outcome {
            Ok(read) => assert!(read == line && line.len() <= limits.max_message_bytes && !is_lsp),
            Err(error) => {
                // White space at the end counts only while the line is unfinished.
                let is_long = raw.len() > limits.max_message_bytes;
                assert!(if error.kind() == TransportErrorKind::Limit { is_long } else { is_lsp }, "{error}");
                break;
            }
        }
    }
    assert!(next().is_none());
});

//! JSON objects, as people save and pipe them.

use crate::exit::{Failure, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use mcp_client::protocol::Object;
use std::io::{self, Read};

/// As much as a server is expected to take in one message.
pub(super) const MOST_BYTES: usize = 64 << 20;

/// The value of `--args`: JSON, `@FILE`, or `-` for standard input.
pub(crate) async fn arguments(source: &str) -> Result<Object> {
    let owned = source.to_owned();
    let read = tokio::task::spawn_blocking(move || {
        let reader: Box<dyn Read> = match owned.strip_prefix('@').unwrap_or(&owned) {
            "-" => Box::new(io::stdin()),
            path if owned.starts_with('@') => Box::new(std::fs::File::open(path)?),
            _ => return Ok(owned.into_bytes()),
        };
        let mut bytes = Vec::new();
        decoded(reader).take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    });
    let bytes = read.await.map_err(io::Error::other).flatten().map_err(|why| why.to_string());
    let name = if source.starts_with('@') || source == "-" { format!("--args {source}") } else { "--args".into() };
    bytes.and_then(|bytes| object(&bytes)).map_err(|why| Failure::usage(format_args!("{name}: {why}")))
}

/// UTF-8 as it is, and UTF-16 as UTF-8, without the byte order mark.
pub(super) fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

pub(super) fn object(bytes: &[u8]) -> Result<Object, String> {
    if bytes.len() > MOST_BYTES {
        return Err(format!("longer than {} MiB", MOST_BYTES >> 20));
    }
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")?;
    serde_json::from_str(text).map_err(|why| format!("not a JSON object: {why}"))
}

//! Replies that are far past the client's limit.

use crate::usage::MIB;
use flate2::{Compression, write::GzEncoder};
use std::io::{self, Write};

/// In MiB. It is 16 times the default limit, so a client that reads on fails its check and not the machine.
const LENGTH: usize = 1024;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Flood {
    /// One line, body or `data` field.
    Line,
    /// One event, of 1 KiB `data` fields.
    Event,
    /// As `line`, in gzip that is a thousandth of the size.
    Bomb,
}

impl Flood {
    /// Gives `write` the flood, which begins with `opening`, until the client hangs up.
    pub(super) fn pour(self, opening: &str, mut write: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let piece = match self {
            Self::Event => format!("{}\ndata: ", "x".repeat(1017)).repeat(1024),
            Self::Line | Self::Bomb => "x".repeat(MIB),
        };
        let piece = self.encode(piece)?;
        write(&self.encode(format!(r#"{opening}{{"jsonrpc":"2.0","result":""#))?)?;
        (0..LENGTH).try_for_each(|_| write(&piece))
    }

    fn encode(self, text: String) -> io::Result<Vec<u8>> {
        if self != Self::Bomb {
            return Ok(text.into_bytes());
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(text.as_bytes())?;
        encoder.finish()
    }
}

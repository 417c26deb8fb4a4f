//! A server's own record of what it did, which outlives its process.

use anyhow::Result;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::{fmt::Display, io::Write, path::Path};

/// Each line is one unbuffered append, so `SIGKILL` loses none.
pub(crate) struct Ledger(File);

impl Ledger {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self(File::options().create(true).append(true).open(path)?))
    }

    /// Records a run, by the call's number, or any other event, by its name.
    pub(crate) fn record(&self, entry: impl Display) {
        // A kill can cut a write that spans two pages. Lines of one width, a power of two, never do.
        (&self.0).write_all(format!("{:31}\n", entry.to_string()).as_bytes()).expect("the ledger is writable");
    }

    pub(crate) fn len(&self) -> Result<u64> {
        Ok(self.0.metadata()?.len())
    }
}

/// A ledger, read back.
#[derive(Default)]
pub(crate) struct Entries {
    /// How often each call ran.
    pub(crate) runs: BTreeMap<usize, usize>,
    /// How often each other event happened.
    pub(crate) events: BTreeMap<String, usize>,
}

impl Entries {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut entries = Self::default();
        for line in fs::read_to_string(path)?.lines().map(str::trim_end) {
            match line.parse() {
                Ok(call) => *entries.runs.entry(call).or_default() += 1,
                Err(_) => *entries.events.entry(line.to_owned()).or_default() += 1,
            }
        }
        Ok(entries)
    }
}

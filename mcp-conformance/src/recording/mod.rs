//! The recording format: a header, and then one step to a line.

mod header;
mod shorthand;
mod step;

pub(crate) use header::{FORMAT, GetStream, Header};
pub use header::{Level, Need};
pub(crate) use step::{Action, CONNECT, Fault, INCOMING, Reply, Step};

use mcp_protocol::{ProtocolVersion, printable};
use serde_json::Value;
use std::{fmt, fs, path::Path};

/// A session that was recorded, or a case that was written. `docs/conformance.md` gives the format.
#[derive(Debug, Clone)]
pub struct Recording {
    name: String,
    pub(crate) header: Header,
    pub(crate) steps: Vec<Step>,
}

impl Recording {
    /// Reads a file, which gives the recording its name.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FormatError> {
        let name = path.as_ref().display().to_string();
        let bytes = fs::read(path).map_err(|why| FormatError::new(&name, None, why))?;
        Self::decode(&name, &bytes)
    }

    pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<Self, FormatError> {
        match encoding_rs::UTF_8.decode(bytes) {
            (text, _, false) => Self::parse(name, &text),
            (_, _, true) => Err(FormatError::new(name, None, "it is not UTF-8 text")),
        }
    }

    /// Reads the text of a recording.
    ///
    /// ```
    /// let text = r#"{"mcp_recording":1,"purpose":"A ping is answered","origin":"written","revision":"2025-11-25"}
    /// {"client":{"jsonrpc":"2.0","id":1,"method":"ping"},"haeders":{}}"#;
    /// let error = mcp_conformance::Recording::parse("ping", text).unwrap_err();
    /// assert_eq!(error.line(), Some(2));
    /// ```
    pub fn parse(name: &str, text: &str) -> Result<Self, FormatError> {
        let at = |line| move |why: String| FormatError::new(name, Some(line), why);
        let mut lines = (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty());
        let (line, first) = lines.next().ok_or_else(|| FormatError::new(name, None, "it is empty"))?;
        let header = json(first).and_then(Header::parse).map_err(at(line))?;
        let mut steps = Vec::new();
        for (line, text) in lines {
            let step = json(text).and_then(|step| Step::parse(line, step)).map_err(at(line))?;
            steps.extend(shorthand::expand(step, header.revision));
        }
        Ok(Self { name: name.to_owned(), header, steps })
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it shows.
    pub fn purpose(&self) -> &str {
        &self.header.purpose
    }

    /// The revision that the session settles on.
    pub fn revision(&self) -> ProtocolVersion {
        self.header.revision
    }

    /// The levels that it is replayed at.
    pub fn levels(&self) -> impl Iterator<Item = Level> {
        [Level::Transport, Level::Client]
            .into_iter()
            .filter(|level| self.header.level.is_none_or(|only| only == *level))
    }

    /// What it needs of a transport.
    pub fn needs(&self) -> impl Iterator<Item = Need> {
        self.header.needs.iter().copied().chain(self.revision().is_modern().then_some(Need::Modern))
    }

    /// Where a failure after the last step is reported.
    pub(crate) fn last_line(&self) -> usize {
        self.steps.last().map_or(1, |step| step.line)
    }
}

fn json(line: &str) -> Result<Value, String> {
    serde_json::from_str(line).map_err(|why| format!("not JSON: {}", why.to_string().replace("line 1 ", "")))
}

/// Why a recording could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FormatError {
    name: String,
    line: Option<usize>,
    why: String,
}

impl FormatError {
    fn new(name: &str, line: Option<usize>, why: impl fmt::Display) -> Self {
        Self { name: name.to_owned(), line, why: why.to_string() }
    }

    /// The line at fault, counting from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.name, printable(&self.why))
    }
}

impl std::error::Error for FormatError {}

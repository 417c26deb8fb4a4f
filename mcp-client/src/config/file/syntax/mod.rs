//! Turns a file into a tree.

mod json;
mod toml;
mod yaml;

use super::tree::{MAX_DEPTH, Node};
use std::io::Read;
use std::{fs::File, path::Path};

/// The size of one file. 10,000 servers take about 3 MiB.
const MAX_BYTES: usize = 16 << 20;

/// The syntax of a config file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// JSON, with comments and trailing commas allowed.
    Json,
    /// YAML, with anchors and merge keys.
    Yaml,
    /// TOML.
    Toml,
}

impl Format {
    /// By the file's extension or, for a pipe or a name that says nothing, by its first line.
    pub(super) fn of(path: &Path, text: &str) -> Self {
        let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or("");
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json" | "jsonc" | "json5") => Self::Json,
            Some("yaml" | "yml") => Self::Yaml,
            Some("toml") => Self::Toml,
            _ if first.starts_with(['{', '/']) => Self::Json,
            _ if first.starts_with('[') || first.split(':').next().is_some_and(|start| start.contains('=')) => {
                Self::Toml
            }
            _ => Self::Yaml,
        }
    }
}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark. The error does not name the file.
pub(super) fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    check_size(read.map_err(|why| format!("cannot be read: {why}"))?)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        Some(offset) => {
            Err(format!("line {} is not UTF-8 text; save the file as UTF-8", Lines::of(&text).line(offset)))
        }
        None => Ok(text.into_owned()),
    }
}

/// The error is what follows the file's name: `:3:7: expected a comma`. It never quotes the text.
pub(super) fn parse(text: &str, format: Format) -> Result<Node, String> {
    check_size(text.len()).map_err(|why| format!(": {why}"))?;
    let text = plain_lines(text);
    let parsed = match format {
        Format::Json => json::parse(&text),
        Format::Yaml => yaml::parse(&text),
        Format::Toml => toml::parse(&text),
    };
    parsed.map_err(|Mistake { line, column, what }| format!(":{line}:{column}: {what}"))
}

/// `text` with no byte order mark, and `\n` for every line end.
pub(super) fn plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_BYTES { Err(format!("is larger than the limit of {} MiB", MAX_BYTES >> 20)) } else { Ok(()) }
}

fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep")
}

/// A syntax error. Lines and columns count from 1.
struct Mistake {
    line: usize,
    column: usize,
    what: String,
}

impl Mistake {
    /// Adds advice for the slips that a parser's own words do not explain.
    fn new(text: &str, line: usize, column: usize, mut what: String) -> Self {
        let written = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        if what.contains("escape") || what.contains("unicode value") {
            what += "; in a Windows path, write `\\\\` or `/` for each `\\`";
        } else if written.contains(['“', '”', '‘', '’']) {
            what += "; this line has curly quotes, where straight ones are needed";
        } else if written.starts_with("```") {
            what += "; remove the Markdown fence around the text";
        } else if let Some(index) = text.lines().take(line).position(|line| line.contains('\u{a0}')) {
            what += &format!("; line {} has a no-break space, where a plain one may be needed", index + 1);
        }
        Self { line, column, what }
    }
}

/// Finds the line of a byte offset.
struct Lines<'a> {
    text: &'a str,
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }

    fn line(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| *end < offset) + 1
    }

    fn mistake(&self, offset: usize, what: String) -> Mistake {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Mistake::new(self.text, self.line(offset), column, what)
    }
}

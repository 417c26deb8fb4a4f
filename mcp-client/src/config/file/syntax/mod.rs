//! Turns a file into a tree.

mod json;
mod mistake;
mod toml;
mod yaml;

use super::tree::Node;
use mistake::{Lines, Mistake};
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

//! Syntax errors, and where they are.

use crate::config::file::tree::MAX_DEPTH;

pub(super) fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep")
}

/// A syntax error. Lines and columns count from 1.
pub(super) struct Mistake {
    pub(super) line: usize,
    pub(super) column: usize,
    pub(super) what: String,
}

impl Mistake {
    /// Adds advice for the slips that a parser's own words do not explain.
    pub(super) fn new(text: &str, line: usize, column: usize, mut what: String) -> Self {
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
pub(super) struct Lines<'a> {
    pub(super) text: &'a str,
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { text, ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| *end < offset) + 1
    }

    pub(super) fn mistake(&self, offset: usize, what: String) -> Mistake {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Mistake::new(self.text, self.line(offset), column, what)
    }
}

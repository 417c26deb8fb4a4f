//! Makes a server's text safe to show.

use std::borrow::Cow;

/// Long enough for a stack trace's last line, short enough for one line of an error.
const EXCERPT_CHARS: usize = 300;

/// `text` with every character that could command a terminal written as an escape. Line breaks and tabs stay.
///
/// ```
/// assert_eq!(mcp_protocol::printable("a\u{1b}[2J\r\nb"), "a\\u{1b}[2J\nb");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let commands = |c: char| (c.is_control() && c != '\n' && c != '\t') || reorders(c);
    if !text.contains(commands) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if commands(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.into()
}

/// The start of `bytes` as one short, [`printable`] line, for quoting in an error.
///
/// It ends between words where it can, so that a secret is either whole, and can be masked, or absent.
pub fn excerpt(bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(EXCERPT_CHARS * 16)];
    let mut line = String::from_utf8_lossy(start).split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((limit, _)) = line.char_indices().nth(EXCERPT_CHARS) {
        line.truncate(line[..limit].rfind([' ', '"', ',']).unwrap_or(limit));
        line.push('…');
    }
    printable(&line).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_one_short_line_of_whole_words() {
        assert_eq!(excerpt(b"  caf\xe9\n\tdown \x1b[0m"), "caf\u{fffd} down \\u{1b}[0m");
        let long = format!("{} secret-token-value", "é".repeat(290));
        assert_eq!(excerpt(long.as_bytes()), format!("{}…", "é".repeat(290)));
    }
}

//! A server's text, made fit for one line.

use mcp_client::protocol::printable;

/// A server's text as one harmless line.
pub(crate) fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// The first paragraph of a description.
pub(crate) fn summary(description: Option<&str>) -> String {
    let lines = description.unwrap_or_default().trim_start().lines();
    lines.take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" ")
}

//! Turns a library's error into words.

use std::error::Error;

/// `error` and its causes, as one line.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    let causes: Vec<_> = std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect();
    mcp_protocol::excerpt(causes.join(": ").as_bytes())
}

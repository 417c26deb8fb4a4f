//! Errors, warnings and notes.

use super::screen;
use console::{StyledObject, style};
use mcp_client::protocol::printable;
use std::fmt::Display;

pub(crate) fn error(message: impl Display) {
    say(style("error:").red(), message);
}

pub(crate) fn warn(message: impl Display) {
    say(style("warning:").yellow(), message);
}

pub(crate) fn warn_about(server: &str, warnings: &[String]) {
    warnings.iter().for_each(|warning| warn(format_args!("server {server:?}: {warning}")));
}

pub(crate) fn note(message: impl Display) {
    say(style("note:").cyan(), message);
}

fn say(label: StyledObject<&str>, message: impl Display) {
    screen::write(&format!("{} {}\n", label.bold().for_stderr(), printable(&message.to_string())));
}

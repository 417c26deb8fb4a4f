//! Standard error: warnings, progress and questions.

mod activity;
pub(crate) mod form;
pub(crate) mod log;

pub(crate) use activity::{spin, with_progress};

use console::{StyledObject, style};
use mcp_client::protocol::printable;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Whether the cursor stands after a question, so that what comes next needs a new line.
static AT_PROMPT: AtomicBool = AtomicBool::new(false);

pub(crate) fn error(message: impl Display) {
    say(style("error:").red(), message);
}

pub(crate) fn warn(message: impl Display) {
    say(style("warning:").yellow(), message);
}

pub(crate) fn note(message: impl Display) {
    say(style("note:").cyan(), message);
}

fn say(label: StyledObject<&str>, message: impl Display) {
    write(&format!("{} {}\n", label.bold().for_stderr(), printable(&message.to_string())));
}

/// Unlike `eprint!`, this does not panic when nobody reads.
fn write(text: &str) {
    activity::erase();
    let start = if AT_PROMPT.swap(false, Relaxed) { "\n" } else { "" };
    let _ = io::stderr().write_all([start, text].concat().as_bytes());
}

/// Shows what the library logs, which includes every message with its secrets masked.
pub(crate) fn log_the_wire() {
    struct Log;

    impl Write for Log {
        fn write(&mut self, line: &[u8]) -> io::Result<usize> {
            write(&printable(&String::from_utf8_lossy(line)));
            Ok(line.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let lines = fmt::layer().with_writer(|| Log).with_timer(fmt::time::uptime()).with_target(false).with_level(false);
    // Other crates' events are not masked.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("mcp_", Level::TRACE)).init();
}

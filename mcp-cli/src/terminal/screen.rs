//! Shares the terminal's last line among messages, questions and the line that shows activity.

use console::{Term, truncate_str};
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::sync::{Mutex, MutexGuard};

/// The terminal echoes Ctrl-C as `^C`. If that ran over into a new line, the old one could not be erased.
const MARGIN: usize = 3;

static AT_PROMPT: AtomicBool = AtomicBool::new(false);
static IS_DRAWN: AtomicBool = AtomicBool::new(false);
static TAKEN: Mutex<()> = Mutex::const_new(());

/// Whether a line can be drawn and erased.
pub(super) fn can_draw() -> bool {
    io::stderr().is_terminal() && !console::is_dumb()
}

/// Starts on a line of its own. Unlike `eprint!`, this does not panic when nobody reads.
pub(crate) fn write(text: &str) {
    erase();
    let start = if AT_PROMPT.swap(false, Relaxed) { "\n" } else { "" };
    let _ = io::stderr().write_all([start, text].concat().as_bytes());
}

/// Leaves the cursor after `question`.
pub(crate) fn prompt(question: &str) {
    write(question);
    AT_PROMPT.store(true, Relaxed);
}

/// The user has ended the prompt's line with Enter.
pub(crate) fn answered() {
    AT_PROMPT.store(false, Relaxed);
}

/// Keeps the activity line, and anyone else who asks, off the screen until the guard is dropped.
pub(crate) async fn take() -> MutexGuard<'static, ()> {
    let guard = TAKEN.lock().await;
    erase();
    guard
}

/// Shows `line` in place of the last one drawn, unless the screen is taken.
pub(super) fn draw(line: &str) {
    let Ok(_screen) = TAKEN.try_lock() else { return };
    let terminal = Term::buffered_stderr();
    let line = truncate_str(line, usize::from(terminal.size().1).saturating_sub(MARGIN).max(1), "…");
    let _ = terminal.clear_line().and_then(|()| write!(&terminal, "{line}")).and_then(|()| terminal.flush());
    IS_DRAWN.store(true, Relaxed);
}

pub(super) fn erase() {
    if IS_DRAWN.swap(false, Relaxed) {
        let _ = Term::stderr().clear_line();
    }
}

/// Leaves the cursor at the start of an empty line, after the terminal has echoed `^C`.
pub(crate) fn interrupted() {
    IS_DRAWN.store(can_draw() && !AT_PROMPT.load(Relaxed), Relaxed);
    write("");
}

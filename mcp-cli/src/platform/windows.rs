//! Signals and terminals on Windows.

use std::{fs, io, path::Path, time::Duration};
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

/// The console events that ask the process to stop.
pub(crate) struct Signals(CtrlC, CtrlBreak, CtrlClose);

impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?))
    }

    /// Waits for the next one, and gives the number of the Unix signal that means the same.
    pub(crate) async fn next(&mut self) -> u8 {
        tokio::select! {
            _ = self.0.recv() => 2,
            _ = self.1.recv() => 3,
            _ = self.2.recv() => 1,
        }
    }
}

/// A console cannot say whether it holds a whole line, so the caller's read does the waiting.
pub(crate) fn has_typed_line(_: Duration) -> bool {
    true
}

/// The shells of Windows set the console's mode themselves at each prompt.
pub(crate) struct TerminalMode;

impl TerminalMode {
    pub(crate) fn save() -> Self {
        Self
    }
}

/// Makes sure that the file exists. Under the user's profile, it inherits rights that keep others out.
pub(crate) fn create_private(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::options().append(true).create(true).open(path).map(drop)
}

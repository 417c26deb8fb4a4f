//! Signals and terminals on Unix.

use futures::future::select_all;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};
use std::fs::{DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::{io, path::Path, time::Duration};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// The signals that ask the process to stop.
pub(crate) struct Signals(Vec<(u8, Signal)>);

impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        let hangup = (!ignores_hangup()).then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()].into_iter().chain(hangup);
        kinds.map(|kind| Ok((kind.as_raw_value() as u8, signal(kind)?))).collect::<io::Result<_>>().map(Self)
    }

    /// Waits for the next one, and gives its number.
    pub(crate) async fn next(&mut self) -> u8 {
        let (_, index, _) = select_all(self.0.iter_mut().map(|(_, signal)| Box::pin(signal.recv()))).await;
        self.0[index].0
    }
}

/// Whether the process runs under `nohup`, which a handler would undo.
#[expect(unsafe_code)]
fn ignores_hangup() -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Whether a read of standard input would return, after waiting for that for at most `patience`.
pub(crate) fn has_typed_line(patience: Duration) -> bool {
    let (stdin, patience) = (io::stdin(), Timespec::try_from(patience).ok());
    match poll(&mut [PollFd::new(&stdin, PollFlags::IN)], patience.as_ref()) {
        Ok(ready) => ready > 0,
        Err(error) => error != rustix::io::Errno::INTR,
    }
}

/// Puts the terminal's mode back when it is dropped, in case a line editor is still waiting for a key.
pub(crate) struct TerminalMode(Option<Termios>);

impl TerminalMode {
    pub(crate) fn save() -> Self {
        Self(tcgetattr(io::stdin()).ok())
    }
}

impl Drop for TerminalMode {
    fn drop(&mut self) {
        if let Some(mode) = &self.0 {
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, mode);
        }
    }
}

/// Makes sure that the file exists, and that only its owner can read it.
pub(crate) fn create_private(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |folder| DirBuilder::new().recursive(true).mode(0o700).create(folder))?;
    File::options().append(true).create(true).mode(0o600).open(path)?.set_permissions(Permissions::from_mode(0o600))
}

//! A job object.

use super::Pipes;
use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use std::{ffi::OsStr, io, process::Command};

pub(crate) const INHERITED: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];
pub(crate) const DEFAULT_PATH: &str = r"C:\Windows\System32";

/// Keeps a console from opening for each server of a windowed host.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub(crate) fn is_path_variable(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case("PATH")
}

/// The system ends the job when its handle closes, however the host ends.
pub(crate) struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    pub(crate) fn spawn(command: Command) -> io::Result<(Self, Pipes)> {
        let mut command = CommandWrap::from(tokio::process::Command::from(command));
        let mut job = command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let pipes = Pipes {
            stdin: job.stdin().take().expect("piped"),
            stdout: job.stdout().take().expect("piped"),
            stderr: job.stderr().take().expect("piped"),
        };
        Ok((Self(job), pipes))
    }

    /// Waits for the leader to exit, and says how it did.
    pub(crate) async fn exited(&mut self) -> String {
        // The job's own `wait` is for every process in it.
        let code = self.0.inner_mut().wait().await.ok().and_then(|status| status.code());
        code.map_or_else(|| "exited".into(), |code| format!("exited with code {code}"))
    }

    pub(crate) fn terminate(&mut self) {
        self.kill();
    }

    pub(crate) fn kill(&mut self) {
        let _ = self.0.start_kill();
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.kill();
    }
}

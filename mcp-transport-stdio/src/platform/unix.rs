//! A process group.

use super::Pipes;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, kill_process, kill_process_group, waitid};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{ffi::OsStr, io, thread};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::signal::unix::{self, SignalKind};

pub(crate) const INHERITED: &[&str] = &[
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
];
pub(crate) const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// How long a drop blocks for each signal to work. It meets a live leader only when the runtime shuts down.
const DROP_WAIT: Duration = Duration::from_millis(200);

pub(crate) fn is_path_variable(name: &OsStr) -> bool {
    name == "PATH"
}

/// The leader is reaped only after the last signal. Until then the system cannot give its id, which is also the
/// group's, to anyone else.
pub(crate) struct Tree {
    leader: Child,
    child_signals: unix::Signal,
}

impl Tree {
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        let child_signals = unix::signal(SignalKind::child())?;
        let mut tree = Self { leader: command.process_group(0).spawn()?, child_signals };
        let pipes = Pipes {
            stdin: ChildStdin::from_std(tree.leader.stdin.take().expect("piped"))?,
            stdout: ChildStdout::from_std(tree.leader.stdout.take().expect("piped"))?,
            stderr: ChildStderr::from_std(tree.leader.stderr.take().expect("piped"))?,
        };
        Ok((tree, pipes))
    }

    /// Waits for the leader to exit, and says how it did.
    pub(crate) async fn exited(&mut self) -> String {
        loop {
            match self.status() {
                Ok(None) => self.child_signals.recv().await,
                Ok(Some(status)) => return describe(&status),
                Err(_) => return "exited".into(),
            };
        }
    }

    pub(crate) fn terminate(&mut self) {
        self.signal(Signal::TERM);
    }

    pub(crate) fn kill(&mut self) {
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        let leader = Pid::from_child(&self.leader);
        // An error means that the host reaped the leader itself, so the id may be someone else's by now.
        let Ok(status) = self.status() else { return };
        let _ = kill_process_group(leader, signal);
        // The leader may have moved to another group.
        if status.is_none() && signal == Signal::KILL {
            let _ = kill_process(leader, signal);
        }
    }

    fn status(&self) -> rustix::io::Result<Option<WaitIdStatus>> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&self.leader)), peek)
    }

    fn is_running(&self) -> bool {
        matches!(self.status(), Ok(None))
    }

    fn block_until_exit(&self) {
        let began = Instant::now();
        while self.is_running() && began.elapsed() < DROP_WAIT {
            thread::sleep(Duration::from_micros(500));
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if self.is_running() {
            self.terminate();
            self.block_until_exit();
        }
        self.kill();
        self.block_until_exit();
        let _ = self.leader.try_wait();
    }
}

fn describe(status: &WaitIdStatus) -> String {
    match (status.exit_status(), status.terminating_signal()) {
        (Some(code), _) => format!("exited with code {code}"),
        // The standard library knows the signals' names.
        (_, Some(signal)) => format!("was killed by {}", ExitStatus::from_raw(signal)).replace("signal:", "signal"),
        _ => "exited".into(),
    }
}

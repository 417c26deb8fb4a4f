//! Starts the servers, and starts an HTTP one again whenever it dies.

use crate::{server::Kind, word::word};
use anyhow::Result;
use mcp_client::{Server, config::RemoteKind};
use std::io::{self, PipeWriter};
use std::net::{Ipv4Addr, TcpListener};
use std::thread::{self, JoinHandle};
use std::{env, os::fd::OwnedFd, path::Path, process::Command};

/// The HTTP servers. Dropping it stops them.
#[derive(Default)]
pub(crate) struct Launcher {
    /// The other end is a server's standard input, so that it ends with this process too.
    lifelines: Vec<PipeWriter>,
    keepers: Vec<JoinHandle<io::Result<()>>>,
}

impl Launcher {
    /// A server that writes to `ledger`, and fails at random if it has a `seed`.
    pub(crate) fn launch(&mut self, kind: Kind, ledger: &Path, seed: Option<u64>) -> Result<Server> {
        let program = env::current_exe()?.display().to_string();
        let mut args = vec!["serve".to_owned(), word(kind), ledger.display().to_string()];
        args.extend(seed.map(|seed| format!("--seed={seed}")));
        if kind.is_stdio() {
            return Ok(Server::stdio(program).args(args));
        }
        // The socket is ours and the server inherits it, so no other program can take the port between two lives.
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let url = format!("http://{}/mcp", listener.local_addr()?);
        let (listener, (input, lifeline)) = (OwnedFd::from(listener), io::pipe()?);
        self.lifelines.push(lifeline);
        self.keepers.push(thread::spawn(move || {
            let mut command = Command::new(program);
            command.args(args).stdin(input).stdout(listener);
            while command.status()?.code().is_none() {}
            Ok(())
        }));
        Ok(if kind == Kind::Sse { Server::remote(RemoteKind::Sse, url) } else { Server::url(url) })
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        self.lifelines.clear();
        for keeper in self.keepers.drain(..) {
            if let Ok(Err(error)) = keeper.join() {
                eprintln!("a server could not be started: {error}");
            }
        }
    }
}

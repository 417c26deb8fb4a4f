//! Processes that listen on loopback, with their configs and logs in one folder.

use crate::process::{Service, eventually};
use crate::workspace;
use anyhow::{Result, ensure};
use serde_json::Value;
use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const TOKEN: &str = "token-for-tests";

pub(crate) struct Stage {
    pub(crate) folder: PathBuf,
}

/// It runs until this is dropped.
pub(crate) struct Listening {
    pub(crate) process: Service,
    pub(crate) address: SocketAddr,
    pub(crate) log: PathBuf,
}

impl Stage {
    /// An empty folder under `target`.
    pub(crate) fn new(name: &str) -> Result<Self> {
        let folder = workspace::target().join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(Self { folder })
    }

    pub(crate) fn config(&self, name: &str, config: &Value) -> Result<PathBuf> {
        let path = self.folder.join(format!("{name}.json"));
        fs::write(&path, format!("{config:#}\n"))?;
        Ok(path)
    }

    /// Starts the command for a free address, and waits until it listens there.
    pub(crate) fn start(&self, name: &str, command: impl FnOnce(SocketAddr) -> Result<Command>) -> Result<Listening> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let log = self.folder.join(format!("{name}.log"));
        let output = File::create(&log)?;
        let mut process = Service::start(command(address)?.stdout(output.try_clone()?).stderr(output))?;
        eventually(|| Ok(process.try_wait()?.is_some() || TcpStream::connect(address).is_ok()))?;
        ensure!(TcpStream::connect(address).is_ok(), "{name} did not start; see {}", log.display());
        Ok(Listening { process, address, log })
    }

    /// Starts `weft serve --http`, which needs no token unless `config` has some.
    pub(crate) fn gateway(&self, weft: &Path, name: &str, config: &Value) -> Result<Listening> {
        self.start(name, |address| {
            let mut serve = Command::new(weft);
            serve.arg("--config").arg(self.config(name, config)?).args(["serve", "--http", &address.to_string()]);
            serve.args(config["gateway"].is_null().then_some("--no-auth"));
            Ok(serve)
        })
    }

    /// Starts a Python script whose first argument is its port.
    pub(crate) fn script(&self, name: &str, python: &Path, script: &str, args: &[&str]) -> Result<Listening> {
        self.start(name, |address| {
            let mut command = Command::new(python);
            command.arg(workspace::root().join(script)).arg(address.port().to_string()).args(args);
            Ok(command)
        })
    }
}

impl Listening {
    pub(crate) fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }
}

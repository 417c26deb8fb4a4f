//! Servers written in `sh`.

use mcp_protocol::transport::{Connect, Exchange, Incoming, Transport, TransportError};
use mcp_transport_stdio::Stdio;
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Far longer than anything takes, and shorter than the scripts' `sleep 60`.
pub(crate) const DEADLINE: Duration = Duration::from_secs(20);

/// `reply ID TEXT` answers a request, and `note PID` records a process for the test to watch.
const PRELUDE: &str = r#"
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":{"text":"%s"}}\n' "$1" "$2"; }
note() { echo "$1" >> pids; }
note $$
"#;

pub(crate) struct Server {
    pub(crate) transport: Box<dyn Transport>,
    pub(crate) incoming: Incoming,
    pub(crate) folder: Folder,
}

pub(crate) struct Folder(pub(crate) TempDir);

impl Server {
    pub(crate) async fn start(script: &str) -> Self {
        Self::start_with(script, |stdio| stdio).await
    }

    pub(crate) async fn start_with(script: &str, edit: impl FnOnce(Stdio) -> Stdio) -> Self {
        let folder = TempDir::new().unwrap();
        let stdio = Stdio::new("sh").args(["-c", &format!("{PRELUDE}{script}")]).cwd(folder.path());
        let (transport, incoming) = edit(stdio).connect().await.unwrap();
        Self { transport, incoming, folder: Folder(folder) }
    }

    pub(crate) async fn ask(&self, id: i64) -> Result<String, TransportError> {
        answer(crate::call(&*self.transport, id, "")).await
    }
}

pub(crate) async fn answer(exchange: Exchange) -> Result<String, TransportError> {
    let response = tokio::time::timeout(DEADLINE, exchange.response()).await.expect("an answer in time")?;
    let message: serde_json::Value = serde_json::from_slice(response.frame()).unwrap();
    Ok(message["result"]["text"].as_str().unwrap().into())
}

impl Folder {
    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap_or_default()
    }

    /// Whether the leader was reaped and the rest are dead. Reaping orphans is up to the system.
    pub(crate) fn is_deserted(&self) -> bool {
        self.read("pids").lines().enumerate().all(|(index, pid)| {
            let state = state(pid);
            state.is_empty() || (index > 0 && state.starts_with('Z'))
        })
    }

    pub(crate) async fn deserted(&self) {
        let began = Instant::now();
        while !self.is_deserted() {
            assert!(began.elapsed() < DEADLINE, "still running: {}", self.read("pids"));
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

/// A process's state letter, or nothing if it is gone.
pub(crate) fn state(pid: &str) -> String {
    if cfg!(target_os = "linux") {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        return stat.rsplit(") ").next().unwrap().chars().take(1).collect();
    }
    let output = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

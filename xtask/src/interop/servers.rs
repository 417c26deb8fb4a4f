//! The real servers, and one config that names them all.

use crate::process::{Service, eventually};
use crate::{tools, workspace};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::{env, process::Command};

const NPM: &[&str] =
    &["@modelcontextprotocol/server-everything@2026.8.31", "@modelcontextprotocol/server-filesystem@2026.8.31"];
const SDK_2: &[&str] = &["mcp==2.4.1", "fastmcp==4.2.12"];
const SDK_1_30: &[&str] = &["mcp-server-time==2026.8.18", "mcp==1.30.0"];
/// This SDK exits when it is sent `server/discover`.
const SDK_1_6: &[&str] = &["mcp-server-time==0.6.2", "mcp==1.6.0", "pydantic==2.10.6"];
const THROUGH_UVX: &str = "mcp-server-time==2026.10.19";

pub(super) const NOTE: &str = "Grüße, 世界";

/// The folders that hold each set's commands.
pub(super) struct Installed {
    npm: PathBuf,
    pub(super) sdk_2: PathBuf,
    pub(super) sdk_1_30: PathBuf,
    sdk_1_6: PathBuf,
    uv: PathBuf,
}

impl Installed {
    pub(super) fn get() -> Result<Self> {
        Ok(Self {
            npm: tools::npm("reference-servers", NPM)?,
            sdk_2: tools::pypi("sdk-2", SDK_2)?,
            sdk_1_30: tools::pypi("sdk-1.30", SDK_1_30)?,
            sdk_1_6: tools::pypi("sdk-1.6", SDK_1_6)?,
            uv: tools::uv()?,
        })
    }
}

/// The HTTP servers run until this is dropped.
pub(super) struct Servers {
    pub(super) folder: PathBuf,
    /// The URL of the server that needs a sign-in, which is in no config.
    pub(super) protected: String,
    listening: Vec<(Service, SocketAddr)>,
}

impl Servers {
    pub(super) fn start(installed: &Installed) -> Result<Self> {
        let mut servers =
            Self { folder: workspace::target().join("interop"), protected: String::new(), listening: Vec::new() };
        fs::create_dir_all(&servers.folder)?;
        fs::write(servers.note(), NOTE)?;
        let entries = servers.entries(installed)?;
        write_config(&servers.config(), &entries)?;
        // Run in the folder that it is installed in, the real `npx` needs no download.
        let (args, cwd) =
            (["--offline", "--no", "@modelcontextprotocol/server-everything"], installed.npm.join("../.."));
        write_config(&servers.npx_config(), &json!({ "npx": { "command": "npx", "args": args, "cwd": cwd } }))?;
        for (_, address) in &servers.listening {
            let is_up = eventually(|| Ok(TcpStream::connect(address).is_ok()))?;
            ensure!(is_up, "a server did not start; the logs are in {}", servers.folder.display());
        }
        Ok(servers)
    }

    pub(super) fn config(&self) -> PathBuf {
        self.folder.join("servers.json")
    }

    /// Names one server, `npx`: server-everything under that wrapper.
    pub(super) fn npx_config(&self) -> PathBuf {
        self.folder.join("npx.json")
    }

    /// A file that holds [`NOTE`], where server-filesystem may read.
    pub(super) fn note(&self) -> PathBuf {
        self.folder.join("note.txt")
    }

    fn entries(&mut self, installed: &Installed) -> Result<Value> {
        let ours = |file: &str| workspace::root().join("interop/servers").join(file);
        let (everything, python) = (installed.npm.join("mcp-server-everything"), installed.sdk_2.join("python"));
        let node = |mode: &str, port: String| {
            let mut node = Command::new("node");
            node.arg("--require").arg(ours("loopback.cjs")).arg(&everything).arg(mode).env("PORT", port);
            node
        };
        let script = |file: &str, port: String| {
            let mut script = Command::new(&python);
            script.arg(ours(file)).arg(port);
            script
        };
        let http = self.listen("everything-http", "/mcp", |port| node("streamableHttp", port))?;
        let sse = self.listen("everything-sse", "/sse", |port| node("sse", port))?;
        let sdk = self.listen("sdk-http", "/mcp", |port| script("sdk.py", port))?;
        let fast = self.listen("fast-http", "/mcp", |port| script("fast.py", port))?;
        self.protected = self.listen("protected", "/mcp", |port| script("protected.py", port))?;
        // Without it, the oldest time server fails in zones whose short name is no zone's name.
        let utc = ["--local-timezone", "UTC"];
        let path = format!("{}:{}", installed.uv.display(), env::var("PATH")?);
        Ok(json!({
            "everything": { "command": everything },
            "everything-http": { "type": "http", "url": http },
            "everything-sse": { "type": "sse", "url": sse },
            "everything-bare": { "url": sse },
            "files": { "command": installed.npm.join("mcp-server-filesystem"), "args": [self.folder] },
            "time": { "command": installed.sdk_1_30.join("mcp-server-time"), "args": utc },
            "time-old": { "command": installed.sdk_1_6.join("mcp-server-time"), "args": utc },
            "time-uvx": {
                "auto_setup": { "provider": "uvx", "package": THROUGH_UVX },
                "env": { "PATH": path, "UV_CACHE_DIR": tools::uv_cache() },
            },
            "sdk": { "command": python, "args": [ours("sdk.py")] },
            "sdk-http": { "url": sdk },
            "fast": { "command": python, "args": [ours("fast.py")] },
            "fast-http": { "url": fast },
        }))
    }

    /// Starts a server on a free port, and returns its URL.
    fn listen(&mut self, name: &str, path: &str, command: impl FnOnce(String) -> Command) -> Result<String> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let log = File::create(self.folder.join(format!("{name}.log")))?;
        let service = Service::start(command(address.port().to_string()).stdout(log.try_clone()?).stderr(log))?;
        self.listening.push((service, address));
        Ok(format!("http://{address}{path}"))
    }
}

fn write_config(path: &Path, entries: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{:#}\n", json!({ "mcpServers": entries })))?)
}

//! The real servers, and one config that names them all.

use crate::stage::{Listening, Stage};
use crate::{tools, workspace};
use anyhow::Result;
use serde_json::json;
use std::{env, fs, path::PathBuf, process::Command};

const NPM: &[&str] =
    &["@modelcontextprotocol/server-everything@2026.8.31", "@modelcontextprotocol/server-filesystem@2026.8.31"];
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
            sdk_2: tools::sdk_2()?,
            sdk_1_30: tools::pypi("sdk-1.30", SDK_1_30)?,
            sdk_1_6: tools::pypi("sdk-1.6", SDK_1_6)?,
            uv: tools::uv()?,
        })
    }
}

/// The HTTP servers run until this is dropped.
pub(super) struct Servers {
    pub(super) stage: Stage,
    pub(super) config: PathBuf,
    /// Names one server, `npx`: server-everything under that wrapper.
    pub(super) npx_config: PathBuf,
    /// A file that holds [`NOTE`], where server-filesystem may read.
    pub(super) note: PathBuf,
    /// The server that needs a sign-in, which is in no config.
    pub(super) protected: Listening,
    _others: [Listening; 4],
}

impl Servers {
    pub(super) fn start(installed: &Installed) -> Result<Self> {
        let stage = Stage::new("interop")?;
        let note = stage.folder.join("note.txt");
        fs::write(&note, NOTE)?;

        let ours = |file: &str| workspace::root().join("interop/servers").join(file);
        let (everything, python) = (installed.npm.join("mcp-server-everything"), installed.sdk_2.join("python"));
        let node = |mode: &str| {
            stage.start(&format!("everything-{mode}"), |address| {
                let mut node = Command::new("node");
                node.arg("--require").arg(ours("loopback.cjs")).arg(&everything).arg(mode);
                node.env("PORT", address.port().to_string());
                Ok(node)
            })
        };
        let script = |name: &str| stage.script(name, &python, &format!("interop/servers/{name}.py"), &[]);
        let (http, sse) = (node("streamableHttp")?, node("sse")?);
        let (sdk, fast, protected) = (script("sdk")?, script("fast")?, script("protected")?);

        let sse_url = format!("http://{}/sse", sse.address);
        // Without it, the oldest time server fails in zones whose short name is no zone's name.
        let utc = ["--local-timezone", "UTC"];
        let path = format!("{}:{}", installed.uv.display(), env::var("PATH")?);
        let entries = json!({
            "everything": { "command": everything },
            "everything-http": { "type": "http", "url": http.url() },
            "everything-sse": { "type": "sse", "url": sse_url },
            "everything-bare": { "url": sse_url },
            "files": { "command": installed.npm.join("mcp-server-filesystem"), "args": [stage.folder] },
            "time": { "command": installed.sdk_1_30.join("mcp-server-time"), "args": utc },
            "time-old": { "command": installed.sdk_1_6.join("mcp-server-time"), "args": utc },
            "time-uvx": {
                "auto_setup": { "provider": "uvx", "package": THROUGH_UVX },
                "env": { "PATH": path, "UV_CACHE_DIR": tools::uv_cache() },
            },
            "sdk": { "command": python, "args": [ours("sdk.py")] },
            "sdk-http": { "url": sdk.url() },
            "fast": { "command": python, "args": [ours("fast.py")] },
            "fast-http": { "url": fast.url() },
        });
        let config = stage.config("servers", &json!({ "mcpServers": entries }))?;

        // Run in the folder that it is installed in, the real `npx` needs no download.
        let args = ["--offline", "--no", "@modelcontextprotocol/server-everything"];
        let npx = json!({ "command": "npx", "args": args, "cwd": installed.npm.join("../..") });
        let npx_config = stage.config("npx", &json!({ "mcpServers": { "npx": npx } }))?;
        Ok(Self { stage, config, npx_config, note, protected, _others: [http, sse, sdk, fast] })
    }
}

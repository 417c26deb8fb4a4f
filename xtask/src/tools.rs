//! Installs pinned npm and PyPI packages under `target/tools`, once. Needs Unix, Python 3 and Node.js 22.

use crate::{process::Run, workspace};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

const UV: &str = "uv==0.14.0";
const SDK_2: &[&str] = &["mcp==2.4.1", "fastmcp==4.2.12"];
const OLDEST_NODE: u32 = 22;

/// Installs `packages`, each `NAME@VERSION`, in the folder `name`. Returns the folder that holds their commands.
pub(crate) fn npm(name: &str, packages: &[&str]) -> Result<PathBuf> {
    require_node()?;
    let folder = install(name, packages, |folder| {
        let quietly = ["--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"];
        Command::new("npm").arg("install").args(quietly).arg("--prefix").arg(folder).args(packages).run()
    })?;
    Ok(folder.join("node_modules/.bin"))
}

/// Installs `packages`, each `NAME==VERSION`, in the virtual environment `name`. Returns the folder that holds their
/// commands and its `python`.
pub(crate) fn pypi(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let uv = uv()?.join("uv");
    let folder = install(name, packages, |folder| {
        Command::new(&uv).args(["venv", "--quiet", "--no-project", "--python", "python3"]).arg(folder).run()?;
        let mut pip = Command::new(&uv);
        pip.args(["pip", "install", "--quiet", "--compile-bytecode", "--python"]).arg(folder).args(packages);
        pip.env("UV_CACHE_DIR", uv_cache()).run()
    })?;
    Ok(folder.join("bin"))
}

/// Returns the folder whose `python` has the Python SDK 2 and FastMCP.
pub(crate) fn sdk_2() -> Result<PathBuf> {
    pypi("sdk-2", SDK_2)
}

/// Returns the folder that holds `uv` and `uvx`.
pub(crate) fn uv() -> Result<PathBuf> {
    let folder = install("uv", &[UV], |folder| {
        Command::new("python3").args(["-m", "venv"]).arg(folder).run()?;
        Command::new(folder.join("bin/pip")).args(["install", "--quiet", UV]).run()
    })?;
    Ok(folder.join("bin"))
}

/// The value of `UV_CACHE_DIR` that keeps uv's downloads under `target/`.
pub(crate) fn uv_cache() -> PathBuf {
    workspace::target().join("tools/uv-cache")
}

fn require_node() -> Result<()> {
    let advice = format!("put Node.js {OLDEST_NODE} or later on PATH");
    let version = Command::new("node").arg("--version").read().context(advice.clone())?;
    let major = version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok());
    ensure!(major >= Some(OLDEST_NODE), "`node` is {}; {advice}", version.trim());
    Ok(())
}

/// Runs `fill` on an empty folder, unless the folder already holds exactly `packages`.
fn install(name: &str, packages: &[&str], fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let tools = workspace::target().join("tools");
    fs::create_dir_all(&tools)?;
    let lock = File::create(tools.join(format!("{name}.lock")))?;
    lock.lock()?;
    let folder = tools.join(name);
    // A virtual environment breaks when it is moved, so its place is part of the record.
    let (record, wanted) = (folder.join("installed.txt"), format!("{}\n{}\n", folder.display(), packages.join("\n")));
    if fs::read_to_string(&record).ok().as_ref() != Some(&wanted) {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        fill(&folder)?;
        fs::write(record, wanted)?;
    }
    Ok(folder)
}

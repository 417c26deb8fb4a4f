//! Judges a scenario by its own checks. The suite passes one whose checks had no chance to run.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::{fs, path::Path};

/// How many of the checks in `folder` passed. A warning is a failure, and so is a skip unless `may_skip` its name.
pub(super) fn judge(folder: &Path, may_skip: impl Fn(&str) -> bool) -> Result<usize> {
    let mut passed = Vec::new();
    for check in read(folder)? {
        let [id, name] = ["id", "name"].map(|member| check[member].as_str().unwrap_or_default());
        match check["status"].as_str() {
            Some("SUCCESS") => passed.push(id.to_owned()),
            Some("INFO") => {}
            Some("SKIPPED") if may_skip(name) => {}
            _ => bail!("check {id} ({name}) is {}: {}", check["status"], check["errorMessage"]),
        }
    }
    // The suite checks the schema of whatever was sent, be it nothing.
    ensure!(passed.iter().any(|id| !id.starts_with("wire-schema")), "no check was exercised");
    Ok(passed.len())
}

/// The suite writes `checks.json` in a folder named for the scenario and the time.
fn read(folder: &Path) -> Result<Vec<Value>> {
    match fs::read(folder.join("checks.json")) {
        Ok(checks) => Ok(serde_json::from_slice(&checks)?),
        Err(_) => read(&fs::read_dir(folder)?.next().context("the suite wrote no checks")??.path()),
    }
}

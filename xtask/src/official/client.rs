//! The official suite's client scenarios, against `mcp-conformance official-client`.

use super::checks;
use crate::{process::Run, stage::Stage};
use anyhow::{Context, Result, ensure};
use std::{path::Path, process::Command};

/// What the user of the client chooses in some scenarios, by the start of their names.
const WISHES: &[(&str, &str)] = &[
    ("sep-2640-client-verify", " --load-skills"),
    ("auth/client-credentials", " --machine"),
    // The suite only compares this URL. Other scenarios would try to fetch it.
    ("auth/basic-cimd", " --client-metadata-url https://conformance-test.local/client-metadata.json"),
];

/// The checks that do not apply, by revision and name.
const MAY_SKIP: &[(&str, &str)] = &[
    // This revision has no such messages.
    ("2026-07-28", "ClientMcpMethodHeader_initialize"),
    ("2026-07-28", "ClientMcpMethodHeader_notifications_initialized"),
];

/// Plays the scenarios whose name contains `filter`, and returns how many runs that is.
pub(super) fn run(suite: &Path, ours: &Path, filter: &str) -> Result<usize> {
    let listing = Command::new(suite).args(["list", "--client"]).read()?;
    let scenarios: Vec<_> = listing.lines().filter_map(scenario).filter(|(name, _)| name.contains(filter)).collect();
    let (mut runs, mut failures) = (0, 0);
    for (name, revisions) in &scenarios {
        for revision in revisions {
            runs += 1;
            match play(suite, ours, name, revision) {
                Ok(checks) => println!("pass  {name} at {revision}: {checks} checks"),
                Err(why) => {
                    failures += 1;
                    println!("FAIL  {name} at {revision}: {why:#}");
                }
            }
        }
    }
    println!("scenarios: {}, runs: {runs}, failed: {failures}", scenarios.len());
    ensure!(failures == 0, "the official suite failed");
    Ok(runs)
}

/// Reads `  - tools_call [2025-11-25,2026-07-28]`. An extension has `[extension]`, and no revision.
fn scenario(line: &str) -> Option<(&str, Vec<&str>)> {
    let (name, revisions) = line.trim().strip_prefix("- ")?.strip_suffix(']')?.split_once(" [")?;
    Some((name, revisions.split(',').collect()))
}

/// Runs one scenario, and returns how many checks it passed.
fn play(suite: &Path, ours: &Path, name: &str, revision: &str) -> Result<usize> {
    let results = Stage::new(&format!("conformance/{}-{revision}", name.replace('/', "-")))?.folder;
    let wish = WISHES.iter().find(|(start, _)| name.starts_with(start)).map_or("", |(_, wish)| wish);
    let mut command = Command::new(suite);
    // The suite hands the command to a shell, so it holds no path.
    command.current_dir(ours.parent().context("the command has no folder")?);
    command.args(["client", "--scenario", name, "--command", &format!("./mcp-conformance official-client{wish}")]);
    command.arg("--output-dir").arg(&results);
    if revision.starts_with(|c: char| c.is_ascii_digit()) {
        command.args(["--spec-version", revision]);
    }
    let output = command.output().context("could not start the suite")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    checks::judge(&results, |check| MAY_SKIP.contains(&(revision, check)))
}

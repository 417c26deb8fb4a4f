//! `cargo xtask conformance`: our corpus on every transport, or the official suite against our client.

use crate::{gateway, process::Run, tools, workspace};
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::{fs, path::Path, process::Command};

const SUITE: &str = "@modelcontextprotocol/conformance@0.2.0-alpha.12";

/// What the user of the client chooses in some scenarios, by the start of their names.
const WISHES: &[(&str, &str)] = &[
    ("sep-2640-client-verify", " --load-skills"),
    ("auth/client-credentials", " --machine"),
    // The suite only compares this URL. Other scenarios would try to fetch it.
    ("auth/basic-cimd", " --client-metadata-url https://conformance-test.local/client-metadata.json"),
];

/// The checks that do not apply, by revision and name. The suite passes a client that gives a check no chance to run, so
/// any other skip is a failure.
const MAY_SKIP: &[(&str, &str)] = &[
    // This revision has no such messages.
    ("2026-07-28", "ClientMcpMethodHeader_initialize"),
    ("2026-07-28", "ClientMcpMethodHeader_notifications_initialized"),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run the official suite's scenarios instead, for the client and the gateway. Needs Node.js 22
    #[arg(long)]
    official: bool,
    /// Only the cases or scenarios whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "")]
    filter: String,
    /// Rewrite the committed table of case by transport
    #[arg(long, conflicts_with_all = ["official", "filter"])]
    update: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let ours = workspace::binary("mcp-conformance")?;
    if options.official {
        return official(&ours, &options.filter);
    }
    let mut matrix = Command::new(ours);
    matrix.args(["run", "--filter", &options.filter]);
    if options.update {
        matrix.arg("--matrix").arg(workspace::root().join("mcp-conformance/MATRIX.md"));
    }
    matrix.run()
}

fn official(ours: &Path, filter: &str) -> Result<()> {
    let suite = tools::npm("conformance", &[SUITE])?.join("conformance");
    let listing = Command::new(&suite).args(["list", "--client"]).read()?;
    let scenarios: Vec<_> = listing.lines().filter_map(scenario).filter(|(name, _)| name.contains(filter)).collect();
    let served = gateway::suite::run(&suite, filter)?;
    ensure!(served > 0 || !scenarios.is_empty(), "the suite lists no such scenario");
    let (mut runs, mut failures) = (0, 0);
    for (name, revisions) in &scenarios {
        for revision in revisions {
            runs += 1;
            match play(&suite, ours, name, revision) {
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
    Ok(())
}

/// Reads `  - tools_call [2025-11-25,2026-07-28]`. An extension has `[extension]`, and no revision.
fn scenario(line: &str) -> Option<(&str, Vec<&str>)> {
    let (name, revisions) = line.trim().strip_prefix("- ")?.strip_suffix(']')?.split_once(" [")?;
    Some((name, revisions.split(',').collect()))
}

/// Runs one scenario, and returns how many checks it passed.
fn play(suite: &Path, ours: &Path, name: &str, revision: &str) -> Result<usize> {
    let results = workspace::target().join("conformance").join(format!("{}-{revision}", name.replace('/', "-")));
    if results.exists() {
        fs::remove_dir_all(&results)?;
    }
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
    let checks: Vec<Value> = serde_json::from_slice(&fs::read(find_checks(&results)?)?)?;
    let mut passed = 0;
    for check in &checks {
        let [id, title] = ["id", "name"].map(|member| check[member].as_str().unwrap_or_default());
        match check["status"].as_str() {
            // The suite checks the schema of whatever was sent, be it nothing.
            Some("SUCCESS") => passed += usize::from(!id.starts_with("wire-schema")),
            Some("INFO") => {}
            Some("SKIPPED") if MAY_SKIP.contains(&(revision, title)) => {}
            _ => bail!("check {id} ({title}) is {}: {}", check["status"], check["errorMessage"]),
        }
    }
    ensure!(passed > 0, "no check was exercised");
    Ok(passed)
}

/// The suite writes `checks.json` in a folder named for the scenario and the time.
fn find_checks(folder: &Path) -> Result<std::path::PathBuf> {
    let checks = folder.join("checks.json");
    if checks.exists() {
        return Ok(checks);
    }
    find_checks(&fs::read_dir(folder)?.next().context("the suite wrote no checks")??.path())
}

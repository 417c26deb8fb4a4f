//! The official suite's required server scenarios, through the gateway to a fixture of ours.

use super::checks;
use crate::stage::Stage;
use crate::workspace;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::{fs, path::Path, process::Command};

/// The suite's revision and the fixture's era. Its modern scenarios check the keys and the state of the server's own
/// questions, which a legacy server has none of.
const RUNS: [(&str, &str); 3] = [("2025-11-25", "legacy"), ("2025-11-25", "modern"), ("2026-07-28", "modern")];

/// Checks the scenarios whose name, after `gateway/`, contains `filter`, and returns how many that is.
pub(super) fn run(suite: &Path, filter: &str) -> Result<usize> {
    let (weft, stage) = (workspace::binary("weft")?, Stage::new("gateway/conformance")?);
    let (mut runs, mut failures) = (0, 0);
    for (revision, era) in RUNS {
        let required = required(suite, revision)?;
        let wanted: Vec<_> = required.iter().filter(|name| format!("gateway/{name}").contains(filter)).collect();
        if wanted.is_empty() {
            continue;
        }
        let fixture = json!({ "command": weft.with_file_name("examples/fixture"), "args": [era], "prefix": "" });
        let name = format!("{revision}-{era}");
        let gateway = stage.gateway(&weft, &name, &json!({ "mcpServers": { "fixture": fixture } }))?;
        let results = stage.folder.join(&name);
        let mut command = Command::new(suite);
        command.args(["server", "--url", &gateway.url(), "--requirements", revision, "--output-dir"]).arg(&results);
        // It also plays scenarios that are not required, so the verdict is read from each one's own checks.
        fs::write(stage.folder.join(format!("{name}.txt")), command.output()?.stdout)?;
        let (mut passed, mut checks) = (0, 0);
        for scenario in &wanted {
            match verdict(&results, scenario) {
                Ok(count) => (passed, checks) = (passed + 1, checks + count),
                Err(why) => println!("FAIL  gateway: {scenario} at {revision}, {era} server: {why:#}"),
            }
        }
        println!("gateway at {revision}, {era} server: {passed} of {} scenarios pass, {checks} checks", wanted.len());
        (runs, failures) = (runs + wanted.len(), failures + wanted.len() - passed);
    }
    ensure!(failures == 0, "the gateway failed the official suite; see {}", stage.folder.display());
    Ok(runs)
}

/// The list under `server:` in the suite's requirements for `revision`.
fn required(suite: &Path, revision: &str) -> Result<Vec<String>> {
    let package = suite.canonicalize()?.ancestors().nth(2).context("the suite has no package")?.to_owned();
    let text = fs::read_to_string(package.join(format!("requirements/{revision}.yaml")))?;
    let block = text.lines().skip_while(|line| *line != "server:").take_while(|line| *line != "client:");
    let names: Vec<_> = block.filter_map(|line| line.strip_prefix("  - ")).map(String::from).collect();
    ensure!(!names.is_empty(), "the suite requires nothing of a server at {revision}");
    Ok(names)
}

/// How many checks passed.
fn verdict(results: &Path, scenario: &str) -> Result<usize> {
    // The folder is named `server-SCENARIO-TIME`.
    let start = format!("server-{scenario}-");
    let is_own =
        |name: &str| name.strip_prefix(&start).is_some_and(|time| time.starts_with(|c: char| c.is_ascii_digit()));
    let folder = fs::read_dir(results)?.flatten().find(|entry| is_own(&entry.file_name().to_string_lossy()));
    checks::judge(&folder.context("it did not run")?.path(), |_| false)
}

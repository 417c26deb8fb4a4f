//! However its host ends, a server under `npx` that ignores the end of its input is not left running.

use super::servers::Servers;
use crate::outcome::Outcome;
use crate::process::{Run, Service, eventually};
use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

/// It starts a timer, which keeps Node.js alive.
const STAY_ALIVE: &str = r#"{"tool": "npx__toggle-simulated-logging", "arguments": {}}"#;

pub(super) fn check(weft: &Path, library_user: &Path, servers: &Servers) -> Vec<Outcome> {
    let batch = || {
        let mut batch = Command::new(weft);
        batch.args(["batch", "--config"]).arg(&servers.npx_config);
        batch
    };
    let hold = || {
        let mut hold = Command::new(library_user);
        hold.arg("hold").arg(&servers.npx_config);
        hold
    };
    let hang_up = |host: &mut Service| {
        host.stdin = None;
        Ok(())
    };
    let outcomes = [
        ("weft exits", leaves_nothing(batch(), hang_up)),
        ("Ctrl-C", leaves_nothing(batch(), |host| signal("INT", host.id()))),
        ("SIGTERM", leaves_nothing(batch(), |host| signal("TERM", host.id()))),
        ("a Hub is dropped", leaves_nothing(hold(), |host| say(host, "drop"))),
        ("`main` returns with a Hub open", leaves_nothing(hold(), hang_up)),
    ];
    outcomes.into_iter().map(|(when, outcome)| (format!("no server is left after {when}"), outcome)).collect()
}

fn leaves_nothing(mut host: Command, end: impl FnOnce(&mut Service) -> Result<()>) -> Result<()> {
    let mut host = Service::start(host.stdout(Stdio::piped()))?;
    say(&mut host, STAY_ALIVE)?;
    let mut answer = String::new();
    BufReader::new(host.stdout.as_mut().context("no output")?).read_line(&mut answer)?;
    ensure!(answer.contains("Started simulated"), "the call failed: {answer}");

    let tree = descendants(host.id())?;
    ensure!(tree.len() >= 2, "expected a wrapper and a server, and found {tree:?}");
    end(&mut host)?;
    let left = || Ok(live_processes()?.into_iter().map(|(id, _)| id).filter(|id| tree.contains(id)).collect());
    if eventually(|| left().map(|left: Vec<_>| left.is_empty()))? {
        return Ok(());
    }
    let left = left()?;
    left.iter().try_for_each(|&id| signal("KILL", id))?;
    anyhow::bail!("processes {left:?} were still running")
}

fn say(host: &mut Service, line: &str) -> Result<()> {
    Ok(writeln!(host.stdin.as_mut().context("no input")?, "{line}")?)
}

fn signal(name: &str, process: u32) -> Result<()> {
    Command::new("kill").args(["-s", name, &process.to_string()]).read().map(drop)
}

fn descendants(root: u32) -> Result<Vec<u32>> {
    let (processes, mut family, mut next) = (live_processes()?, vec![root], 0);
    while let Some(&member) = family.get(next) {
        family.extend(processes.iter().filter(|(_, parent)| *parent == member).map(|(id, _)| id));
        next += 1;
    }
    Ok(family.split_off(1))
}

/// Each one's id and its parent's.
fn live_processes() -> Result<Vec<(u32, u32)>> {
    let table = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]).read()?;
    let parse = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, state] if !state.starts_with('Z') => Some((id.parse().ok()?, parent.parse().ok()?)),
        _ => None,
    };
    Ok(table.lines().filter_map(parse).collect())
}

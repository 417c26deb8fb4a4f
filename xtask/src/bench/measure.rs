//! Builds the programs in `bench/`, and runs them.

use super::cases::{Case, Era, Twist, Wire};
use crate::process::{Run, Service};
use crate::workspace::{self, cargo};
use anyhow::{Context, Result};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{fs, path::PathBuf, thread};

/// Builds one package alone, so that no client changes another's features.
pub(super) fn build(package: &str) -> Command {
    let mut build = cargo("build --quiet --release --manifest-path bench/Cargo.toml --package");
    build.arg(package).env("CARGO_TARGET_DIR", workspace::target());
    build
}

/// The CPU seconds that building `package` from nothing takes.
pub(super) fn clean_build(package: &str) -> Result<f64> {
    let scratch = tempfile::tempdir_in(workspace::target())?;
    let before = children_cpu_seconds()?;
    build(package).env("CARGO_TARGET_DIR", scratch.path()).env("RUSTC_WRAPPER", "").run()?;
    Ok(children_cpu_seconds()? - before)
}

fn children_cpu_seconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let after_name = stat.rsplit(") ").next().unwrap_or_default();
    // `cutime` and `cstime`, in hundredths of a second.
    Ok(after_name.split(' ').skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

/// One case's server, and the way to run a client against it.
pub(super) struct Stage<'a> {
    case: &'a Case,
    /// A URL or a command line.
    target: String,
    _server: Option<Service>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(case: &'a Case) -> Result<Self> {
        let mut flags = match case.twist {
            Some(Twist::IdLast) => " --id-last",
            Some(Twist::Spaced) => " --spaced",
            _ => "",
        }
        .to_owned();
        if case.load.workload == "list" {
            flags += &format!(" --tools {}", case.load.size);
        }
        flags += match case.wire {
            Wire::Stdio => return Ok(Self { case, target: format!("./fixture{flags}"), _server: None }),
            Wire::Http => " --http",
            Wire::Events => " --http --events",
        };
        let mut fixture = command(case, "fixture");
        let mut server = Service::start(fixture.args(flags.split_whitespace()).stdout(Stdio::piped()))?;
        let url = BufReader::new(server.stdout.take().context("no output")?).lines().next().context("no URL")??;
        Ok(Self { case, target: url, _server: Some(server) })
    }

    /// The figures that `client` reports.
    pub(super) fn run(&self, client: &str, seconds: f64) -> Result<Value> {
        let Case { load, era, twist, .. } = self.case;
        let version = if *era == Era::Modern { "2026-07-28" } else { "2025-11-25" };
        let runtime = if *twist == Some(Twist::MultiThread) { "multi-thread" } else { "current-thread" };
        let mut client = command(self.case, client);
        client.args(["--target", &self.target, "--version", version, "--runtime", runtime]);
        client.args(["--workload", load.workload, "--seconds", &seconds.to_string()]);
        client.args(["--size", &load.size.to_string(), "--inflight", &load.inflight.to_string()]);
        Ok(serde_json::from_str(&client.read()?)?)
    }
}

fn command(case: &Case, program: &str) -> Command {
    // A client that hangs must not hang the whole run.
    let mut command = Command::new("timeout");
    command.current_dir(programs()).args(["--foreground", "120"]);
    if case.is_pinned() {
        let last_core = thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        command.args(["taskset", "--cpu-list", &last_core.to_string()]);
    }
    command.arg(programs().join(program));
    command
}

fn programs() -> PathBuf {
    workspace::target().join("release")
}

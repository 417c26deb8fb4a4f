//! The cost of the gateway's hop, beside FastMCP's proxy. All three routes end at the benchmarks' fixture.

use crate::process::{Run, Service};
use crate::stage::{Stage, TOKEN};
use crate::tools;
use crate::workspace::{self, cargo};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const CLIENTS: [usize; 3] = [1, 64, 1000];
/// The least multiple of FastMCP's best rate, at any number of clients, that the gateway reaches with the most.
const LEAD: f64 = 10.0;
/// The most that memory may grow, as a factor, from the first round with all clients connected to the last.
const GROWTH: f64 = 1.1;

/// Prints the table, and returns whether the targets are met. `build` builds a package of `bench/`.
pub(crate) fn run(quick: bool, build: fn(&str) -> Command) -> Result<bool> {
    cargo("build --quiet --release --package weft-mcp-cli").run()?;
    ["fixture", "gateway-load"].into_iter().try_for_each(|package| build(package).run())?;
    let (programs, stage) = (workspace::target().join("release"), Stage::new("gateway/bench")?);
    let (fixture, python) = (programs.join("fixture"), tools::sdk_2()?.join("python"));
    let mut direct = Service::start(Command::new(&fixture).arg("--http").stdout(Stdio::piped()))?;
    let url = BufReader::new(direct.stdout.take().context("no output")?).lines().next().context("no URL")??;
    let servers = json!({ "fixture": { "command": fixture, "prefix": "" } });
    let config = json!({ "mcpServers": servers, "gateway": { "tokens": [{ "token": TOKEN }] } });

    let mut is_met = true;
    println!("\n| Gateway | Route | Clients | Calls/s | Median ms | CPU µs a call | MiB, first and last round |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    for revision in ["2026-07-28", "2025-11-25"] {
        let load = |route: &str, url: &str, process: u32, seconds: f64| -> Result<Vec<Figures>> {
            let each = CLIENTS.iter().map(|&clients| {
                let mut load = Command::new(programs.join("gateway-load"));
                load.args([url, TOKEN, revision, &clients.to_string(), &process.to_string()]);
                let figures = Figures::of(&load.arg((seconds / if quick { 3.0 } else { 1.0 }).to_string()).read()?)?;
                let Figures { rate, millis, cpu, memory: [first, last] } = figures;
                println!(
                    "| {revision} | {route} | {clients} | {rate:.0} | {millis:.3} | {cpu:.0} | {first:.1}, {last:.1} |"
                );
                Ok(figures)
            });
            each.collect()
        };
        load("no hop", &url, direct.id(), 0.3)?;
        let weft = stage.gateway(&programs.join("weft"), "weft", &config)?;
        let ours = load("weft serve", &weft.url(), weft.process.id(), 0.6)?[CLIENTS.len() - 1];
        drop(weft);
        let proxy =
            stage.script("fastmcp", &python, "bench/gateway-load/proxy.py", &[&fixture.to_string_lossy(), revision])?;
        let theirs = load("FastMCP", &proxy.url(), proxy.process.id(), 1.5)?;

        let lead = ours.rate / theirs.iter().map(|figures| figures.rate).fold(0.0, f64::max);
        let growth = ours.memory[1] / ours.memory[0];
        let verdict = if lead >= LEAD && growth <= GROWTH { "met" } else { "MISSED" };
        println!("| {revision} | target {verdict} | | {lead:.0}x, of {LEAD}x | | | {growth:.2}x, of {GROWTH}x |");
        is_met &= verdict == "met";
    }
    Ok(is_met)
}

/// The medians of the rounds.
#[derive(Clone, Copy)]
struct Figures {
    rate: f64,
    millis: f64,
    cpu: f64,
    memory: [f64; 2],
}

impl Figures {
    fn of(report: &str) -> Result<Self> {
        let rounds = report.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        let column = |key: &str| rounds.iter().map(|round| round[key].as_f64()).collect::<Option<Vec<_>>>();
        let median = |key: &str| {
            let mut values = column(key)?;
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied()
        };
        let figures = || {
            let memory = column("mebibytes")?;
            let memory = [*memory.first()?, *memory.last()?];
            Some(Self { rate: median("rate")?, millis: median("millis")?, cpu: median("cpu")?, memory })
        };
        figures().context("a report lacks a figure")
    }
}

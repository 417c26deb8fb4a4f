//! `cargo xtask bench`: Weft beside the fastest other clients. `bench/README.md` has the method.

mod cases;
mod measure;
mod report;

use crate::process::Run;
use anyhow::{Context, Result, ensure};
use cases::Case;
use measure::Stage;
use regex_lite::Regex;
use report::Row;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};
use std::{fs, time::Instant};

const CLEAN_BUILD: &str = "clean build";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fail if a target is missed
    #[arg(long)]
    check: bool,
    /// Run only the cases that match, such as 'stdio x(1|64) modern$'
    #[arg(long, value_name = "REGEX")]
    only: Option<Regex>,
    /// Run three short rounds, and no clean build
    #[arg(long)]
    quick: bool,
}

/// Each client's reports on one case, a round at a time.
type Samples = HashMap<&'static str, Vec<Value>>;

pub(crate) fn run(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmarks need Linux");
    let is_chosen = |name: &str| options.only.as_ref().is_none_or(|only| only.is_match(name));
    let cases: Vec<_> = cases::all().into_iter().filter(|case| is_chosen(&case.to_string())).collect();
    let builds_clean = !options.quick && is_chosen(CLEAN_BUILD);
    let gateway_is_met = !is_chosen("gateway") || crate::gateway::bench::run(options.quick, measure::build)?;
    ensure!(!options.check || gateway_is_met, "the gateway missed a target");
    if cases.is_empty() && !builds_clean && is_chosen("gateway") {
        return Ok(());
    }
    ensure!(builds_clean || !cases.is_empty(), "no case matches; they are named like `http text-16M legacy`");
    for package in cases.iter().flat_map(|case| clients(case).chain(["fixture"])).collect::<BTreeSet<_>>() {
        measure::build(package).run()?;
    }

    let began = Instant::now();
    let (rounds, seconds) = if options.quick { (3, 0.08) } else { (15, 0.12) };
    let mut rows = Vec::new();
    for (done, case) in cases.iter().enumerate() {
        eprintln!("[{}/{}] {case}", done + 1, cases.len());
        rows.extend(summarize(case, &sample(case, rounds, seconds)?)?);
    }
    if builds_clean {
        rows.push(clean_build()?);
    }
    report::print(&rows);

    let missed = rows.iter().filter(|row| !row.meets_target()).count();
    let load = fs::read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default().to_owned();
    let took = began.elapsed().as_secs();
    println!(
        "\nMedians of up to {rounds} rounds, in {took} s at load {load}. {missed} of {} targets missed.",
        rows.len()
    );
    ensure!(!options.check || missed == 0, "a target was missed");
    Ok(())
}

fn clients(case: &Case) -> impl Iterator<Item = &'static str> {
    ["weft-bench", "floor"].into_iter().chain(case.peers().iter().copied())
}

/// The clients take turns, so that a change in the machine's speed meets them all.
fn sample(case: &Case, rounds: usize, seconds: f64) -> Result<Samples> {
    let (stage, mut order, mut samples) = (Stage::new(case)?, Vec::from_iter(clients(case)), Samples::new());
    // The allocator takes a few calls to settle on buffers of many megabytes.
    let (rounds, seconds) = if case.load.size >= 16 << 20 { (rounds.min(5), seconds * 5.0) } else { (rounds, seconds) };
    for _ in 0..rounds {
        for client in &order {
            samples.entry(client).or_default().push(stage.run(client, seconds)?);
        }
        order.reverse();
    }
    Ok(samples)
}

fn summarize(case: &Case, samples: &Samples) -> Result<Vec<Row>> {
    let row = |&(metric, target): &(cases::Metric, f64)| {
        let median = |client| {
            let reports = samples.get(client)?.iter();
            let mut values = reports.map(|report| report[metric.key].as_f64()).collect::<Option<Vec<_>>>()?;
            values.sort_by(f64::total_cmp);
            Some(values[values.len() / 2])
        };
        Some(Row {
            case: case.to_string(),
            figure: metric.title,
            higher_is_better: metric == cases::RATE,
            weft: median("weft-bench")?,
            rmcp: median("peer-rmcp")?,
            pmcp: median("peer-pmcp"),
            floor: median("floor"),
            target,
        })
    };
    case.targets.iter().map(row).collect::<Option<_>>().context("a report lacks a figure")
}

fn clean_build() -> Result<Row> {
    Ok(Row {
        case: CLEAN_BUILD.into(),
        figure: "CPU s",
        higher_is_better: false,
        weft: measure::clean_build("footprint-weft")?,
        rmcp: measure::clean_build("footprint-rmcp")?,
        pmcp: None,
        floor: None,
        target: 1.5,
    })
}

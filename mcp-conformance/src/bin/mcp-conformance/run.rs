//! `mcp-conformance run`.

use crate::Result;
use mcp_conformance::{Recording, Rig, Suite, matrix};
use std::io::{Write, stdout};
use std::{env, fs, path::PathBuf, process::ExitCode, time::Duration};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Recordings [default: the corpus]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only on these: memory, stdio, http-json, http-events, http-resumed, sse
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    transport: Vec<String>,
    /// Only the cases whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// How long a step may take [default: 20]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    deadline: Option<u32>,
    /// Print every run as JSON, in place of the table
    #[arg(long)]
    json: bool,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a Markdown table of case by transport
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
}

pub(crate) async fn run(arguments: Arguments) -> Result<ExitCode> {
    let recordings = arguments.files.iter().map(Recording::load).collect::<std::result::Result<Vec<_>, _>>()?;
    let mut suite = if recordings.is_empty() { Suite::corpus() } else { Suite::new(recordings) };
    suite = suite.filter(arguments.filter.as_deref().unwrap_or_default());
    if let Some(seconds) = arguments.deadline {
        suite = suite.deadline(Duration::from_secs(seconds.into()));
    }
    let report = suite.run(&rigs(&arguments.transport)?).await;
    for (path, text) in [(arguments.junit, report.to_junit()), (arguments.matrix, report.matrix())] {
        path.map_or(Ok(()), |path| fs::write(&path, text).map_err(|why| format!("{}: {why}", path.display())))?;
    }
    let text = if arguments.json { format!("{}\n", report.to_json()) } else { report.to_string() };
    stdout().write_all(text.as_bytes())?;
    if !report.is_success() && report.failures().next().is_none() {
        eprintln!("error: no case was run");
    }
    Ok(if report.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn rigs(names: &[String]) -> Result<Vec<Rig>> {
    let mut rigs = matrix(env::current_exe()?);
    let known: Vec<_> = rigs.iter().map(Rig::name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("no transport is called {unknown:?}; there are {}", known.join(", ")).into());
    }
    rigs.retain(|rig| names.is_empty() || names.iter().any(|name| name == rig.name()));
    Ok(rigs)
}

//! `cargo xtask conformance --official`: the official suite, against our client and our gateway.

mod checks;
mod client;
mod gateway;

use crate::tools;
use anyhow::{Result, ensure};
use std::path::Path;

const SUITE: &str = "@modelcontextprotocol/conformance@0.2.0-alpha.12";

/// Plays the scenarios whose name contains `filter`. `ours` is the `mcp-conformance` command.
pub(crate) fn run(ours: &Path, filter: &str) -> Result<()> {
    let suite = tools::npm("conformance", &[SUITE])?.join("conformance");
    let runs = gateway::run(&suite, filter)? + client::run(&suite, ours, filter)?;
    ensure!(runs > 0, "the suite lists no such scenario");
    Ok(())
}

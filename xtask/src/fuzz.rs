//! `cargo xtask fuzz`: runs the targets in `fuzz/` one after another, on stable Rust.

use crate::process::Run;
use crate::workspace::{self, cargo};
use anyhow::{Context, Result};
use std::fs;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The targets to run; by default, all
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 180)]
    seconds: u32,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let all = cargo("fuzz list").read().context("run `cargo install cargo-fuzz`")?;
    let targets =
        if options.targets.is_empty() { all.lines().map(String::from).collect() } else { options.targets.clone() };
    // The versions that the workspace is tested with.
    fs::copy(workspace::root().join("Cargo.lock"), workspace::root().join("fuzz/Cargo.lock"))?;
    targets.iter().try_for_each(|target| {
        // Sanitizers need nightly, and the parsers have no unsafe code for them to watch.
        let mut fuzz = cargo("fuzz run --sanitizer none --codegen-units 16");
        let corpus = workspace::root().join("fuzz/corpus").join(target);
        fs::create_dir_all(&corpus)?;
        fuzz.args(["--features", target, target]).arg(corpus);
        // Only the first folder is written to.
        fuzz.args((target == "recordings").then_some("mcp-conformance/recordings"));
        fuzz.args("-- -dict=fuzz/words.dict -max_len=4096 -timeout=20 -verbosity=0 -print_final_stats=1".split(' '));
        fuzz.arg(format!("-max_total_time={}", options.seconds)).run()
    })
}

//! `cargo xtask soak`: the long chaos test, and the timed floods and large results.

use crate::process::Run;
use crate::workspace::{self, cargo};
use anyhow::Result;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

const FLOODS: [&str; 8] = [
    "legacy-stdio line",
    "modern-json line",
    "modern-stream line",
    "resumable event",
    "sse line",
    "sse event",
    "legacy-json bomb",
    "modern-stream bomb",
];
const LARGE: [&str; 4] = ["modern-stdio", "legacy-json", "modern-stream", "sse"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many calls to make on each of the two runtimes
    #[arg(long, default_value_t = 100_000)]
    calls: usize,
    /// Repeat the calls and faults of an earlier run
    #[arg(long)]
    seed: Option<u64>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    cargo("build --release --package weft-soak").run()?;
    let program = workspace::target().join("release/weft-soak");
    let soak = |words: String| Command::new(&program).args(words.split(' ')).run();
    let seed = options.seed.unwrap_or(SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs());
    soak(format!("chaos --calls {} --seed {seed}", options.calls))?;
    soak(format!("chaos --calls {} --seed {seed} --threads 4 --drop", options.calls))?;
    FLOODS.iter().try_for_each(|case| soak(format!("flood {case} --timed")))?;
    // glibc recycles buffers under 32 MiB and maps fresh pages for larger ones. Both sizes must pay the same.
    let large =
        |kind| Command::new(&program).env("MALLOC_MMAP_THRESHOLD_", "131072").args(["large", kind, "--timed"]).run();
    LARGE.into_iter().try_for_each(large)
}

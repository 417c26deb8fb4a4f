//! Development commands, run as `cargo xtask`. Each has a module, and drives built commands from the outside.

mod bench;
mod ci;
mod conformance;
mod dist;
mod fuzz;
mod gateway;
mod interop;
mod official;
mod outcome;
mod process;
mod soak;
mod stage;
mod tools;
mod workspace;

use clap::Parser;

/// Weft's development commands
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting, lints, tests, docs, features and the dependency footprint
    Ci,
    /// Replay the conformance corpus on every transport, or run the official suite
    Conformance(conformance::Options),
    /// Call real servers from npm and PyPI
    Interop(interop::Options),
    /// Measure Weft beside the fastest other clients
    Bench(bench::Options),
    /// Call servers that fail at random 100,000 times, and time floods and large results
    Soak(soak::Options),
    /// Fuzz the parsers; needs cargo-fuzz
    Fuzz(fuzz::Options),
    /// Write an archive of the commands to target/dist
    Dist,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run(),
        Task::Conformance(options) => conformance::run(&options),
        Task::Interop(options) => interop::run(&options),
        Task::Dist => dist::run(),
        Task::Soak(options) => soak::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Bench(options) => bench::run(&options),
    }
}

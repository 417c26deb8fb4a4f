//! Development commands, run as `cargo xtask`. Each has a module, and drives built commands from the outside.

mod ci;
mod process;
#[allow(dead_code)]
mod tools;
#[allow(dead_code)]
mod workspace;

use clap::Parser;

/// Weft's development commands
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting, lints, tests, docs, features and the dependency footprint
    Ci,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run(),
    }
}

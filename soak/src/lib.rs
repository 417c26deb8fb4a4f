//! Holds a hub to its promises while its servers fail at random or flood it. See the README.
#![cfg(target_os = "linux")]

mod chaos;
mod flood;
mod launch;
mod ledger;
mod server;
mod usage;
mod word;

use clap::Parser;

/// Holds a hub to its promises while its servers fail at random or flood it
#[derive(Parser)]
enum Command {
    /// Call servers that fail at random, and check every call against their ledgers
    Chaos(chaos::Options),
    /// Check that a reply with no end is refused, in bounded time and memory
    Flood(flood::Endless),
    /// Check that a 50 MiB result arrives
    Large(flood::Large),
    /// Be one of the servers
    Serve(server::Options),
}

/// Runs the command line. Each check measures its own process, so there is one to a run.
pub fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Chaos(options) => chaos::run(&options),
        Command::Flood(options) => options.run(),
        Command::Large(options) => options.run(),
        Command::Serve(options) => server::run(&options),
    }
}

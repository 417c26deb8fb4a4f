//! The servers. They use blocking I/O and `serde_json::Value`, and none of the product's code.

mod faults;
mod flood;
mod http;
mod kind;
mod protocol;
mod stdio;
mod wire;

pub(crate) use faults::Fault;
pub(crate) use flood::Flood;
pub(crate) use http::RESUMED;
pub(crate) use kind::Kind;
pub(crate) use protocol::{STARTED, UNINITIALIZED, answer_to};

use crate::ledger::Ledger;
use faults::Dice;
use protocol::Server;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Options {
    kind: Kind,
    ledger: PathBuf,
    /// Fail at random
    #[arg(long)]
    seed: Option<u64>,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let ledger = &*Box::leak(Box::new(Ledger::open(&options.ledger)?));
    ledger.record(STARTED);
    // Each life rolls differently, or a server that dies in its handshake would always do so.
    let life = ledger.len()?;
    let dice = Dice::new(options.seed.map(|seed| seed.wrapping_add(life << 20)), ledger);
    let server = Server { kind: options.kind, ledger, dice };
    Ok(if options.kind.is_stdio() { stdio::serve(&server) } else { http::serve(&server) }?)
}

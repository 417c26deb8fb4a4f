//! The corpus on every transport, and proof that the suite, the recorder and the sample server do their jobs.

mod broken;
mod command;
mod corpus;
mod format;
mod recorder;
mod sample;
mod schema;

use mcp_conformance::{Rig, matrix};

const COMMAND: &str = env!("CARGO_BIN_EXE_mcp-conformance");

fn rig(name: &str) -> Rig {
    matrix(COMMAND).into_iter().find(|rig| rig.name() == name).unwrap()
}

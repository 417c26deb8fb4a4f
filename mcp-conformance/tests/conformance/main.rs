//! The corpus on every transport, and proof that the suite, the recorder and the sample server do their jobs.

mod broken;
mod command;
mod corpus;
mod format;
mod headers;
mod recorder;
mod sample;
mod schema;

use mcp_conformance::{Rig, matrix};

fn program() -> String {
    std::env::var("CARGO_BIN_EXE_mcp-conformance").expect("cargo runs the tests")
}

fn rig(name: &str) -> Rig {
    matrix(program()).into_iter().find(|rig| rig.name() == name).unwrap()
}

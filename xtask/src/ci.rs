//! `cargo xtask ci`: every check that needs only Rust.

use crate::{process::Run, workspace::cargo};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{collections::BTreeSet, env};

const CLIENT: &str = "weft-mcp-client";
/// The size of a stdio-only client on rmcp 3.17.1.
const MOST_CRATES: usize = 52;
const NETWORK_CRATES: [&str; 2] = ["hyper", "rustls"];

pub(crate) fn run() -> Result<()> {
    cargo("fmt --all --check").run()?;
    check_footprint()?;
    cargo("clippy --workspace --all-targets --all-features -- -D warnings").run()?;
    cargo("check --workspace").run()?;
    cargo("test --workspace").run()?;
    if env::var_os("MCP_SCHEMA_DIR").is_some() {
        cargo("test --workspace --tests -- --ignored").run()?;
    }
    // Any crate in a host program can turn these on, and they change how JSON is read.
    let host_features = "serde_json/arbitrary_precision,serde_json/preserve_order";
    cargo("test --workspace --tests --all-features --features").arg(host_features).run()?;
    cargo("doc --workspace --lib --no-deps --all-features").env("RUSTDOCFLAGS", "-D warnings").run()?;
    for feature in client_features()? {
        let mut clippy = cargo("clippy --no-default-features --package");
        clippy.args([CLIENT, "--features", &feature, "--", "-D", "warnings"]).run()?;
    }
    Ok(())
}

/// No feature at all, and then each.
fn client_features() -> Result<Vec<String>> {
    let metadata: Value = serde_json::from_str(&cargo("metadata --no-deps --format-version 1").read()?)?;
    let client = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == CLIENT);
    let features = client.and_then(|client| client["features"].as_object()).context("the client has no features")?;
    Ok([String::new()].into_iter().chain(features.keys().filter(|name| *name != "default").cloned()).collect())
}

fn check_footprint() -> Result<()> {
    let tree = cargo("tree --no-default-features --features stdio -e normal --prefix none -p").arg(CLIENT).read()?;
    let crates: BTreeSet<Vec<_>> = tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    for name in crates.iter().map(|name_and_version| name_and_version[0]) {
        ensure!(!NETWORK_CRATES.iter().any(|network| name.contains(network)), "a stdio-only client needs {name}");
    }
    ensure!(crates.len() <= MOST_CRATES, "a stdio-only client has {} crates; the limit is {MOST_CRATES}", crates.len());
    eprintln!("A stdio-only client has {} crates, of at most {MOST_CRATES}.", crates.len());
    Ok(())
}

//! `cargo xtask conformance`: our corpus on every transport, or the official suite against our client.

use crate::{official, process::Run, workspace};
use anyhow::Result;
use std::process::Command;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run the official suite's scenarios instead, for the client and the gateway. Needs Node.js 22
    #[arg(long)]
    official: bool,
    /// Only the cases or scenarios whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "")]
    filter: String,
    /// Rewrite the committed table of case by transport
    #[arg(long, conflicts_with_all = ["official", "filter"])]
    update: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let ours = workspace::binary("mcp-conformance")?;
    if options.official {
        return official::run(&ours, &options.filter);
    }
    let mut matrix = Command::new(ours);
    matrix.args(["run", "--filter", &options.filter]);
    if options.update {
        matrix.arg("--matrix").arg(workspace::root().join("mcp-conformance/MATRIX.md"));
    }
    matrix.run()
}

//! `cargo xtask interop`: Weft against real servers from npm and PyPI.

mod calls;
mod cleanup;
mod login;
mod servers;

use crate::{gateway, outcome, process::Run, workspace};
use anyhow::{Result, ensure};
use servers::{Installed, Servers};
use std::process::Command;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Install the servers, and check nothing
    #[arg(long)]
    install_only: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let installed = Installed::get()?;
    if options.install_only {
        return gateway::interop::install().map(drop);
    }
    let weft = workspace::binary("weft")?;
    let library_user = weft.with_file_name("interop");
    let servers = Servers::start(&installed)?;

    let mut outcomes = calls::check(&weft, &servers)?;
    let features = Command::new(&library_user).arg("features").arg(&servers.config).run();
    outcomes.push(("the rest of the protocol, through the library".into(), features));
    outcomes.extend(cleanup::check(&weft, &library_user, &servers));
    outcomes.extend(login::check(&weft, &servers.protected.url(), &servers.stage.folder)?);
    outcomes.extend(gateway::interop::check(&weft, &installed.sdk_2, &installed.sdk_1_30)?);

    let failed = outcome::report(&outcomes);
    println!("interop: {} passed, {failed} failed", outcomes.len() - failed);
    ensure!(failed == 0, "the config and the servers' logs are in {}", servers.stage.folder.display());
    Ok(())
}

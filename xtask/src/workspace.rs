//! Where things are, and how they are built.

use crate::process::Run;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{env, process::Command};

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

pub(crate) fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// `cargo` in the workspace's root, with `words` split at spaces.
pub(crate) fn cargo(words: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root()).args(words.split_whitespace());
    // `cargo run` describes xtask in these, and build scripts that watch them would run again.
    let describes_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_xtask)) {
        cargo.env_remove(name);
    }
    cargo
}

/// Builds the workspace's commands, and returns the path of the one called `name`.
pub(crate) fn binary(name: &str) -> Result<PathBuf> {
    // With `--examples`, features resolve as for `cargo test`, so the two share one build.
    cargo("build --quiet --workspace --bins --examples").run()?;
    Ok(target().join("debug").join(name))
}

//! `cargo xtask dist`: an archive of the commands for this machine.

use crate::process::Run;
use crate::workspace::{self, cargo};
use anyhow::{Context, Result};
use std::{env::consts::EXE_SUFFIX, fs, process::Command};

/// Each command, and its package.
const COMMANDS: [(&str, &str); 2] = [("weft", "weft-mcp-cli"), ("mcp-conformance", "weft-mcp-conformance")];
const DOCUMENTS: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];
/// Each file that `weft` writes, and the arguments that ask for it.
const GENERATED: [(&str, &[&str]); 5] = [
    ("completions/weft.bash", &["completions", "bash"]),
    ("completions/_weft", &["completions", "zsh"]),
    ("completions/weft.fish", &["completions", "fish"]),
    ("completions/weft.ps1", &["completions", "powershell"]),
    ("man/man1/weft.1", &["man"]),
];

pub(crate) fn run() -> Result<()> {
    let host = Command::new("rustc").args(["--print", "host-tuple"]).read()?;
    let name = format!("weft-{}-{}", env!("CARGO_PKG_VERSION"), host.trim());
    let stage = tempfile::tempdir()?;
    let folder = stage.path().join(&name);
    fs::create_dir(&folder)?;

    let mut build = cargo("build --release --locked");
    build.args(COMMANDS.iter().flat_map(|(command, package)| ["--package", package, "--bin", command])).run()?;
    let built = workspace::target().join("release");
    for file in COMMANDS.map(|(command, _)| format!("{command}{EXE_SUFFIX}")) {
        fs::copy(built.join(&file), folder.join(&file))?;
    }
    for document in DOCUMENTS {
        fs::copy(workspace::root().join(document), folder.join(document)).context(document)?;
    }
    for (file, arguments) in GENERATED {
        let file = folder.join(file);
        fs::create_dir_all(file.parent().unwrap_or(&folder))?;
        fs::write(file, Command::new(built.join("weft")).args(arguments).read()?)?;
    }

    let dist = workspace::target().join("dist");
    fs::create_dir_all(&dist)?;
    let archive = dist.join(format!("{name}.tar.gz"));
    Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(stage.path()).arg(name).run()?;
    println!("{}", archive.display());
    Ok(())
}

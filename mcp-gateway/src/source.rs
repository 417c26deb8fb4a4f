//! The gateway's config, less any entry that would start the gateway itself.

use mcp_client::config::{Address, Process};
use mcp_client::{Config, Error, ErrorKind, Result};
use sha2::{Digest, Sha256};
use std::env;
use std::path::{Path, PathBuf};

/// Names the config files of the gateways above a process.
const ANCESTRY: &str = "WEFT_GATEWAY_ANCESTRY";

/// A gateway's config, and the files that it comes from.
#[derive(Debug)]
pub struct Source {
    pub(crate) files: Vec<PathBuf>,
    loaded: Config,
}

impl Source {
    /// `config` holds what `files` do, merged in order, and perhaps further servers.
    ///
    /// An editor's config may name this very gateway, so a server that is `weft serve` on one of `files` is left out.
    /// If it is hidden in a script, the gateway that it starts fails here.
    pub fn new(files: Vec<PathBuf>, config: Config) -> Result<Self> {
        Ok(Self { loaded: without_self(config, &files)?, files })
    }

    /// The config to start the hub with.
    pub fn config(&self) -> &Config {
        &self.loaded
    }

    pub(crate) fn read(&self) -> Result<Config> {
        let merge = |config: Config, file| Config::load(file).map(|later| config.merge(later));
        without_self(self.files.iter().try_fold(Config::default(), merge)?, &self.files)
    }
}

fn without_self(mut config: Config, files: &[PathBuf]) -> Result<Config> {
    let own: Vec<_> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    let mut ancestry = env::var(ANCESTRY).unwrap_or_default();
    for file in &own {
        let hash = Sha256::digest(file.as_os_str().as_encoded_bytes());
        let mark: String = hash[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        if env::var(ANCESTRY).is_ok_and(|above| above.contains(&mark)) {
            let why = format!("a gateway for {} started this one, which would go on without end", file.display());
            return Err(Error::new(ErrorKind::Config, why).with_hint("take the gateway out of that file"));
        }
        ancestry += &mark;
    }
    config.servers.retain_mut(|(name, server)| {
        let Address::Process(process) = &mut server.address else { return true };
        if !ancestry.is_empty() {
            process.env.push((ANCESTRY.into(), ancestry.clone()));
        }
        let is_self = serves(process, &own);
        if is_self {
            tracing::info!("server {name:?} is this gateway, and is left out");
        }
        !is_self
    });
    Ok(config)
}

pub(crate) fn is_weft(command: &str) -> bool {
    let command = Path::new(command);
    command.file_stem().is_some_and(|stem| stem == "weft") || env::current_exe().is_ok_and(|own| own == command)
}

/// Whether `process` is `weft serve` on any of `files`.
fn serves(process: &Process, files: &[PathBuf]) -> bool {
    let names_file = |arg: &String| {
        let path = process.cwd.clone().unwrap_or_default().join(arg.strip_prefix("--config=").unwrap_or(arg));
        path.canonicalize().is_ok_and(|path| files.contains(&path))
    };
    is_weft(&process.command) && process.args.iter().any(|arg| arg == "serve") && process.args.iter().any(names_file)
}

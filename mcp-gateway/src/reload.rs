//! Loads the config, and applies later edits by difference.

use crate::access::Access;
use crate::settings::Settings;
use futures::future::join;
use mcp_client::config::{Address, Process};
use mcp_client::{Config, Error, ErrorKind, Hub, Result};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{env, fs, sync::Arc, time::Duration};
use tokio::sync::watch;

/// Names the config files of the gateways above a process.
const ANCESTRY: &str = "WEFT_GATEWAY_ANCESTRY";
/// Reading is the one way to see an edit that works through renames, links and network mounts alike.
const POLL: Duration = Duration::from_millis(400);

type Contents = Vec<Option<Vec<u8>>>;

/// A gateway's config, and the files that it comes from.
#[derive(Debug)]
pub struct Source {
    files: Vec<PathBuf>,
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

    fn read(&self) -> Result<Config> {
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

fn contents(files: &[PathBuf]) -> Contents {
    files.iter().map(|file| fs::read(file).ok()).collect()
}

/// Tokens and servers are applied side by side, so that a server which is slow to start holds up no withdrawal.
pub(crate) fn follow(source: Source, access: Arc<Access>) -> Option<impl Future<Output = ()>> {
    // Reading a pipe again would block, or take what is meant for someone else.
    let contents = source.files.iter().all(|file| file.is_file()).then(|| contents(&source.files))?;
    let in_files = source.read().ok()?;
    let mut applied = source.loaded.clone();
    applied.servers.retain(|(name, _)| in_files.servers.iter().any(|(other, _)| other == name));
    let (edits, edited) = watch::channel(in_files);
    Some(async move {
        join(read_edits(source, contents, &access, edits), apply_servers(&access.common.hub, applied, edited)).await;
    })
}

async fn read_edits(source: Source, mut handled: Contents, access: &Access, edits: watch::Sender<Config>) {
    // On a pipe the section is not used, and may name variables that the editor did not pass on.
    let uses_section = Settings::from_config(&source.loaded).is_ok();
    let mut previous = handled.clone();
    loop {
        tokio::time::sleep(POLL).await;
        let files = source.files.clone();
        let Ok(now) = tokio::task::spawn_blocking(move || contents(&files)).await else { return };
        // An editor may be halfway through writing, so the contents must stand still first.
        if std::mem::replace(&mut previous, now.clone()) != now || handled == now {
            continue;
        }
        handled = now;
        let config = match handled.iter().flatten().any(|bytes| bytes.trim_ascii().is_empty()) {
            true => Err(Error::new(ErrorKind::Config, "the file is empty")),
            false => source.read(),
        };
        match config.and_then(|config| Ok((uses_section.then(|| Settings::from_config(&config)).transpose()?, config)))
        {
            Ok((settings, config)) => {
                settings.into_iter().for_each(|settings| access.apply(settings));
                edits.send_replace(config);
                tracing::info!("the config was reloaded");
            }
            Err(error) => tracing::warn!("the config was not reloaded, and the old one stays: {error}"),
        }
    }
}

/// Only what an edit touched changes, so a server that was added through the management API stays.
async fn apply_servers(hub: &Hub, mut old: Config, mut edited: watch::Receiver<Config>) {
    let entry = |config: &Config, name: &str| config.servers.iter().find(|it| it.0 == name).map(|it| it.1.clone());
    while edited.changed().await.is_ok() {
        let (mut new, mut wanted) = (edited.borrow_and_update().clone(), hub.config());
        wanted.servers.retain(|(name, _)| entry(&old, name).is_none() || entry(&new, name).is_some());
        for (name, server) in &mut new.servers {
            match (&server.address, entry(&old, name)) {
                (_, Some(before)) if before == *server => {}
                (Address::Invalid(why), Some(before)) => {
                    tracing::warn!("server {name:?} stays as it was, since its new entry is wrong: {why}");
                    *server = before;
                }
                _ => wanted = wanted.server(name.clone(), server.clone()),
            }
        }
        old = new;
        hub.apply(wanted).await.iter().for_each(|error| tracing::warn!("{error}"));
    }
}

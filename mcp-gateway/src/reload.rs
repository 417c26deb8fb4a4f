//! Applies edits to the config files, by difference.

use crate::access::Access;
use crate::settings::Settings;
use crate::source::Source;
use futures::future::join;
use mcp_client::config::Address;
use mcp_client::{Config, Error, ErrorKind, Hub};
use std::{fs, path::PathBuf, sync::Arc, time::Duration};
use tokio::sync::watch;

/// Reading is the one way to see an edit that works through renames, links and network mounts alike.
const POLL: Duration = Duration::from_millis(400);

type Contents = Vec<Option<Vec<u8>>>;

fn contents(files: &[PathBuf]) -> Contents {
    files.iter().map(|file| fs::read(file).ok()).collect()
}

/// Tokens and servers are applied side by side, so that a server which is slow to start holds up no withdrawal.
pub(crate) fn follow(source: Source, access: Arc<Access>) -> Option<impl Future<Output = ()>> {
    // Reading a pipe again would block, or take what is meant for someone else.
    let contents = source.files.iter().all(|file| file.is_file()).then(|| contents(&source.files))?;
    let in_files = source.read().ok()?;
    let mut applied = source.config().clone();
    applied.servers.retain(|(name, _)| in_files.servers.iter().any(|(other, _)| other == name));
    let (edits, edited) = watch::channel(in_files);
    Some(async move {
        join(read_edits(source, contents, &access, edits), apply_servers(&access.common.hub, applied, edited)).await;
    })
}

async fn read_edits(source: Source, mut handled: Contents, access: &Access, edits: watch::Sender<Config>) {
    // On a pipe the section is not used, and may name variables that the editor did not pass on.
    let uses_section = Settings::from_config(source.config()).is_ok();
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

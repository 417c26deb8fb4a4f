//! Tokens on disk, shared between processes.

use super::credentials::Credentials;
use super::store::{StoreLock, TokenStore};
use mcp_protocol::transport::async_trait;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

/// Longer than the slowest refresh, so only a stopped process makes another give up.
const LOCK_WAIT: Duration = Duration::from_secs(120);
/// A blocking wait could not be cancelled, and would hold up the runtime's shutdown.
const LOCK_POLL: Duration = Duration::from_millis(5);

/// A folder with a versioned JSON file for each server.
///
/// A file is replaced atomically, under a lock that the system releases if its holder dies. One that cannot be read is
/// left alone. On Unix only the owner has access; on Windows the files inherit the folder's rules.
#[derive(Debug)]
pub struct FileTokens {
    folder: PathBuf,
    /// Hundreds of servers that start at once should not start a thread each.
    reading: Mutex<()>,
}

impl FileTokens {
    /// A store in `folder`, which is created when there is something to keep.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), reading: Mutex::default() }
    }

    /// Runs `work` on one of `key`'s files, off the runtime.
    async fn with_file<T: Send + 'static>(
        &self,
        key: &str,
        extension: &str,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let path = self.folder.join(format!("{key}.{extension}"));
        let named = move || work(&path).map_err(|why| io::Error::new(why.kind(), format!("{}: {why}", path.display())));
        tokio::task::spawn_blocking(named).await?
    }
}

#[async_trait]
impl TokenStore for FileTokens {
    async fn load(&self, key: &str) -> io::Result<Option<Credentials>> {
        let _turn = self.reading.lock().await;
        self.with_file(key, "json", read).await
    }

    async fn save(&self, key: &str, credentials: Option<&Credentials>) -> io::Result<()> {
        let json = credentials.map(Credentials::to_json);
        self.with_file(key, "json", move |path| replace(path, json)).await
    }

    async fn lock(&self, key: &str) -> io::Result<StoreLock> {
        let file = self.with_file(key, "lock", open_private).await?;
        let deadline = Instant::now() + LOCK_WAIT;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Box::new(file)),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(LOCK_POLL).await,
                Err(why) => {
                    return Err(io::Error::other(format!("cannot lock {key} in {}: {why}", self.folder.display())));
                }
            }
        }
    }
}

fn read(path: &Path) -> io::Result<Option<Credentials>> {
    let Some(json) = if_present(fs::read_to_string(path))? else { return Ok(None) };
    let advise = |why: io::Error| io::Error::new(why.kind(), format!("{why}; delete it to sign in anew"));
    Credentials::from_json(&json).map(Some).map_err(advise)
}

fn replace(path: &Path, json: Option<String>) -> io::Result<()> {
    read(path)?;
    // The lock makes one name enough, so what a killed writer left behind goes with the next write.
    let draft = path.with_extension("tmp");
    if_present(fs::remove_file(&draft))?;
    let Some(json) = json else { return if_present(fs::remove_file(path)).map(drop) };
    let mut file = open_private(&draft)?;
    file.write_all(json.as_bytes())?;
    file.sync_all()?;
    fs::rename(draft, path)
}

fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Opens a file for writing. It and its folders, if they are new, are the owner's alone.
fn open_private(path: &Path) -> io::Result<File> {
    let (mut folder, mut file) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    folder.recursive(true).create(path.parent().unwrap_or(path))?;
    file.write(true).create(true).truncate(false).open(path)
}

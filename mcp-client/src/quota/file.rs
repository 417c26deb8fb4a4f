//! Counts that hold across runs and processes.

use super::store::{DAY, QuotaStore, Verdict, Window, judge};
use mcp_protocol::transport::async_trait;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const HEADER: &[u8; LINE] = b"weft-quota 1   \n";
/// Every line has this length, so that the `n`th most recent call is one seek away.
const LINE: usize = 16;

/// Counts calls in a folder, under a lock, so that a quota holds across runs and processes.
///
/// Each server has a file of 16-byte lines: the header `weft-quota 1`, and then the time of each call in milliseconds
/// since 1970. Nothing is created until a server with a quota is called.
#[derive(Debug, Clone)]
pub struct FileQuotas(PathBuf);

impl FileQuotas {
    /// Keeps the counts in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    async fn off_the_runtime<T: Send + 'static>(
        &self,
        key: &str,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let path = self.0.join(format!("{key}.calls"));
        let work = move || work(&path).map_err(|why| io::Error::new(why.kind(), format!("{}: {why}", path.display())));
        tokio::task::spawn_blocking(work).await?
    }
}

#[async_trait]
impl QuotaStore for FileQuotas {
    async fn take(&self, key: &str, windows: &[Window]) -> io::Result<Verdict> {
        let windows = windows.to_vec();
        self.off_the_runtime(key, move |path| take(path, &windows, clock)).await
    }

    async fn refund(&self, key: &str, age: Duration) -> io::Result<()> {
        let counted = clock().saturating_sub(age);
        self.off_the_runtime(key, move |path| refund(path, counted)).await
    }
}

fn clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The lock has a file of its own, because compacting replaces the other.
fn lock(path: &Path) -> io::Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let lock = File::create(path.with_extension("lock"))?;
    lock.lock().map(|()| lock)
}

fn refund(path: &Path, counted: Duration) -> io::Result<()> {
    let (_lock, mut log) = (lock(path)?, Log::open(path)?);
    // Times are stored rounded up to the next millisecond.
    match log.count.checked_sub(1) {
        Some(last) if !log.age(last, counted + Duration::from_millis(2))?.is_zero() => {
            log.file.set_len((log.count * LINE) as u64)
        }
        _ => Ok(()),
    }
}

fn take(path: &Path, windows: &[Window], clock: impl Fn() -> Duration) -> io::Result<Verdict> {
    let _lock = lock(path)?;
    let (mut log, now) = (Log::open(path)?, clock());
    let verdict = judge(windows, |n| log.count.checked_sub(n).map(|index| log.age(index, now)).transpose())?;
    if verdict == Verdict::Admitted {
        log.append(now)?;
        let half = log.count / 2;
        if half > 0 && log.age(half - 1, now)? > DAY {
            log.drop_oldest(half, path)?;
        }
    }
    Ok(verdict)
}

struct Log {
    file: File,
    /// Whole lines only: one that a crash cut short is written over.
    count: usize,
}

impl Log {
    fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let mut header = Vec::new();
        (&file).take(LINE as u64).read_to_end(&mut header)?;
        if !HEADER.starts_with(&header) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "not a version 1 quota file; is it from a newer Weft?",
            ));
        }
        file.write_all(&HEADER[header.len()..])?;
        Ok(Self { count: file.metadata()?.len() as usize / LINE - 1, file })
    }

    fn seek(&mut self, index: usize) -> io::Result<&mut File> {
        self.file.seek(SeekFrom::Start(((index + 1) * LINE) as u64))?;
        Ok(&mut self.file)
    }

    fn age(&mut self, index: usize, now: Duration) -> io::Result<Duration> {
        let mut line = [0; LINE];
        self.seek(index)?.read_exact(&mut line)?;
        let millis = str::from_utf8(&line).ok().and_then(|line| line.trim().parse().ok());
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, format!("line {} is no time", index + 2));
        Ok(now.saturating_sub(Duration::from_millis(millis.ok_or_else(damaged)?)))
    }

    fn append(&mut self, now: Duration) -> io::Result<()> {
        // Rounded up, so that a call never looks older than it is.
        let line = format!("{:015}\n", now.as_millis() + 1);
        self.seek(self.count)?.write_all(line.as_bytes())?;
        self.count += 1;
        Ok(())
    }

    fn drop_oldest(mut self, count: usize, path: &Path) -> io::Result<()> {
        let fresh_path = path.with_extension("new");
        let mut fresh = File::create(&fresh_path)?;
        fresh.write_all(HEADER)?;
        io::copy(self.seek(count)?, &mut fresh)?;
        fresh.sync_all()?;
        drop(self);
        fs::rename(fresh_path, path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_A_DAY: &[Window] = &[Window { limit: 2, span: DAY }];

    fn admitted_at(path: &Path, hours: u64) -> bool {
        take(path, TWO_A_DAY, || Duration::from_secs(hours * 3600)).unwrap() == Verdict::Admitted
    }

    #[test]
    fn the_window_slides_and_the_file_stays_small() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.calls");
        let admitted: Vec<_> = (0..1000).step_by(5).filter(|hour| admitted_at(&path, *hour)).collect();
        assert_eq!(admitted[..6], [0, 5, 25, 30, 50, 55]);
        assert_eq!(admitted.len(), 80);
        assert!(fs::metadata(&path).unwrap().len() <= 8 * LINE as u64);
    }

    #[test]
    fn a_version_1_file_with_a_torn_last_line_still_counts() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.calls");
        fs::write(&path, "weft-quota 1   \n000000003600000\n00000000").unwrap();
        assert_eq!([admitted_at(&path, 2), admitted_at(&path, 3)], [true, false]);
    }

    #[test]
    fn only_the_latest_call_is_refunded() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.calls");
        assert!(admitted_at(&path, 1) && admitted_at(&path, 2));
        for (hour, has_room) in [(1, false), (2, true)] {
            refund(&path, Duration::from_secs(hour * 3600)).unwrap();
            assert_eq!(admitted_at(&path, 3), has_room);
        }
    }

    #[test]
    fn a_newer_file_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.calls");
        fs::write(&path, "weft-quota 2   \nsomething").unwrap();
        assert!(take(&path, TWO_A_DAY, || DAY).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "weft-quota 2   \nsomething");
    }

    #[test]
    fn threads_that_share_a_file_share_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.calls");
        let admitted = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|_| scope.spawn(|| admitted_at(&path, 1))).collect();
            threads.into_iter().filter_map(|thread| thread.join().unwrap().then_some(())).count()
        });
        assert_eq!(admitted, 2);
    }
}

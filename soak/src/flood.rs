//! Replies that are too large, and one that only just is not.

use crate::server::{Flood, Kind, answer_to};
use crate::usage::{self, MIB};
use crate::{launch::Launcher, ledger::Entries, word::word};
use anyhow::{Result, bail, ensure};
use mcp_client::{Config, ErrorKind, Hub};
use serde_json::json;
use std::time::{Duration, Instant};
use tokio::runtime::Builder;

const MOST_RESIDENT: usize = 200 * MIB;
const MOST_TIME: Duration = Duration::from_secs(2);
/// How much more a byte may cost in a result ten times the size. Quadratic time would make it ten.
const MOST_SLOWDOWN: f64 = 3.0;

#[derive(clap::Args)]
pub(crate) struct Endless {
    kind: Kind,
    flood: Flood,
    /// Fail unless it is refused within 2 s, which takes a release build
    #[arg(long)]
    timed: bool,
}

#[derive(clap::Args)]
pub(crate) struct Large {
    kind: Kind,
    /// Fail unless the time is linear in the size, which takes a quiet machine
    #[arg(long)]
    timed: bool,
}

impl Endless {
    pub(crate) fn run(&self) -> Result<()> {
        let entries = with_hub(self.kind, async |hub| {
            let began = Instant::now();
            let outcome = hub.call("server__run", json!({ "number": 1, "flood": word(self.flood) })).await;
            let (time, resident) = (began.elapsed(), usage::peak_resident()?);
            let Err(error) = outcome else { bail!("the flood was taken for a result") };
            let names_limit = error.kind() == ErrorKind::Limit && error.to_string().contains("max_message_bytes");
            ensure!(names_limit && error.may_have_run(), "the wrong error: {error:?}");
            let (kind, flood) = (word(self.kind), word(self.flood));
            println!("{kind:14} {flood:6} refused in {:4} ms, {:3} MiB resident", time.as_millis(), resident / MIB);
            ensure!(resident < MOST_RESIDENT, "that is too much memory");
            ensure!(!self.timed || time < MOST_TIME, "that is too slow");
            fetch(hub, 2, 0).await.map(drop)
        })?;
        ensure!(entries.runs == [(1, 1), (2, 1)].into(), "the calls did not run once each: {:?}", entries.runs);
        Ok(())
    }
}

impl Large {
    pub(crate) fn run(&self) -> Result<()> {
        let check = async |hub: &Hub| {
            let mut best = [Duration::MAX; 2];
            for number in 0..if self.timed { 6 } else { 1 } {
                for (best, size) in best.iter_mut().zip([5 * MIB, 50 * MIB]) {
                    *best = fetch(hub, number, size).await?.min(*best);
                }
            }
            let [small, large] = best;
            let slowdown = large.div_duration_f64(small * 10);
            println!("{:14} 5 MiB in {small:.0?}, 50 MiB in {large:.0?}: {slowdown:.1}x per byte", word(self.kind));
            ensure!(!self.timed || slowdown < MOST_SLOWDOWN, "that is not linear");
            Ok(())
        };
        with_hub(self.kind, check).map(drop)
    }
}

/// How long a result of `size` bytes takes to arrive whole.
async fn fetch(hub: &Hub, number: u64, size: usize) -> Result<Duration> {
    let began = Instant::now();
    let output = hub.call("server__run", json!({ "number": number, "size": size })).await?;
    let time = began.elapsed();
    ensure!(output.text() == answer_to(number, size), "the result of {size} bytes is damaged");
    Ok(time)
}

/// Runs `check` on a hub with one healthy server and default settings. Returns the server's ledger.
fn with_hub(kind: Kind, check: impl AsyncFnOnce(&Hub) -> Result<()>) -> Result<Entries> {
    let (ledger, mut launcher) = (tempfile::NamedTempFile::new()?, Launcher::default());
    let config = Config::default().server("server", launcher.launch(kind, ledger.path(), None)?.required());
    Builder::new_current_thread().enable_all().build()?.block_on(async {
        let hub = Hub::connect(config).await?;
        let outcome = check(&hub).await;
        hub.close().await;
        outcome
    })?;
    Entries::read(ledger.path())
}

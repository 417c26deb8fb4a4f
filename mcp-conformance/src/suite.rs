//! Runs recordings against rigs.

use crate::recording::{Level, Recording};
use crate::replay::{Failure, replay};
use crate::report::{Outcome, Report, Run};
use crate::{Delivery, Rig};
use futures::{StreamExt, stream};
use std::time::Duration;

/// The name and content of each file in `recordings/`.
const CORPUS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/corpus.rs"));

/// Enough to fill the time that clients spend on their timers, and few enough for a low limit on open files.
const RUNS_AT_ONCE: usize = 16;

/// A set of recordings to replay.
#[derive(Debug, Clone)]
pub struct Suite {
    recordings: Vec<Recording>,
    deadline: Duration,
}

impl Suite {
    /// A suite of these recordings.
    pub fn new(recordings: impl IntoIterator<Item = Recording>) -> Self {
        Self { recordings: recordings.into_iter().collect(), deadline: Duration::from_secs(20) }
    }

    /// The recordings that ship with this crate.
    pub fn corpus() -> Self {
        let read = |(name, bytes): &(&str, &[u8])| Recording::decode(name, bytes);
        Self::new(CORPUS.iter().map(|case| read(case).unwrap_or_else(|why| panic!("a case is malformed: {why}"))))
    }

    /// Keeps the recordings whose name contains `text`.
    #[must_use]
    pub fn filter(mut self, text: &str) -> Self {
        self.recordings.retain(|recording| recording.name().contains(text));
        self
    }

    /// How long a step may take. 20 s by default; only a failure waits that long.
    #[must_use]
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// What it holds.
    pub fn recordings(&self) -> &[Recording] {
        &self.recordings
    }

    /// Replays each recording on each rig, at each of its levels. Its first level is run with each [`Delivery`].
    pub async fn run(&self, rigs: &[Rig]) -> Report {
        let mut plan = Vec::new();
        for recording in &self.recordings {
            // A delivery concerns the transport alone, so one level with each is enough.
            for (level, ways) in recording.levels().zip([usize::MAX, 1]) {
                for rig in rigs {
                    plan.extend(rig.deliveries.iter().take(ways).map(|&delivery| (recording, level, rig, delivery)));
                }
            }
        }
        let mut runs = Vec::new();
        for (order, (recording, level, rig, delivery)) in plan.into_iter().enumerate() {
            runs.push(async move {
                let (case, transport) = (recording.name().into(), rig.name.clone());
                let outcome = self.outcome(recording, level, rig, delivery).await;
                (order, Run { case, level, transport, delivery, outcome })
            });
        }
        let mut runs: Vec<_> = stream::iter(runs).buffer_unordered(RUNS_AT_ONCE).collect().await;
        runs.sort_by_key(|(order, _)| *order);
        Report::new(runs.into_iter().map(|(_, run)| run).collect())
    }

    async fn outcome(&self, recording: &Recording, level: Level, rig: &Rig, delivery: Delivery) -> Outcome {
        if let Some(need) = recording.needs().find(|need| !rig.meets.contains(need)) {
            return Outcome::Skipped(need);
        }
        let replayed = match (rig.open)(recording.header.clone(), delivery).await {
            Ok(ends) => Box::pin(replay(recording, level, ends, self.deadline)).await,
            Err(why) => Err(Failure { line: 1, message: format!("the rig could not be set up: {why}") }),
        };
        replayed.map_or_else(Outcome::Failed, |()| Outcome::Passed)
    }
}

/// Runs the whole corpus on `rig`, for a test.
///
/// # Panics
///
/// With every failure, if there is one.
pub async fn check(rig: Rig) {
    let report = Suite::corpus().run(&[rig]).await;
    assert!(report.is_success(), "\n{report}");
}

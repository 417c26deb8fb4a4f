//! Compares what the callers were told with what the servers did.

use crate::server::{Fault, RESUMED, STARTED, UNINITIALIZED};
use crate::{ledger::Entries, word::word};
use anyhow::Result;
use clap::ValueEnum;
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};
use std::{fmt::Display, path::PathBuf};

/// How many broken promises of one kind are shown.
const MOST_SHOWN: usize = 3;

pub(super) struct Target {
    pub(super) name: String,
    pub(super) ledger: PathBuf,
    pub(super) is_calm: bool,
}

/// How a call ended for its caller.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Answered,
    MayHaveRun,
    NotRun,
    Dropped,
}

pub(super) struct Audit {
    pub(super) targets: Vec<Target>,
    /// By the call's number. Allocated at the start, so that it does not look like a leak.
    endings: Vec<OnceLock<Ending>>,
    /// By their wording, without the numbers.
    broken: Mutex<BTreeMap<String, Vec<String>>>,
}

impl Audit {
    pub(super) fn new(targets: Vec<Target>, calls: usize) -> Self {
        Self { targets, endings: vec![OnceLock::new(); calls], broken: Mutex::default() }
    }

    pub(super) fn target_of(&self, number: usize) -> &Target {
        &self.targets[number % self.targets.len()]
    }

    pub(super) fn end(&self, number: usize, ending: Ending) {
        self.endings[number].get_or_init(|| ending);
    }

    pub(super) fn check(&self, holds: bool, otherwise: impl Display) {
        if !holds {
            let (complaint, mut broken) = (otherwise.to_string(), self.broken.lock().unwrap());
            let alike = broken.entry(complaint.replace(char::is_numeric, "")).or_default();
            alike.extend((alike.len() < MOST_SHOWN).then_some(complaint));
        }
    }

    /// Reads the ledgers and prints the totals. Returns the promises that were broken.
    pub(super) fn conclude(&self) -> Result<Vec<String>> {
        println!("{:18} answered  may have run  not run  dropped  processes", "server");
        let mut events = BTreeMap::<String, usize>::new();
        for (index, target) in self.targets.iter().enumerate() {
            let entries = Entries::read(&target.ledger)?;
            self.reconcile(index, &entries);
            entries.events.into_iter().for_each(|(event, count)| *events.entry(event).or_default() += count);
        }
        println!("{events:?}");
        let answered = self.endings.iter().filter(|ending| ending.get() == Some(&Ending::Answered)).count();
        self.check(answered * 3 > self.endings.len() * 2, format_args!("only {answered} calls succeeded"));
        for event in Fault::value_variants().iter().copied().map(word).chain([RESUMED.to_owned()]) {
            self.check(events.contains_key(&event), format_args!("the run is too short: it saw no {event}"));
        }
        Ok(self.broken.lock().unwrap().values().flatten().cloned().collect())
    }

    fn reconcile(&self, index: usize, entries: &Entries) {
        let Target { name, is_calm, .. } = &self.targets[index];
        let mut counts = [0; 4];
        for (number, ending) in self.endings.iter().enumerate() {
            let runs = entries.runs.get(&number).copied().unwrap_or(0);
            if number % self.targets.len() != index {
                self.check(runs == 0, format_args!("call {number} went astray to {name}"));
                continue;
            }
            let Some(&ending) = ending.get() else {
                self.check(false, format_args!("call {number} to {name} never ended"));
                continue;
            };
            counts[ending as usize] += 1;
            self.check(runs <= 1, format_args!("call {number} to {name} ran {runs} times"));
            self.check(runs > 0 || ending != Ending::Answered, format_args!("call {number} to {name} never ran"));
            self.check(runs == 0 || ending != Ending::NotRun, format_args!("call {number} to {name} ran unreported"));
        }
        let [answered, may_have_run, not_run, dropped] = counts;
        let lives = entries.events.get(STARTED).copied().unwrap_or(0);
        println!("{name:18} {answered:8}  {may_have_run:12}  {not_run:7}  {dropped:7}  {lives:9}");
        // In a short run, one server may be down for much of the time.
        self.check(answered * 3 > may_have_run + not_run, format_args!("few calls to {name} succeeded"));
        self.check(!is_calm || lives == 1, format_args!("{name} was started {lives} times"));
        self.check(!entries.events.contains_key(UNINITIALIZED), format_args!("{name} was used with half a handshake"));
    }
}

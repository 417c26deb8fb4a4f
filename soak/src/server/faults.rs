//! What can go wrong, and how often it does.

use crate::{ledger::Ledger, word::word};
use rustix::process::{Signal, getpid, kill_process};
use std::sync::Mutex;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Fault {
    /// `SIGKILL`, before a run, after it, or halfway through the reply.
    Kill,
    ExpireSession,
    Throttle,
    /// A 5xx, with nothing run.
    FailBeforeRun,
    /// A 5xx, from a proxy that gave up on a server that did run the call.
    FailAfterRun,
    /// The tool runs, and raises an error that looks like a refusal.
    Raise,
    AnswerTwice,
    CutBeforeRequest,
    CutWithinRequest,
    CutAfterRequest,
    CutBeforeReply,
    CutWithinReply,
    CutAfterReply,
}

impl Fault {
    /// It strikes at one chance in this many.
    fn odds(self) -> usize {
        match self {
            Self::Kill => 600,
            Self::CutWithinReply => 60,
            _ => 120,
        }
    }
}

/// Decides when faults strike, and records those that do. Without a seed none does.
pub(super) struct Dice {
    random: Mutex<fastrand::Rng>,
    is_calm: bool,
    ledger: &'static Ledger,
}

impl Dice {
    pub(super) fn new(seed: Option<u64>, ledger: &'static Ledger) -> Self {
        Self { random: fastrand::Rng::with_seed(seed.unwrap_or(0)).into(), is_calm: seed.is_none(), ledger }
    }

    pub(super) fn below(&self, bound: usize) -> usize {
        self.random.lock().unwrap().usize(..bound)
    }

    pub(super) fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub(super) fn strikes(&self, fault: Fault) -> bool {
        let strikes = !self.is_calm && self.below(fault.odds()) == 0;
        if strikes {
            self.ledger.record(word(fault));
        }
        strikes
    }

    pub(super) fn maybe_die(&self) {
        if self.strikes(Fault::Kill) {
            kill_process(getpid(), Signal::KILL).expect("a process may signal itself");
        }
    }
}

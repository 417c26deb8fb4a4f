//! What is measured, and the lead that each figure should show.

use std::fmt;

const MIB: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wire {
    Stdio,
    /// Streamable HTTP with JSON replies.
    Http,
    /// Streamable HTTP with event-stream replies.
    Events,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Era {
    Modern,
    Legacy,
}

/// A departure from the usual conditions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Twist {
    IdLast,
    Spaced,
    MultiThread,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Metric {
    /// Its name in a client's report.
    pub(super) key: &'static str,
    pub(super) title: &'static str,
}

const CPU: Metric = Metric { key: "cpu_us", title: "CPU µs" };
pub(super) const RATE: Metric = Metric { key: "per_s", title: "calls/s" };
const LATENCY: Metric = Metric { key: "p50_us", title: "wall µs" };
const PEAK: Metric = Metric { key: "rss_mib", title: "peak MiB" };
const IDLE: Metric = Metric { key: "conn_kib", title: "KiB each" };

#[derive(Clone, Copy)]
pub(super) struct Load {
    name: &'static str,
    /// A tool of the fixture's, or `list`, `connect` or `idle`.
    pub(super) workload: &'static str,
    pub(super) size: usize,
    pub(super) inflight: usize,
}

const fn load(name: &'static str, workload: &'static str, size: usize) -> Load {
    Load { name, workload, size, inflight: 1 }
}

const ONE: Load = load("x1", "echo", 0);
const MANY: Load = Load { inflight: 64, ..load("x64", "echo", 0) };
const LIST_1K: Load = load("list-1k", "list", 1_000);
const LIST_10K: Load = load("list-10k", "list", 10_000);
const ROWS: Load = load("rows-1M", "rows", 8_500);
const TEXT_1M: Load = load("text-1M", "text", MIB);
const TEXT_16M: Load = load("text-16M", "text", 16 * MIB);
const IMAGE: Load = load("image-16M", "image", 16 * MIB);
const UNICODE: Load = load("unicode-4M", "unicode", 4 * MIB);
const ESCAPES: Load = load("escapes-1M", "escapes", MIB);
const BLOCKS: Load = load("blocks-5k", "blocks", 5_000 * 32);

pub(super) struct Case {
    pub(super) wire: Wire,
    pub(super) load: Load,
    pub(super) era: Era,
    pub(super) twist: Option<Twist>,
    pub(super) targets: &'static [(Metric, f64)],
}

type Group = (&'static [Wire], Load, &'static [(Metric, f64)]);

use Wire::{Events, Http, Stdio};

/// Run in both eras.
const MAIN: &[Group] = &[
    (&[Stdio], ONE, &[(CPU, 2.0)]),
    (&[Stdio], MANY, &[(CPU, 4.5), (RATE, 4.5)]),
    (&[Http, Events], ONE, &[(CPU, 2.0)]),
    (&[Http, Events], MANY, &[(CPU, 2.0)]),
    (&[Stdio, Http], LIST_1K, &[(CPU, 4.0), (PEAK, 4.0)]),
    (&[Stdio, Http], LIST_10K, &[(CPU, 4.0), (PEAK, 4.0)]),
    (&[Stdio, Http], ROWS, &[(CPU, 3.0)]),
    (&[Stdio, Http], TEXT_16M, &[(CPU, 2.0)]),
    (&[Stdio, Events], IMAGE, &[(CPU, 2.0)]),
    (&[Stdio, Http], TEXT_1M, &[(CPU, 1.5)]),
    (&[Http], IMAGE, &[(CPU, 1.5)]),
    (&[Http], load("idle-200", "idle", 200), &[(IDLE, 2.5)]),
    (&[Stdio, Http], load("connect", "connect", 30), &[(LATENCY, 1.0)]),
];

/// Run with each [`Twist`].
const TWISTED: &[Group] = &[
    (&[Stdio, Http], ONE, &[(CPU, 2.0)]),
    (&[Stdio, Events], MANY, &[(CPU, 2.0)]),
    (&[Stdio], LIST_1K, &[(CPU, 1.0)]),
    (&[Http], ROWS, &[(CPU, 1.0)]),
    (&[Stdio], TEXT_1M, &[(CPU, 1.0)]),
    (&[Events], IMAGE, &[(CPU, 1.0)]),
];

const UNUSUAL_CONTENT: &[Group] = &[
    (&[Stdio, Http], UNICODE, &[(CPU, 1.0)]),
    (&[Stdio, Events], ESCAPES, &[(CPU, 1.0)]),
    (&[Stdio, Http], BLOCKS, &[(CPU, 1.0)]),
];

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |groups: &[Group], eras: &[Era], twist| {
        for &(wires, load, targets) in groups {
            for &wire in wires {
                cases.extend(eras.iter().map(|&era| Case { wire, load, era, twist, targets }));
            }
        }
    };
    add(MAIN, &[Era::Modern, Era::Legacy], None);
    // The TypeScript SDK puts the id last, and most of its servers are legacy.
    add(TWISTED, &[Era::Legacy], Some(Twist::IdLast));
    add(TWISTED, &[Era::Modern], Some(Twist::Spaced));
    add(TWISTED, &[Era::Modern], Some(Twist::MultiThread));
    add(UNUSUAL_CONTENT, &[Era::Modern], None);
    cases
}

impl Case {
    /// Small calls share one core with the server, since waking another core costs more than the call.
    pub(super) fn is_pinned(&self) -> bool {
        matches!(self.load.workload, "echo" | "connect") && self.twist != Some(Twist::MultiThread)
    }

    pub(super) fn peers(&self) -> &'static [&'static str] {
        // pmcp cannot start a process, and cannot read the result of `server/discover`.
        let is_beyond_pmcp = self.wire == Stdio || (self.load.workload == "connect" && self.era == Era::Modern);
        if is_beyond_pmcp { &["peer-rmcp"] } else { &["peer-rmcp", "peer-pmcp"] }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wire = match self.wire {
            Stdio => "stdio",
            Http => "http",
            Events => "events",
        };
        let era = if self.era == Era::Modern { "modern" } else { "legacy" };
        let twist = match self.twist {
            None => "",
            Some(Twist::IdLast) => " id-last",
            Some(Twist::Spaced) => " spaced",
            Some(Twist::MultiThread) => " multi-thread",
        };
        write!(f, "{wire} {} {era}{twist}", self.load.name)
    }
}

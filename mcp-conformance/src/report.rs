//! What a suite found, for people and for programs.

use crate::recording::{Level, Need};
use crate::{Delivery, replay::Failure};
use mcp_protocol::printable;
use serde_json::{Value, json};
use std::fmt::{self, Write};

/// One replay: a recording, at one level, on one transport, with one delivery.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Run {
    /// The recording's name.
    pub case: String,
    /// Where it was fed in.
    pub level: Level,
    /// The rig's name.
    pub transport: String,
    /// How the server's bytes were written.
    pub delivery: Delivery,
    /// How it went.
    pub outcome: Outcome,
}

/// How a [`Run`] went.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// Every step held.
    Passed,
    /// The transport cannot meet this need.
    Skipped(Need),
    /// A step did not hold.
    Failed(Failure),
}

/// The result of a [`Suite`](crate::Suite). It displays as its failures, and then a line for each transport.
#[derive(Debug, Clone)]
pub struct Report {
    runs: Vec<Run>,
}

impl Report {
    pub(crate) fn new(runs: Vec<Run>) -> Self {
        Self { runs }
    }

    /// Every run, by case, level, transport and delivery.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The runs that failed.
    pub fn failures(&self) -> impl Iterator<Item = (&Run, &Failure)> {
        self.runs.iter().filter_map(|run| if let Outcome::Failed(why) = &run.outcome { Some((run, why)) } else { None })
    }

    /// Whether something passed, and nothing failed.
    pub fn is_success(&self) -> bool {
        self.failures().next().is_none() && self.runs.iter().any(|run| run.outcome == Outcome::Passed)
    }

    fn transports(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for run in &self.runs {
            if !names.contains(&run.transport.as_str()) {
                names.push(&run.transport);
            }
        }
        names
    }

    fn cases(&self) -> impl Iterator<Item = &[Run]> {
        self.runs.chunk_by(|a, b| a.case == b.case)
    }

    /// A Markdown table of case by transport. A skipped case shows the need that is not met.
    pub fn matrix(&self) -> String {
        let transports = self.transports();
        let mut table = format!("| Case | Levels | {} |\n", transports.join(" | "));
        let _ = writeln!(table, "|{}", "---|".repeat(transports.len() + 2));
        for case in self.cases() {
            let levels: Vec<_> =
                case.chunk_by(|a, b| a.level == b.level).map(|runs| runs[0].level.to_string()).collect();
            let cell = |transport: &&str| match worst(case, transport) {
                Outcome::Passed => "pass".to_owned(),
                Outcome::Skipped(need) => format!("needs {need}"),
                Outcome::Failed(_) => "FAIL".to_owned(),
            };
            let cells: Vec<_> = transports.iter().map(cell).collect();
            let _ = writeln!(table, "| {} | {} | {} |", case[0].case, levels.join(", "), cells.join(" | "));
        }
        table
    }

    /// `{"success", "runs": [{"case", "level", "transport", "delivery", "outcome", ...}]}`. A skipped run has `need`,
    /// and a failed one `line` and `message`.
    pub fn to_json(&self) -> Value {
        let run = |run: &Run| {
            let mut json = match &run.outcome {
                Outcome::Passed => json!({"outcome": "passed"}),
                Outcome::Skipped(need) => json!({"outcome": "skipped", "need": need}),
                Outcome::Failed(why) => json!({"outcome": "failed", "line": why.line, "message": why.message}),
            };
            (json["case"], json["level"]) = (json!(run.case), json!(run.level));
            (json["transport"], json["delivery"]) = (json!(run.transport), json!(run.delivery.to_string()));
            json
        };
        json!({"success": self.is_success(), "runs": self.runs.iter().map(run).collect::<Vec<_>>()})
    }

    /// JUnit XML, with a test case for each run.
    pub fn to_junit(&self) -> String {
        let skipped = self.runs.iter().filter(|run| matches!(run.outcome, Outcome::Skipped(_))).count();
        let (tests, failures) = (self.runs.len(), self.failures().count());
        let counts = format!(r#"tests="{tests}" failures="{failures}" skipped="{skipped}""#);
        let mut xml =
            format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"mcp-conformance\" {counts}>\n");
        for Run { case, level, transport, delivery, outcome } in &self.runs {
            let body = match outcome {
                Outcome::Passed => String::new(),
                Outcome::Skipped(need) => format!(r#"<skipped message="needs {need}"/>"#),
                Outcome::Failed(why) => {
                    format!(r#"<failure message="line {}">{}</failure>"#, why.line, escape(&why.message))
                }
            };
            let (case, transport) = (escape(case), escape(transport));
            let _ = writeln!(
                xml,
                r#"  <testcase classname="{transport}.{delivery}" name="{case} ({level})">{body}</testcase>"#
            );
        }
        xml + "</testsuite>\n"
    }
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A case passes on a transport only if each of its runs there does.
fn worst<'a>(case: &'a [Run], transport: &str) -> &'a Outcome {
    let outcomes = case.iter().filter(|run| run.transport == transport).map(|run| &run.outcome);
    outcomes.max_by_key(|outcome| matches!(outcome, Outcome::Failed(_))).unwrap_or(&Outcome::Passed)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failures: Vec<_> = self.failures().collect();
        // One fault usually shows with every delivery, so the first stands for the rest.
        let is_alike = |(a, x): &(&Run, &Failure), (b, y): &(&Run, &Failure)| {
            (&a.case, a.level, x.line) == (&b.case, b.level, y.line)
        };
        for alike in failures.chunk_by(is_alike) {
            let (run, why) = alike[0];
            let places: Vec<_> = alike.iter().map(|(run, _)| format!("{}/{}", run.transport, run.delivery)).collect();
            writeln!(f, "FAIL {}:{} at the {} level, on {}", run.case, why.line, run.level, places.join(", "))?;
            writeln!(f, "  {}\n", printable(&why.message).replace('\n', "\n  "))?;
        }
        writeln!(f, "{:<14} {:>7} {:>7} {:>7}", "transport", "passed", "failed", "skipped")?;
        for transport in self.transports() {
            let count = |kind: fn(&Outcome) -> bool| self.cases().filter(|case| kind(worst(case, transport))).count();
            let passed = count(|outcome| matches!(outcome, Outcome::Passed));
            let failed = count(|outcome| matches!(outcome, Outcome::Failed(_)));
            writeln!(f, "{transport:<14} {passed:>7} {failed:>7} {:>7}", self.cases().count() - passed - failed)?;
        }
        let replays = self.runs.iter().filter(|run| !matches!(run.outcome, Outcome::Skipped(_))).count();
        writeln!(f, "cases: {}, replays: {replays}, failed: {}", self.cases().count(), failures.len())
    }
}

//! The log's one line for each call.

use mcp_protocol::excerpt;
use std::time::Instant;

/// Writes the line when it is dropped, so that a cancelled call has one too.
pub(crate) struct CallLog<'a> {
    client: &'a str,
    method: &'a str,
    subject: &'a str,
    outcome: &'static str,
    started: Instant,
}

impl<'a> CallLog<'a> {
    pub(crate) fn begin(client: &'a str, method: &'a str, subject: &'a str) -> Self {
        Self { client, method, subject, outcome: "cancelled", started: Instant::now() }
    }

    pub(crate) fn end(mut self, outcome: &'static str) {
        self.outcome = outcome;
    }
}

impl Drop for CallLog<'_> {
    fn drop(&mut self) {
        let Self { client, method, subject, outcome, started } = self;
        // A URI's query is as private as a tool's arguments.
        let subject = || excerpt(subject.split('?').next().unwrap_or_default().as_bytes());
        tracing::info!(target: "mcp_gateway::calls", "{client} {method} {} {outcome} {:.1?}", subject(), started.elapsed());
    }
}

//! Counts that last as long as the process.

use super::store::{QuotaStore, Verdict, Window, judge};
use foldhash::HashMap;
use mcp_protocol::{Lock, transport::async_trait};
use std::{collections::VecDeque, io, sync::Arc, time::Duration};
use tokio::time::Instant;

/// Counts calls in memory. A hub uses one of its own by default; hubs that are given clones share their counts.
#[derive(Debug, Clone, Default)]
pub struct MemoryQuotas(Arc<Lock<HashMap<String, VecDeque<Instant>>>>);

#[async_trait]
impl QuotaStore for MemoryQuotas {
    async fn take(&self, key: &str, windows: &[Window]) -> io::Result<Verdict> {
        let mut servers = self.0.lock();
        let (calls, now) = (servers.entry(key.to_owned()).or_default(), Instant::now());
        let longest = windows.iter().map(|window| window.span).max().unwrap_or_default();
        calls.drain(..calls.partition_point(|at| now - *at >= longest));
        let verdict = judge(windows, |n| Ok(calls.iter().nth_back(n - 1).map(|at| now - *at)))?;
        if verdict == Verdict::Admitted {
            calls.push_back(now);
        }
        Ok(verdict)
    }

    async fn refund(&self, key: &str, age: Duration) -> io::Result<()> {
        self.0.lock().get_mut(key).and_then(|calls| calls.pop_back_if(|latest| latest.elapsed() >= age));
        Ok(())
    }
}

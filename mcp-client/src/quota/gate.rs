//! Holds a call back until its quota has room.

use super::store::{DAY, QuotaStore, Verdict, Window};
use crate::config::Address;
use crate::fingerprint::fingerprint;
use crate::operation::Gate;
use crate::{Error, ErrorKind, Result, Server};
use futures::future::BoxFuture;
use mcp_protocol::wait::after;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, sleep};

const MINUTE: Duration = Duration::from_secs(60);

pub(crate) struct QuotaGate {
    key: String,
    windows: Vec<Window>,
    store: Arc<dyn QuotaStore>,
}

impl QuotaGate {
    /// `None` for a server with no quota.
    pub(crate) fn new(name: &str, server: &Server, store: &Arc<dyn QuotaStore>) -> Option<Self> {
        let limits = [(server.max_calls_per_minute, MINUTE), (server.max_calls_per_day, DAY)];
        let windows: Vec<_> =
            limits.into_iter().filter_map(|(limit, span)| Some(Window { limit: limit?, span })).collect();
        (!windows.is_empty()).then(|| Self { key: key(name, &server.address), windows, store: store.clone() })
    }
}

/// Two configs may each have a server called `search`, so the address counts too.
fn key(name: &str, address: &Address) -> String {
    let mut parts = vec![name];
    match address {
        Address::Process(process) => {
            parts.extend([&process.command].into_iter().chain(&process.args).map(String::as_str))
        }
        Address::Remote(remote) => parts.push(&remote.url),
        _ => {}
    }
    let readable: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    format!("{readable}_{:016x}", fingerprint(&parts))
}

impl Gate for QuotaGate {
    fn admit(&self, deadline: Instant) -> BoxFuture<'_, Result<()>> {
        let unreadable = |why| Error::new(ErrorKind::Config, format!("the quota cannot be counted: {why}"));
        Box::pin(async move {
            while let Verdict::Wait { window, wait } =
                self.store.take(&self.key, &self.windows).await.map_err(unreadable)?
            {
                if window.limit == 0 || after(Instant::now(), wait) > deadline {
                    return Err(used_up(window, wait));
                }
                sleep(wait).await;
            }
            Ok(())
        })
    }

    fn refund(&self, admitted: Instant) -> BoxFuture<'_, ()> {
        // If this fails the call stays counted, which is the safe side.
        Box::pin(async move { drop(self.store.refund(&self.key, admitted.elapsed()).await) })
    }
}

fn used_up(window: Window, wait: Duration) -> Error {
    let setting = if window.span == MINUTE { "max_calls_per_minute" } else { "max_calls_per_day" };
    let error = Error::new(ErrorKind::RateLimited, format!("its quota is used up ({setting} is {})", window.limit));
    let when = match wait.as_millis().div_ceil(1000) {
        _ if window.limit == 0 => return error,
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} h {} min", seconds.div_ceil(60) / 60, seconds.div_ceil(60) % 60),
    };
    error.with_retry_after(wait).with_hint(format_args!("retry in {when}"))
}

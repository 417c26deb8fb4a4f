//! An operation under way: its clock, and whether it may have run.

use crate::link::{Context, Link, Pauses};
use crate::operation::{Options, RareOptions};
use crate::{Error, ErrorKind, Result};
use mcp_protocol::wait::after;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{fmt, pin::Pin, time::Duration};
use tokio::time::{Instant, timeout_at};

/// One operation, across however many requests it takes.
pub(super) struct Flight {
    pub(super) link: Arc<Link>,
    options: Options,
    started: Instant,
    paused_before: Duration,
    /// For its own questions, once it has any.
    pauses: OnceLock<Arc<Pauses>>,
    /// Milliseconds from `started` to the last sign of progress.
    progressed: AtomicU64,
    pub(super) may_have_run: AtomicBool,
}

impl Flight {
    pub(super) fn new(link: Arc<Link>, mut options: Options) -> Self {
        let context = &link.context;
        options.timeout = options.timeout.or(context.settings.call_timeout);
        if let Some(provide) = &context.host.meta {
            let own = std::mem::replace(&mut options.rare().meta, provide());
            own.into_iter().for_each(|(key, value)| options.rare().meta.insert(&key, value));
        }
        // Only a hard deadline counts the time before the request could be made.
        let started = options.get().started.filter(|_| options.timeout.is_some()).unwrap_or_else(Instant::now);
        let paused_before = context.pauses.finished();
        Self {
            link,
            options,
            started,
            paused_before,
            pauses: OnceLock::new(),
            progressed: AtomicU64::new(0),
            may_have_run: false.into(),
        }
    }

    pub(super) fn context(&self) -> &Context {
        &self.link.context
    }

    pub(super) fn options(&self) -> &RareOptions {
        self.options.get()
    }

    pub(super) fn pauses(&self) -> &Arc<Pauses> {
        self.pauses.get_or_init(Arc::default)
    }

    /// Starts the idle timeout again.
    pub(super) fn progress(&self) {
        self.progressed.store(self.started.elapsed().as_millis() as u64, Relaxed);
    }

    /// When the operation times out if nothing more happens.
    pub(super) fn deadline(&self) -> Instant {
        self.next_timeout().0
    }

    fn next_timeout(&self) -> (Instant, Timeout) {
        if let Some(hard) = self.options.timeout {
            return (after(self.started, hard), Timeout::Hard(hard));
        }
        let Context { settings, pauses, .. } = self.context();
        let (shared, own) = (pauses.until_now(), self.pauses.get().map(|own| own.until_now()).unwrap_or_default());
        let (paused, stood_still) = (shared.0 + own.0, shared.1.max(own.1));
        let progressed = self.started + Duration::from_millis(self.progressed.load(Relaxed));
        let idle = after(stood_still.map_or(progressed, |at| at.max(progressed)), settings.idle_timeout);
        let total = after(self.started + paused.saturating_sub(self.paused_before), settings.total_timeout);
        if idle < total {
            (idle, Timeout::Idle(settings.idle_timeout))
        } else {
            (total, Timeout::Total(settings.total_timeout))
        }
    }

    /// Runs `work` within the timeouts and the limit on calls in flight.
    pub(super) async fn guard<T>(&self, mut work: Pin<&mut impl Future<Output = Result<T>>>) -> Result<T> {
        let settings = &self.context().settings;
        let _slot = Slot::take(&self.link.in_flight, settings.max_calls_in_flight)?;
        let mut deadline =
            after(self.started, self.options.timeout.unwrap_or(settings.idle_timeout.min(settings.total_timeout)));
        loop {
            if let Ok(result) = timeout_at(deadline, work.as_mut()).await {
                return result;
            }
            deadline = self.extension()?;
        }
    }

    /// The new deadline, if progress or a person's answer has moved it.
    #[cold]
    fn extension(&self) -> Result<Instant> {
        if self.options.timeout.is_none() && self.link.awaits_person() {
            return Ok(after(Instant::now(), self.context().settings.idle_timeout));
        }
        let (deadline, timeout) = self.next_timeout();
        if deadline > Instant::now() {
            return Ok(deadline);
        }
        let (error, setting) = match timeout {
            Timeout::Hard(limit) => (format!("timed out after {limit:?}"), "the timeout (call_timeout)"),
            Timeout::Idle(limit) => (format!("timed out after {limit:?} with no answer or progress"), "idle_timeout"),
            Timeout::Total(limit) => (format!("timed out after {limit:?} in all"), "total_timeout"),
        };
        let error = Error::new(ErrorKind::Timeout, error).with_hint(format_args!("raise {setting} if it needs longer"));
        Err(match self.link.current() {
            Some(session) => session.add_clues(error),
            None => error.and("the server was still starting"),
        })
    }

    /// The error as the caller gets it. Whether the operation may have run depends on all its requests, not the last.
    #[cold]
    pub(super) fn explain(&self, error: Error, action: impl fmt::Display) -> Error {
        self.context().explain(error.with_may_have_run(self.may_have_run.load(Relaxed)), action)
    }
}

enum Timeout {
    Hard(Duration),
    Idle(Duration),
    Total(Duration),
}

/// A place among the calls in flight.
struct Slot<'a>(&'a AtomicUsize);

impl<'a> Slot<'a> {
    fn take(in_flight: &'a AtomicUsize, most: usize) -> Result<Self> {
        let (others, slot) = (in_flight.fetch_add(1, Relaxed), Self(in_flight));
        if others < most {
            return Ok(slot);
        }
        let error = Error::new(ErrorKind::Limit, format!("{most} calls are in flight already"));
        Err(error.with_hint("make fewer at once, or raise max_calls_in_flight"))
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

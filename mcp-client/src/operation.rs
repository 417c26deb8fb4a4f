//! A request that has not started, and the options that any request takes.
//!
//! Methods that make the rarer operations are `#[inline]`, so that only programs that call them compile them.

use crate::{Error, ErrorKind, Handlers, Repeat, Result};
use futures::future::{BoxFuture, FutureExt};
use mcp_protocol::model::{LogLevel, LogMessage, Progress};
use mcp_protocol::wait::after;
use mcp_protocol::{Json, Object};
use std::{fmt, sync::Arc, time::Duration};
use tokio::time::Instant;

type Callback<T> = Arc<dyn Fn(T) + Send + Sync>;

/// A request to a server. Set any options, and then `await` it. Dropping the future cancels the request.
#[must_use = "an operation does nothing until it is awaited"]
pub struct Operation<T> {
    options: Options,
    start: Box<dyn FnOnce(Options) -> BoxFuture<'static, Result<T>> + Send>,
}

impl<T> Operation<T> {
    pub(crate) fn new<F>(start: impl FnOnce(Options) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Self { options: Options::default(), start: Box::new(|options| start(options).boxed()) }
    }

    /// Starts with another operation's options in place of its own.
    pub(crate) fn run(self, options: Options) -> BoxFuture<'static, Result<T>> {
        (self.start)(options)
    }

    /// Sets a hard deadline, in place of the default timeouts. Neither progress nor a person's answer extends it.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// Calls `report` with each progress notification, in order and before the result.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.options.rare().on_progress = Some(Arc::new(report));
        self
    }

    /// Calls `report` with each log message of `level` or above that can be tied to this request.
    pub fn on_log(mut self, level: LogLevel, report: impl Fn(LogMessage) + Send + Sync + 'static) -> Self {
        self.options.rare().on_log = Some((level, Arc::new(report)));
        self
    }

    /// Answers the questions that can be tied to this request, in place of the [`Host`](crate::Host)'s handlers.
    ///
    /// A legacy server learns the capabilities once, from the host's handlers, and asks only what those cover.
    pub fn handlers(mut self, handlers: Handlers) -> Self {
        self.options.rare().handlers = Some(handlers);
        self
    }

    /// For a proxy: a modern server's `input_required` result is not answered, but ends the operation with an error
    /// that [holds it](crate::Error::input_required). `retry` is what the proxy's own client sent back after the last
    /// one, `inputResponses` and `requestState`, or empty. Other questions still go to the handlers.
    pub fn relay_input(mut self, retry: Object) -> Self {
        self.options.rare().uncached |= !retry.is_empty();
        self.options.rare().relay = Some(retry);
        self
    }

    /// Names the party that this request is made for, when several share the client. A question that could be about
    /// another party's cancelled request is then not tied to this one, and a private result is not cached.
    pub fn caller(mut self, caller: u64) -> Self {
        self.options.rare().caller = caller;
        self
    }

    /// Adds a member to the request's `_meta`, such as `traceparent`. Members that the protocol owns are ignored.
    pub fn meta(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.options.rare().meta.insert(key, value.into());
        self
    }

    /// Says whether this call may be sent again after it may have run, in place of [`Settings::repeat`](crate::Settings).
    pub fn repeat(mut self, policy: Repeat) -> Self {
        self.options.rare().repeat = Some(policy);
        self
    }

    /// Asks the server even if a cached result is still fresh.
    pub fn uncached(mut self) -> Self {
        self.options.rare().uncached = true;
        self
    }
}

impl<T> IntoFuture for Operation<T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'static, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        (self.start)(self.options)
    }
}

impl<T> fmt::Debug for Operation<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation").field("timeout", &self.options.timeout).finish_non_exhaustive()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub(crate) timeout: Option<Duration>,
    /// Boxed, to keep the common call small.
    rare: Option<Box<RareOptions>>,
}

#[derive(Clone, Default)]
pub(crate) struct RareOptions {
    /// When the timeout began to run, if the request has waited for something already.
    pub(crate) started: Option<Instant>,
    pub(crate) on_progress: Option<Callback<Progress>>,
    pub(crate) on_log: Option<(LogLevel, Callback<LogMessage>)>,
    pub(crate) handlers: Option<Handlers>,
    pub(crate) relay: Option<Object>,
    pub(crate) caller: u64,
    pub(crate) meta: Object,
    pub(crate) repeat: Option<Repeat>,
    pub(crate) uncached: bool,
    pub(crate) gate: Option<Arc<dyn Gate>>,
}

impl Options {
    /// Starts the hard deadline's clock, so that it covers several steps.
    pub(crate) fn begin(&mut self) -> Instant {
        *self.rare().started.get_or_insert_with(Instant::now)
    }

    /// Runs a `step` that comes before anything is sent, within the hard deadline.
    pub(crate) async fn before_sending<T>(&mut self, step: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(limit) = self.timeout else { return step.await };
        let outcome = tokio::time::timeout_at(after(self.begin(), limit), step).await;
        let cause = || format!("timed out after {limit:?}, waiting for its server to start or for approval");
        outcome.unwrap_or_else(|_| Err(Error::new(ErrorKind::Timeout, cause())))
    }

    pub(crate) fn rare(&mut self) -> &mut RareOptions {
        self.rare.get_or_insert_default()
    }

    pub(crate) fn get(&self) -> &RareOptions {
        static NONE: RareOptions = RareOptions {
            started: None,
            on_progress: None,
            on_log: None,
            handlers: None,
            relay: None,
            caller: 0,
            meta: Object::new(),
            repeat: None,
            uncached: false,
            gate: None,
        };
        self.rare.as_deref().unwrap_or(&NONE)
    }
}

/// Stands before every `tools/call` that is sent, resends included.
pub(crate) trait Gate: Send + Sync {
    /// Returns once the call may go, or fails at once if that would be after `deadline`.
    fn admit(&self, deadline: Instant) -> BoxFuture<'_, Result<()>>;

    /// The call that was `admitted` then never reached the server.
    fn refund(&self, admitted: Instant) -> BoxFuture<'_, ()>;
}

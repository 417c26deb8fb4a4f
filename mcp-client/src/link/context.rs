//! What stays the same across one server's connections.

use crate::event::Emitter;
use crate::{Error, EventKind, Host, Secrets, Settings};
use mcp_protocol::model::LogLevel;
use mcp_protocol::{Lock, printable};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use tokio::time::Instant;

/// Sees every event as it happens, and must not block.
pub(crate) type Observer = Box<dyn Fn(&EventKind) + Send + Sync>;

pub(crate) struct Context {
    pub(crate) name: Arc<str>,
    pub(crate) settings: Settings,
    pub(crate) host: Host,
    pub(crate) secrets: Secrets,
    pub(crate) events: Emitter,
    pub(crate) observer: Option<Observer>,
    pub(crate) log_level: Lock<Option<LogLevel>>,
    /// For the questions that belong to no call in particular.
    pub(crate) pauses: Arc<Pauses>,
}

impl Context {
    pub(crate) fn emit(&self, kind: EventKind) {
        if let Some(observe) = &self.observer {
            observe(&kind);
        }
        self.events.emit(&self.name, kind);
    }

    pub(super) fn logs_wire(&self) -> bool {
        tracing::enabled!(target: "mcp_client::wire", tracing::Level::TRACE)
    }

    pub(super) fn log_wire(&self, direction: &str, frame: &[u8]) {
        if self.logs_wire() {
            let frame = printable(&self.secrets.mask(&String::from_utf8_lossy(frame))).replace('\n', " ");
            tracing::trace!(target: "mcp_client::wire", "{} {direction} {frame}", printable(&self.name));
        }
    }

    /// Makes `error` fit to leave the library.
    pub(crate) fn explain(&self, error: Error, action: impl std::fmt::Display) -> Error {
        error.with_server(self.name.clone()).during(action).masked(&self.secrets)
    }
}

/// The time that the application has spent answering the server's questions, which default timeouts do not count.
#[derive(Default)]
pub(crate) struct Pauses {
    open: Lock<Open>,
    finished_millis: AtomicU64,
}

#[derive(Default)]
struct Open {
    questions: usize,
    /// When the pause began, or the last one ended.
    changed: Option<Instant>,
}

impl Pauses {
    /// Stops the clock until the guard is dropped.
    pub(crate) fn pause(&self) -> impl Drop + '_ {
        struct Guard<'a>(&'a Pauses);

        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                let mut open = self.0.open.lock();
                open.questions -= 1;
                if open.questions == 0 {
                    let length = open.changed.replace(Instant::now()).map_or(Duration::ZERO, |began| began.elapsed());
                    self.0.finished_millis.fetch_add(length.as_millis() as u64, Relaxed);
                }
            }
        }

        let mut open = self.open.lock();
        if open.questions == 0 {
            open.changed = Some(Instant::now());
        }
        open.questions += 1;
        Guard(self)
    }

    /// The length of all pauses that have ended.
    pub(crate) fn finished(&self) -> Duration {
        Duration::from_millis(self.finished_millis.load(Relaxed))
    }

    /// The length of all pauses so far, and the last moment at which the clock stood still.
    pub(crate) fn until_now(&self) -> (Duration, Option<Instant>) {
        let open = self.open.lock();
        match open.changed.filter(|_| open.questions > 0) {
            Some(began) => (self.finished() + began.elapsed(), Some(Instant::now())),
            None => (self.finished(), open.changed),
        }
    }
}

//! The connections to one origin that nobody is using.

use super::connection::{Bare, Connection};
use hyper::body::{Body, Incoming};
use mcp_protocol::Lock;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};
use std::{collections::VecDeque, future::poll_fn, pin::Pin};
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

/// How long a connection is kept for its stream to end.
const KEEP_UNFINISHED: Duration = Duration::from_secs(2);
/// Bounds the sockets that a server which never ends its streams can tie up.
const MAX_UNFINISHED: usize = 128;
/// A connection that was in use this recently is not worth a system call to check.
const FRESH: Duration = Duration::from_millis(1);
const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// A connection that has had fewer requests lately than this rests without hyper's buffers.
const BUSY: u32 = 16;
/// With this many requests waiting for their responses, writes are worth bunching.
const CROWD: usize = 4;

#[derive(Default)]
pub(crate) struct Pool {
    shelves: Lock<Shelves>,
    /// Has a clone for each request that is waiting for the head of its response.
    waiting: Arc<()>,
}

#[derive(Default)]
struct Shelves {
    /// The most recently used is last, so that a burst's extra connections expire.
    idle: Vec<Parked>,
    /// As `idle`, for those that are seldom used.
    bare: Vec<Parked<Bare>>,
    /// Their last response was of no more use, but had not ended. The oldest is first.
    unfinished: VecDeque<(Parked, Incoming)>,
    sweeper: Option<AbortOnDropHandle<()>>,
}

struct Parked<C = Box<Connection>> {
    connection: C,
    since: Instant,
    keep: Duration,
}

impl Parked {
    fn stripped(self) -> Option<Parked<Bare>> {
        Some(Parked { connection: self.connection.strip()?, since: self.since, keep: self.keep })
    }

    /// Discards what has arrived of `body`. `Ready` once there is no more to wait for.
    fn drain(&mut self, body: &mut Incoming) -> Poll<()> {
        let cx = &mut Context::from_waker(Waker::noop());
        // A few keep-alive comments may precede the end. A server that has more to say can wait for the next look.
        for _ in 0..4 {
            if !matches!(ready!(self.connection.poll_with(cx, |cx| Pin::new(&mut *body).poll_frame(cx))), Some(Ok(_))) {
                return Poll::Ready(());
            }
        }
        Poll::Pending
    }
}

impl Shelves {
    fn pop(&mut self) -> Option<Parked> {
        self.idle.pop().or_else(|| {
            let Parked { connection, since, keep } = self.bare.pop()?;
            Some(Parked { connection: connection.resume()?, since, keep })
        })
    }

    /// Makes idle the connections whose streams have ended since.
    fn collect_finished(&mut self, now: Instant) {
        for _ in 0..self.unfinished.len() {
            let Some((mut parked, mut body)) = self.unfinished.pop_front() else { break };
            match parked.drain(&mut body) {
                Poll::Ready(()) => self.idle.push(parked),
                Poll::Pending if now - parked.since < KEEP_UNFINISHED => self.unfinished.push_back((parked, body)),
                Poll::Pending => {}
            }
        }
    }
}

impl Pool {
    /// Takes a connection that looks alive.
    pub(crate) fn take(&self) -> Option<Box<Connection>> {
        let now = Instant::now();
        let shelves = &mut *self.shelves.lock();
        if shelves.idle.is_empty() {
            shelves.collect_finished(now);
        }
        while let Some(mut parked) = shelves.pop() {
            let idle = now - parked.since;
            if idle < parked.keep && parked.connection.is_ready() {
                if idle > FRESH {
                    parked.connection.suspect();
                }
                return Some(parked.connection);
            }
        }
        None
    }

    /// Awaits a `response` whose request is written when it is first polled.
    ///
    /// In a crowd it lets the other ready tasks go first, so that the writes come together. Each write may hand the
    /// core to a local server, and coming back to cold caches once for all of them saves a quarter of the CPU time.
    pub(crate) fn in_turn<F: Future + Unpin>(&self, mut response: F) -> impl Future<Output = F::Output> + use<F> {
        let waiting = self.waiting.clone();
        let mut has_polled = false;
        poll_fn(move |cx| {
            if !std::mem::replace(&mut has_polled, true) && Arc::strong_count(&waiting) > CROWD {
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            Pin::new(&mut response).poll(cx)
        })
    }

    /// Takes a connection back for at most `keep`, with the `rest` of a response that has yet to end.
    pub(super) fn put(self: &Arc<Self>, connection: Box<Connection>, keep: Duration, rest: Option<Incoming>) {
        if keep.is_zero() {
            return;
        }
        let mut parked = Parked { connection, since: Instant::now(), keep };
        let rests_bare = rest.is_none() && parked.connection.requests < BUSY && parked.connection.is_alive();
        let shelves = &mut *self.shelves.lock();
        match rest {
            None if rests_bare => shelves.bare.extend(parked.stripped()),
            None => shelves.idle.push(parked),
            Some(body) => shelves.unfinished.push_back((parked, body)),
        }
        if shelves.unfinished.len() > MAX_UNFINISHED {
            shelves.unfinished.pop_front();
        }
        if shelves.sweeper.as_ref().is_none_or(AbortOnDropHandle::is_finished)
            && let Ok(runtime) = Handle::try_current()
        {
            shelves.sweeper = Some(AbortOnDropHandle::new(runtime.spawn(sweep(Arc::downgrade(self)))));
        }
    }
}

/// Closes connections that expired or that the server closed, for as long as there are any.
async fn sweep(pool: Weak<Pool>) {
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        let Some(pool) = pool.upgrade() else { return };
        let (shelves, now) = (&mut *pool.shelves.lock(), Instant::now());
        shelves.collect_finished(now);
        shelves.idle.retain_mut(|parked| now - parked.since < parked.keep && parked.connection.is_alive());
        shelves.bare.retain_mut(|parked| now - parked.since < parked.keep && parked.connection.is_alive());
        for mut rested in shelves.idle.extract_if(.., |parked| now - parked.since > SWEEP_EVERY) {
            rested.connection.requests = 0;
            shelves.bare.extend(rested.stripped());
        }
        if shelves.idle.is_empty() && shelves.bare.is_empty() && shelves.unfinished.is_empty() {
            return *shelves = Shelves::default();
        }
    }
}

//! The connections to one origin that nobody is using.

use super::{connection::Connection, error::describe};
use bytes::Bytes;
use futures::Stream;
use http::{HeaderMap, HeaderName};
use hyper::body::{Body, Incoming};
use mcp_protocol::Lock;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};
use std::{collections::VecDeque, io, pin::Pin};
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

/// Under the 60 s after which common load balancers hang up.
const KEEP_IDLE: Duration = Duration::from_secs(50);
/// For a connection whose stream has yet to end, or whose read buffer has grown.
const KEEP_BRIEFLY: Duration = Duration::from_secs(2);
/// A body this long grows hyper's read buffer, which does not shrink while idle.
const GROWS_BUFFER: usize = 64 << 10;
/// Bounds the sockets that a server which never ends its streams can tie up.
const MAX_UNFINISHED: usize = 128;
/// A connection that was in use this recently is not worth a system call to check.
const FRESH: Duration = Duration::from_millis(1);
const SWEEP_EVERY: Duration = Duration::from_secs(1);
static KEEP_ALIVE: HeaderName = HeaderName::from_static("keep-alive");

#[derive(Default)]
pub(crate) struct Pool(Lock<Shelves>);

#[derive(Default)]
struct Shelves {
    /// The most recently used is last, so that a burst's extra connections expire.
    idle: Vec<Parked>,
    /// Their last response was of no more use, but had not ended. The oldest is first.
    unfinished: VecDeque<(Parked, Incoming)>,
    sweeper: Option<AbortOnDropHandle<()>>,
}

struct Parked {
    connection: Box<Connection>,
    since: Instant,
    keep: Duration,
}

impl Parked {
    fn is_usable(&mut self, now: Instant) -> bool {
        now - self.since < self.keep && self.connection.is_ready()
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
    /// Makes idle the connections whose streams have ended since.
    fn collect_finished(&mut self, now: Instant) {
        for _ in 0..self.unfinished.len() {
            let Some((mut parked, mut body)) = self.unfinished.pop_front() else { break };
            match parked.drain(&mut body) {
                Poll::Ready(()) => self.idle.push(parked),
                Poll::Pending if now - parked.since < KEEP_BRIEFLY => self.unfinished.push_back((parked, body)),
                Poll::Pending => {}
            }
        }
    }
}

impl Pool {
    /// Takes a connection that looks alive.
    pub(crate) fn take(&self) -> Option<Box<Connection>> {
        let now = Instant::now();
        let shelves = &mut *self.0.lock();
        if shelves.idle.is_empty() {
            shelves.collect_finished(now);
        }
        while let Some(mut parked) = shelves.idle.pop() {
            if parked.is_usable(now) {
                if now - parked.since > FRESH {
                    parked.connection.suspect();
                }
                return Some(parked.connection);
            }
        }
        None
    }

    fn put(self: &Arc<Self>, connection: Box<Connection>, keep: Duration, rest: Option<Incoming>) {
        let parked = Parked { connection, since: Instant::now(), keep };
        let shelves = &mut *self.0.lock();
        match rest {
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
        let (shelves, now) = (&mut *pool.0.lock(), Instant::now());
        shelves.collect_finished(now);
        shelves.idle.retain_mut(|parked| parked.is_usable(now));
        if shelves.idle.is_empty() && shelves.unfinished.is_empty() {
            return *shelves = Shelves::default();
        }
    }
}

/// A response's body as it was sent. Reading it to the end returns the connection to its pool; dropping it before
/// then closes the connection.
pub(crate) struct RawBody {
    body: Incoming,
    /// `None` after the end.
    connection: Option<Box<Connection>>,
    pool: Arc<Pool>,
    keep: Duration,
    received: usize,
}

impl RawBody {
    pub(crate) fn new(body: Incoming, headers: &HeaderMap, connection: Box<Connection>, pool: Arc<Pool>) -> Self {
        // A request that crosses the server's goodbye may or may not have run, so leave a second before it does.
        let hinted =
            idle_timeout(headers).map(|timeout| timeout.saturating_sub(Duration::from_secs(1)).max(timeout / 2));
        Self { body, connection: Some(connection), pool, keep: hinted.unwrap_or(KEEP_IDLE).min(KEEP_IDLE), received: 0 }
    }

    /// The bytes still to come, if the server said.
    pub(crate) fn remaining(&self) -> Option<u64> {
        self.body.size_hint().exact()
    }

    /// Gives up the rest without waiting for it. The connection is used again if the body ends soon.
    pub(crate) fn discard(mut self) {
        let keep = self.keep();
        if let Some(connection) = self.connection.take() {
            self.pool.put(connection, keep, Some(self.body));
        }
    }

    fn keep(&self) -> Duration {
        if self.received > GROWS_BUFFER { self.keep.min(KEEP_BRIEFLY) } else { self.keep }
    }
}

impl Stream for RawBody {
    type Item = io::Result<Bytes>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        let Some(connection) = &mut this.connection else { return Poll::Ready(None) };
        let chunk = match ready!(connection.poll_with(cx, |cx| Pin::new(&mut this.body).poll_frame(cx))) {
            Some(Ok(frame)) => Some(frame.into_data().unwrap_or_default()),
            Some(Err(error)) => {
                this.connection = None;
                return Poll::Ready(Some(Err(io::Error::new(io::ErrorKind::ConnectionAborted, describe(&error)))));
            }
            None => None,
        };
        this.received = this.received.saturating_add(chunk.as_ref().map_or(0, Bytes::len));
        if let Some(connection) = this.connection.take_if(|_| chunk.is_none() || this.body.is_end_stream()) {
            this.pool.put(connection, this.keep(), None);
        }
        Poll::Ready(chunk.map(Ok))
    }
}

/// Reads `Keep-Alive: timeout=5`.
fn idle_timeout(headers: &HeaderMap) -> Option<Duration> {
    let mut parameters = headers.get(&KEEP_ALIVE)?.to_str().ok()?.split(',');
    parameters.find_map(|parameter| parameter.trim().strip_prefix("timeout=")?.parse().ok()).map(Duration::from_secs)
}

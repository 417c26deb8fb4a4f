//! One hyper connection, driven by whoever is using it instead of by a task of its own.

use super::error::describe;
use super::socket::{Io, Wire};
use bytes::Bytes;
use futures::{FutureExt, task::AtomicWaker};
use http::{Request, Response};
use http_body_util::Full;
use hyper::{body::Incoming, client::conn::http1};
use hyper_util::rt::TokioIo;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::{future::poll_fn, io, sync::Arc};
use tokio::{io::AsyncReadExt, task::coop};

/// How often hyper may wake itself before the task yields. A task whose budget is spent would otherwise spin.
const MAX_TURNS: usize = 8;

type Driver = http1::Connection<TokioIo<Box<dyn Io>>, Full<Bytes>>;

pub(crate) struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    /// `None` once the connection is over.
    driver: Option<Driver>,
    wire: Arc<Wire>,
    relay: Arc<Relay>,
    /// Wakes `relay`.
    waker: Waker,
    /// How many requests it has been given since it last rested for long.
    pub(super) requests: u32,
}

/// An idle connection without hyper's buffers, which take 24 KiB.
pub(super) struct Bare {
    io: Box<dyn Io>,
    wire: Arc<Wire>,
    requests: u32,
}

impl Bare {
    /// Whether it is open, as far as the runtime knows. Between requests, a server has nothing to say but goodbye.
    pub(super) fn is_alive(&mut self) -> bool {
        self.io.read_u8().now_or_never().is_none()
    }

    pub(super) fn resume(self) -> Option<Box<Connection>> {
        // An HTTP/1 "handshake" does no I/O.
        let mut connection = Connection::new(self.io, self.wire).now_or_never()?.ok()?;
        connection.requests = self.requests;
        Some(connection)
    }
}

/// The waker that hyper's driver sees. hyper's halves wake each other several times in a request, and the relay keeps those
/// wakes from the scheduler: it holds a task only while that task is waiting.
struct Relay {
    woken: AtomicBool,
    task: AtomicWaker,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.woken.swap(true, SeqCst) {
            self.task.wake();
        }
    }
}

/// Why a request got no response.
pub(crate) struct SendFailure {
    pub(crate) cause: String,
    /// Whether any of the request left this machine.
    pub(crate) written: bool,
}

impl Connection {
    pub(super) async fn new(io: Box<dyn Io>, wire: Arc<Wire>) -> hyper::Result<Box<Self>> {
        let mut lenient = http1::Builder::new();
        lenient.allow_spaces_after_header_name_in_responses(true).allow_obsolete_multiline_headers_in_responses(true);
        let (sender, driver) = lenient.handshake(TokioIo::new(io)).await?;
        let relay = Arc::new(Relay { woken: true.into(), task: AtomicWaker::new() });
        Ok(Box::new(Self { sender, driver: Some(driver), wire, waker: relay.clone().into(), relay, requests: 0 }))
    }

    /// Queues `request`. It is written while the future, which gives the head of the response, is polled.
    pub(crate) fn send(
        &mut self,
        request: Request<Full<Bytes>>,
    ) -> impl Future<Output = Result<Response<Incoming>, SendFailure>> + Unpin {
        self.wire.written.store(false, Relaxed);
        self.requests = self.requests.saturating_add(1);
        // Out of budget, it would ask to be woken through a waker that does nothing.
        let mut response = Box::pin(coop::unconstrained(self.sender.try_send_request(request)));
        poll_fn(move |cx| {
            self.poll_with(cx, |cx| response.poll_unpin(cx)).map_err(|failure| SendFailure {
                written: failure.message().is_none() && self.wire.written.load(Relaxed),
                cause: describe(failure.error()),
            })
        })
    }

    /// Polls something that only this connection feeds, and drives the connection as far as that needs.
    pub(super) fn poll_with<T>(
        &mut self,
        cx: &mut Context<'_>,
        mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        for _ in 0..MAX_TURNS {
            self.drive();
            if let Poll::Ready(value) = poll(&mut Context::from_waker(Waker::noop())) {
                return Poll::Ready(value);
            }
            if !self.relay.woken.load(SeqCst) {
                self.relay.task.register(cx.waker());
                if !self.relay.woken.load(SeqCst) {
                    return Poll::Pending;
                }
            }
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    fn drive(&mut self) {
        if self.relay.woken.load(SeqCst)
            && self.relay.woken.swap(false, SeqCst)
            && let Some(driver) = &mut self.driver
            && driver.poll_unpin(&mut Context::from_waker(&self.waker)).is_ready()
        {
            // Its error, if a request was under way, has gone to that request.
            self.driver = None;
        }
    }

    /// Reads the next `count` bytes straight into `buffer`, where hyper would read them into one of its own.
    ///
    /// Returns the connection, ready for a request, unless the server sent more than that.
    pub(super) async fn read_past_hyper(
        self: Box<Self>,
        count: usize,
        buffer: &mut Vec<u8>,
    ) -> io::Result<Option<Box<Self>>> {
        let http1::Parts { io, read_buf, .. } = self.driver.ok_or(io::ErrorKind::UnexpectedEof)?.into_parts();
        buffer.extend_from_slice(&read_buf[..count.min(read_buf.len())]);
        let Some(missing) = count.checked_sub(read_buf.len()) else { return Ok(None) };
        let mut rest = io.into_inner().take(missing as u64);
        while rest.limit() > 0 {
            if rest.read_buf(buffer).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(Self::new(rest.into_inner(), self.wire).await.ok())
    }

    /// Takes hyper off a connection that [is alive](Self::is_alive). `None` if the server sent more than it was asked.
    pub(super) fn strip(self) -> Option<Bare> {
        let http1::Parts { io, read_buf, .. } = self.driver?.into_parts();
        read_buf.is_empty().then(|| Bare { io: io.into_inner(), wire: self.wire, requests: self.requests })
    }

    /// Whether it would take a request. If the server has hung up, that request comes back unwritten.
    pub(super) fn is_ready(&mut self) -> bool {
        self.sender.is_ready() || self.is_alive()
    }

    /// Whether it is ready and open, as far as the runtime knows.
    pub(super) fn is_alive(&mut self) -> bool {
        self.drive();
        self.driver.is_some() && self.sender.is_ready()
    }

    /// Makes the next request fail unwritten if the server has hung up.
    pub(super) fn suspect(&self) {
        self.wire.suspect.store(true, Relaxed);
    }
}

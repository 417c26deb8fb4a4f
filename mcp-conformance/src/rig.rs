//! A transport under test, and the way to its far end.

use crate::peer::{self, Delivery, Peer, Replies, Switchboard};
use crate::recording::{Header, Need};
use futures::future::{BoxFuture, FutureExt, TryFutureExt};
use futures::{Stream, stream};
use mcp_protocol::transport::{Connect, Limits};
use std::{fmt, io, net::Ipv4Addr, sync::Arc};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};

/// The two ends of one replay.
pub(crate) struct Ends {
    pub(crate) connect: Arc<dyn Connect>,
    pub(crate) peer: Box<dyn Peer>,
    pub(crate) switchboard: Switchboard,
}

impl Ends {
    fn new(connect: impl Connect, (peer, switchboard): (impl Peer + 'static, Switchboard)) -> Self {
        Self { connect: Arc::new(connect), peer: Box::new(peer), switchboard }
    }
}

type Open = dyn Fn(Header, Delivery) -> BoxFuture<'static, io::Result<Ends>> + Send + Sync;

/// A transport under test. For each case it makes a new [`Connect`], with the [`Limits`] that the case asks for.
#[derive(Clone)]
pub struct Rig {
    pub(crate) name: String,
    pub(crate) meets: &'static [Need],
    pub(crate) deliveries: &'static [Delivery],
    pub(crate) open: Arc<Open>,
}

const EVERY_DELIVERY: &[Delivery] = &[Delivery::Whole, Delivery::Bytes, Delivery::Crlf];

impl Rig {
    /// A transport that carries one message to a line. `open` gives it, and the server's end of each connection that
    /// it will make.
    pub fn pipe<C, S, F>(name: &str, open: impl Fn(Limits) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = io::Result<(C, S)>> + Send + 'static,
        C: Connect,
        S: Stream<Item: AsyncRead + AsyncWrite + Send + 'static> + Send + 'static,
    {
        let open = move |header: Header, delivery| {
            let ends = move |(connect, pipes)| Ends::new(connect, peer::Lines::start(pipes, delivery));
            open(header.setup.limits()).map_ok(ends).boxed()
        };
        let meets = &[Need::Stream, Need::Shared, Need::Pipe, Need::Modern];
        Self { name: name.into(), meets, deliveries: EVERY_DELIVERY, open: Arc::new(open) }
    }

    /// A Streamable HTTP transport. `connect` is given the URL of a server on loopback.
    pub fn http<C: Connect>(
        name: &str,
        replies: Replies,
        connect: impl Fn(&str, Limits) -> io::Result<C> + Send + Sync + 'static,
    ) -> Self {
        let (meets, deliveries): (&[_], _) = match replies {
            Replies::Json => (&[Need::Http, Need::Modern], &EVERY_DELIVERY[..2]),
            Replies::Events => (&[Need::Http, Need::Modern, Need::Stream], EVERY_DELIVERY),
            Replies::Resumed => (&[Need::Http, Need::Stream], EVERY_DELIVERY),
        };
        let open = on_loopback(move |listener, port, header, delivery| {
            let connect = connect(&format!("http://127.0.0.1:{port}/mcp"), header.setup.limits())?;
            Ok(Ends::new(connect, peer::Http::start(sockets(listener), port, (replies, delivery), header)))
        });
        Self { name: name.into(), meets, deliveries, open }
    }

    /// A transport for legacy HTTP+SSE. `connect` is given the URL of a server on loopback.
    pub fn sse<C: Connect>(
        name: &str,
        connect: impl Fn(&str, Limits) -> io::Result<C> + Send + Sync + 'static,
    ) -> Self {
        let open = on_loopback(move |listener, port, header, delivery| {
            let connect = connect(&format!("http://127.0.0.1:{port}/old/sse"), header.setup.limits())?;
            Ok(Ends::new(connect, peer::Sse::start(sockets(listener), port, delivery, header)))
        });
        let meets = &[Need::Stream, Need::Shared, Need::Sse, Need::Modern];
        Self { name: name.into(), meets, deliveries: EVERY_DELIVERY, open }
    }

    /// Tests a decorator: the same rig, with `decorate` applied to each [`Connect`].
    #[must_use]
    pub fn wrap<C: Connect>(self, decorate: impl Fn(Arc<dyn Connect>) -> C + Send + Sync + 'static) -> Self {
        let (inner, decorate) = (self.open, Arc::new(decorate));
        let open = move |header, delivery| {
            let decorate = decorate.clone();
            inner(header, delivery)
                .map_ok(move |ends| Ends { connect: Arc::new(decorate(ends.connect)), ..ends })
                .boxed()
        };
        Self { open: Arc::new(open), ..self }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rig").field("name", &self.name).finish_non_exhaustive()
    }
}

fn on_loopback(
    open: impl Fn(TcpListener, u16, &Header, Delivery) -> io::Result<Ends> + Send + Sync + 'static,
) -> Arc<Open> {
    let open = Arc::new(open);
    Arc::new(move |header, delivery| {
        let open = open.clone();
        listen().map(move |bound| bound.and_then(|(listener, port)| open(listener, port, &header, delivery))).boxed()
    })
}

pub(crate) async fn listen() -> io::Result<(TcpListener, u16)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    listener.local_addr().map(|address| (listener, address.port()))
}

pub(crate) fn sockets(listener: TcpListener) -> impl Stream<Item = TcpStream> {
    stream::unfold(listener, |listener| async {
        let (socket, _) = listener.accept().await.ok()?;
        let _ = socket.set_nodelay(true);
        Some((socket, listener))
    })
}

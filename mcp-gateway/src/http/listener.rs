//! Accepts connections, and drains them.

use super::route::route;
use crate::access::Access;
use crate::secret::Secret;
use crate::settings::seconds;
use futures::FutureExt;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use mcp_client::{Error, ErrorKind, Result};
use std::{convert::Infallible, fmt, net::SocketAddr, pin::pin, sync::Arc, time::Duration};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::DropGuard;

/// How long a connection may wait for a request. It outlasts the pools of proxies and clients, so that they close
/// first and never send a call into a closing connection.
const IDLE: Duration = Duration::from_secs(120);
/// Further connections wait to be accepted.
const MOST_CONNECTIONS: usize = 20_000;
/// Room for all clients to reconnect at once.
const BACKLOG: u32 = 4096;

/// A gateway with an open port.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    access: Arc<Access>,
    generated: Option<Secret>,
    _alive: DropGuard,
}

impl Listener {
    pub(crate) async fn bind(
        address: SocketAddr,
        access: Arc<Access>,
        generated: Option<Secret>,
        alive: DropGuard,
    ) -> Result<Self> {
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this would let another program take the port over.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            let socket = socket.listen(BACKLOG)?;
            std::io::Result::Ok((socket.local_addr()?, socket))
        };
        match listen() {
            Ok((address, socket)) => Ok(Self { socket, address, access, generated, _alive: alive }),
            Err(why) => Err(Error::new(ErrorKind::Config, format!("cannot listen on {address}: {why}"))),
        }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The URL of its MCP endpoint.
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// The token that it made because none is configured. It is valid until one is.
    pub fn generated_token(&self) -> Option<&Secret> {
        self.generated.as_ref()
    }

    /// Serves until `stop` completes. Then requests under way finish, and the servers are closed.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let Self { socket, access, _alive, .. } = self;
        let mut connections = JoinSet::new();
        let (mut stop, mut expiring) = (pin!(stop), pin!(expire_sessions(&access)));
        loop {
            tokio::select! {
                () = &mut stop => break,
                () = &mut expiring => {}
                Some(_) = connections.join_next() => {}
                accepted = socket.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(converse(stream, access.clone()))),
                    Err(why) => {
                        tracing::warn!("cannot accept a connection: {why}");
                        sleep(Duration::from_millis(250)).await;
                    }
                },
            }
        }
        drop(socket);
        access.common.draining.cancel();
        let finished = async {
            while connections.join_next().await.is_some() {}
            access.common.abandoned.close();
            access.common.abandoned.wait().await;
        };
        let _ = timeout(seconds(access.roster().settings.drain_seconds), finished).await;
        connections.shutdown().await;
        access.roster().clients.iter().for_each(|tenant| tenant.close());
        access.common.hub.close().await;
    }
}

async fn converse(stream: TcpStream, access: Arc<Access>) {
    let (Ok(local), Ok(())) = (stream.local_addr(), stream.set_nodelay(true)) else { return };
    // A token of its own, since polling a shared one would lock it for every request.
    let draining = access.common.draining.child_token();
    let service = service_fn(move |request| route(access.roster(), local.ip(), request).map(Ok::<_, Infallible>));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    if draining.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

async fn expire_sessions(access: &Access) {
    loop {
        let roster = access.roster();
        let limit = seconds(roster.settings.session_idle_seconds);
        for tenant in &roster.clients {
            tenant.end_sessions(|session| session.idle_since().is_some_and(|since| since.elapsed() > limit));
        }
        drop(roster);
        sleep((limit / 4).clamp(Duration::from_millis(50), Duration::from_secs(10))).await;
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("address", &self.address).finish_non_exhaustive()
    }
}

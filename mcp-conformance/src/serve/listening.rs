//! An HTTP server that stops when it is dropped.

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use std::{io, net::SocketAddr};
use tokio::net::TcpListener;
use tokio::task::{AbortHandle, JoinSet};

/// As large a message as a client takes by default.
const MAX_BODY: usize = 64 << 20;

/// A server on a port. Dropping it closes the port and every connection.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct Listening {
    url: String,
    task: AbortHandle,
}

impl Listening {
    pub(super) async fn start(address: SocketAddr, path: &str, routes: axum::Router) -> io::Result<Self> {
        let mut listener = TcpListener::bind(address).await?;
        let url = format!("http://{}{path}", listener.local_addr()?);
        let routes = routes.layer(DefaultBodyLimit::max(MAX_BODY)).layer(middleware::from_fn(refuse_web_pages));
        // `axum::serve` detaches its connections, which would outlive the server.
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (socket, _) = axum::serve::Listener::accept(&mut listener).await;
                let _ = socket.set_nodelay(true);
                let service = TowerToHyperService::new(routes.clone());
                connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { url, task: task.abort_handle() })
    }

    /// Where a client connects.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Keeps out pages from other hosts, as the specification requires against DNS rebinding.
async fn refuse_web_pages(request: Request, next: Next) -> Response {
    let is_local = |origin: Uri| matches!(origin.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
    match request.headers().get(header::ORIGIN) {
        Some(origin) if !Uri::try_from(origin.as_bytes()).is_ok_and(is_local) => StatusCode::FORBIDDEN.into_response(),
        _ => next.run(request).await,
    }
}

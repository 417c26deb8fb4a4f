//! The loopback address that the browser comes back to.

use axum::Router;
use axum::http::{StatusCode, Uri, header::CONNECTION};
use mcp_client::oauth::Prompt;
use mcp_client::protocol::Lock;
use std::net::Ipv4Addr;
use std::{io, sync::Arc};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use url::{Host, Url};

/// The same each time, so that it can be registered with a provider or forwarded over SSH.
const PORT: u16 = 27182;

#[derive(Clone)]
pub(super) struct Callback {
    pub(super) uri: String,
    listener: Arc<Lock<Option<io::Result<TcpListener>>>>,
}

impl Callback {
    /// Listens at the `configured` URI, or else at one of its own.
    pub(super) async fn bind(configured: Option<&str>) -> io::Result<Self> {
        let (uri, listener) = match configured {
            Some(uri) => (uri.to_owned(), bind_exactly(uri).await),
            None => {
                let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, PORT)).await {
                    Ok(listener) => listener,
                    Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
                };
                (format!("http://{}/callback", listener.local_addr()?), Ok(listener))
            }
        };
        Ok(Self { uri, listener: Arc::new(Lock::new(Some(listener))) })
    }

    /// Sends the URL that answers `prompt` to `answers`, and turns any other request away.
    pub(super) fn serve(&self, prompt: Prompt, answers: mpsc::UnboundedSender<String>) -> io::Result<()> {
        let listener = self.listener.lock().take().ok_or(io::ErrorKind::AddrInUse)??;
        let page = async move |target: Uri| {
            let url = format!("http://localhost{target}");
            let (status, text) = match prompt.is_answered_by(&url) && answers.send(url).is_ok() {
                true => (StatusCode::OK, "You can close this tab and go back to the terminal.\n"),
                false => (StatusCode::NOT_FOUND, "This is not the sign-in that weft is waiting for.\n"),
            };
            (status, [(CONNECTION, "close")], text)
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(page)).into_future());
        Ok(())
    }
}

async fn bind_exactly(uri: &str) -> io::Result<TcpListener> {
    let url = Url::parse(uri).map_err(io::Error::other)?;
    match (url.scheme(), url.host(), url.port_or_known_default().unwrap_or_default()) {
        ("http", Some(Host::Domain("localhost")), port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await,
        ("http", Some(Host::Ipv4(address)), port) if address.is_loopback() => TcpListener::bind((address, port)).await,
        ("http", Some(Host::Ipv6(address)), port) if address.is_loopback() => TcpListener::bind((address, port)).await,
        _ => Err(io::Error::other("it is not an http:// address on this machine")),
    }
}

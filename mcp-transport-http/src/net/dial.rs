//! Opens connections: DNS, TCP, any proxy, and TLS.

use super::socket::{Io, Socket, Wire};
use super::{connection::Connection, error::describe, proxy::Proxy, tls::Tls};
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{HeaderMap, HeaderValue, Uri};
use hyper_util::client::legacy::connect::{HttpConnector, proxy::Tunnel};
use hyper_util::rt::TokioIo;
use mcp_protocol::transport::TransportError;
use std::net::{IpAddr, SocketAddr};
use std::task::{Context, Poll};
use std::{future, io, sync::Arc, time::Duration};
use tower_service::Service;
use url::{Position, Url};

/// Keeps a quiet stream's entry alive in NAT tables, and finds out when the far end has vanished.
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);

/// Decides whether an address may be connected to. The error says why not.
pub(crate) type Permit<'a> = &'a (dyn Fn(IpAddr) -> Result<(), String> + Sync);

/// The network settings of an endpoint.
#[derive(Clone)]
pub(crate) struct Dialer {
    pub(crate) tls: Arc<Tls>,
    pub(crate) proxy: Option<Arc<str>>,
    pub(crate) timeout: Duration,
}

/// The way to one origin.
pub(crate) struct Route {
    origin: Url,
    proxy: Option<Box<Proxy>>,
}

impl Route {
    /// The proxy, if it reads our requests rather than tunnelling them.
    fn forwarder(&self) -> Option<&Proxy> {
        self.proxy.as_deref().filter(|_| self.origin.scheme() == "http")
    }

    /// What the request line says for `url`.
    pub(crate) fn request_target(&self, url: &Url) -> Result<Uri, String> {
        let start = if self.forwarder().is_some() { Position::BeforeScheme } else { Position::BeforePath };
        url[start..Position::AfterQuery].parse().map_err(|error| format!("the URL is not valid: {error}"))
    }

    /// The headers that every request on this route needs.
    pub(crate) fn headers(&self) -> HeaderMap {
        let host = HeaderValue::from_str(&self.origin[Position::BeforeHost..Position::AfterPort]).ok();
        let authorization = self.forwarder().and_then(|proxy| proxy.authorization.clone());
        let user_agent = HeaderValue::from_static(concat!("weft/", env!("CARGO_PKG_VERSION")));
        [(HOST, host), (http::header::USER_AGENT, Some(user_agent)), (PROXY_AUTHORIZATION, authorization)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }

    /// The error for a request that got nowhere on this route.
    pub(crate) fn unreachable(&self, cause: &str) -> TransportError {
        let name = |url: &Url| url.origin().ascii_serialization();
        let through = self.proxy.as_ref().map(|proxy| format!(" through the proxy {}", name(&proxy.url)));
        TransportError::connect(format!(
            "cannot connect to {}{}: {cause}",
            name(&self.origin),
            through.unwrap_or_default()
        ))
    }
}

impl Dialer {
    pub(crate) fn route(&self, url: &Url) -> Result<Route, String> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err("the URL must start with http:// or https://".into());
        }
        let origin = Url::parse(&url.origin().ascii_serialization()).map_err(|error| describe(&error))?;
        Ok(Route { origin, proxy: Proxy::choose(self.proxy.as_deref(), url)?.map(Box::new) })
    }

    /// Connects, if `permit` allows every address of the route's origin.
    pub(crate) async fn dial(
        &self,
        route: &Route,
        permit: Option<Permit<'_>>,
    ) -> Result<Box<Connection>, TransportError> {
        let outcome = tokio::time::timeout(self.timeout, self.open(route, permit)).await;
        outcome
            .unwrap_or_else(|_| Err(format!("no answer within {:?}", self.timeout)))
            .map_err(|why| route.unreachable(&why))
    }

    async fn open(&self, route: &Route, permit: Option<Permit<'_>>) -> Result<Box<Connection>, String> {
        let first_hop = route.proxy.as_ref().map_or(&route.origin, |proxy| &proxy.url);
        let addresses = resolve(first_hop).await?;
        if let Some(permit) = permit {
            // Behind a proxy, a name that does not resolve here may still be a good one.
            let of_origin = match route.proxy {
                Some(_) => resolve(&route.origin).await.unwrap_or_default(),
                None => addresses.clone(),
            };
            of_origin.iter().try_for_each(|address| permit(address.ip()))?;
        }

        let mut connector = HttpConnector::new_with_resolver(Ready(Some(addresses.into_iter())));
        connector.enforce_http(false);
        connector.set_nodelay(true);
        connector.set_keepalive(Some(TCP_KEEPALIVE));
        let tcp = connector.call(uri(first_hop)?).await.map_err(|error| describe(&error))?.into_inner();
        let wire = Arc::<Wire>::default();
        let mut io = self.tls.secure(Box::new(Socket { tcp, wire: wire.clone() }), first_hop).await?;
        if let (Some(proxy), None) = (&route.proxy, route.forwarder()) {
            io = self.tls.secure(tunnel(io, proxy, &route.origin).await?, &route.origin).await?;
        }
        Connection::new(io, wire).await.map_err(|error| describe(&error))
    }
}

/// The addresses of `url`'s host.
pub(crate) async fn resolve(url: &Url) -> Result<Vec<SocketAddr>, String> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let found = tokio::net::lookup_host((host, url.port_or_known_default().unwrap_or_default())).await;
    found.map(Iterator::collect).map_err(|error| format!("cannot resolve {host}: {error}"))
}

/// Asks the proxy at the far end of `io` for a tunnel to `origin`.
async fn tunnel(io: Box<dyn Io>, proxy: &Proxy, origin: &Url) -> Result<Box<dyn Io>, String> {
    let mut tunnel = Tunnel::new(uri(&proxy.url)?, Ready(Some(TokioIo::new(io))));
    if let Some(authorization) = &proxy.authorization {
        tunnel = tunnel.with_auth(authorization.clone());
    }
    tunnel.call(uri(origin)?).await.map(TokioIo::into_inner).map_err(|error| describe(&error))
}

fn uri(url: &Url) -> Result<Uri, String> {
    url.as_str().parse::<Uri>().map_err(|error| describe(&error))
}

/// Hands hyper-util, as a service, something that we already have.
#[derive(Clone)]
struct Ready<T>(Option<T>);

impl<T, R> Service<R> for Ready<T> {
    type Response = T;
    type Error = io::Error;
    type Future = future::Ready<io::Result<T>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: R) -> Self::Future {
        future::ready(self.0.take().ok_or_else(|| io::ErrorKind::NotConnected.into()))
    }
}

//! Chooses the proxy for a URL.

use http::HeaderValue;
use hyper_util::client::proxy::matcher::Matcher;
use std::net::IpAddr;
use url::{Host, Url};

pub(super) struct Proxy {
    /// Without its credentials.
    pub(super) url: Url,
    pub(super) authorization: Option<HeaderValue>,
}

impl Proxy {
    /// The `configured` proxy, or else the one that the environment names for `url`.
    pub(super) fn choose(configured: Option<&str>, url: &Url) -> Result<Option<Self>, String> {
        let matcher = match configured {
            Some(proxy) => Matcher::builder().all(proxy.trim()).build_lossy(),
            None if is_loopback(url) => return Ok(None),
            None => Matcher::from_env(),
        };
        let origin = url.origin().ascii_serialization().parse().map_err(|_| "the URL's host is not valid")?;
        let malformed = "the proxy is not a URL such as http://user:password@proxy.example.com:8080";
        let Some(found) = matcher.intercept(&origin) else {
            return configured.map_or(Ok(None), |_| Err(malformed.into()));
        };
        let url = Url::parse(&found.uri().to_string()).ok().filter(|url| url.username().is_empty()).ok_or(malformed)?;
        match url.scheme() {
            "http" | "https" => Ok(Some(Self { url, authorization: found.basic_auth().cloned() })),
            other => Err(format!("{other} proxies are not supported; use an HTTP proxy, or list the host in NO_PROXY")),
        }
    }
}

/// Whether `url` names this machine, where no proxy could reach it.
fn is_loopback(url: &Url) -> bool {
    let is_local = |address: IpAddr| address.is_loopback() || address.is_unspecified();
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => is_local(address.into()),
        Some(Host::Ipv6(address)) => is_local(address.to_canonical()),
        None => false,
    }
}

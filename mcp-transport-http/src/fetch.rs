//! Plain requests to other URLs, such as an authorization server's.

use crate::net::{Dialer, Permit, RawBody, resolve};
use crate::{body::Body, buffer::Spare};
use bytes::Bytes;
use http::{HeaderMap, Method, Request, Response};
use http_body_util::Full;
use mcp_protocol::transport::{TransportError, TransportErrorKind};
use std::{net::IpAddr, sync::Arc, time::Duration};
use url::Url;

/// Far more than any metadata document or token.
const MAX_BYTES: usize = 1 << 20;
const DEADLINE: Duration = Duration::from_secs(30);

impl Dialer {
    /// Makes one request with the endpoint's TLS and proxy settings, but none of its headers or cookies.
    ///
    /// `permit` sees each address of the host before anything connects, and only those addresses are then used. Any
    /// status is returned as it is: redirects are not followed.
    pub(crate) async fn fetch(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Bytes,
        permit: Permit<'_>,
    ) -> Result<Response<Bytes>, TransportError> {
        let route = self.route(url).map_err(TransportError::connect)?;
        let mut request = Request::new(Full::new(body));
        *request.method_mut() = method;
        *request.uri_mut() = route.request_target(url).map_err(TransportError::connect)?;
        *request.headers_mut() = route.headers();
        request.headers_mut().extend(headers);

        let mut connection = self.dial(&route, Some(permit)).await?;
        let origin = url.origin().ascii_serialization();
        let broken = |why: &str| TransportError::new(TransportErrorKind::Interrupted, format!("{origin}: {why}"));
        let exchange = async {
            let (head, body) = connection.send(request).await.map_err(|failure| broken(&failure.cause))?.into_parts();
            let body = Body::new(RawBody::new(body, &head, connection, Arc::default()), &head.headers);
            let body = body.collect(MAX_BYTES, &Spare::default()).await.map_err(|error| match error.kind() {
                TransportErrorKind::Limit => broken("the response is larger than 1 MiB"),
                _ => error,
            })?;
            Ok(Response::from_parts(head, body))
        };
        tokio::time::timeout(DEADLINE, exchange).await.unwrap_or_else(|_| Err(broken("no answer within 30 s")))
    }
}

/// The addresses of `url`'s host, or none if it does not resolve here.
pub(crate) async fn addresses(url: &Url) -> Vec<IpAddr> {
    resolve(url).await.unwrap_or_default().iter().map(|address| address.ip()).collect()
}

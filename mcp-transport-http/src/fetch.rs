//! Plain requests to other URLs, such as an authorization server's.

use crate::net::{Dialer, Head, Permit, RawBody, resolve};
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
            let raw = RawBody::new(body, Duration::ZERO, connection, Arc::default());
            let mut body = Body::new(raw, Head::of(&head).encoding);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Endpoint;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    #[tokio::test]
    async fn a_fetch_is_permitted_first_carries_no_secret_and_is_bounded() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url: Url = format!("http://{}/token", listener.local_addr().unwrap()).parse().unwrap();
        let endpoint = Endpoint::builder(url.as_str()).header("X-Key", "hush").build().unwrap();
        let fetch = |permit| endpoint.0.dialer.fetch(Method::GET, &url, HeaderMap::new(), Bytes::new(), permit);
        let serve = async |reply: &str| {
            let (mut socket, mut request) = (listener.accept().await.unwrap().0, String::new());
            while !request.ends_with("\r\n\r\n") {
                request.push(socket.read_u8().await.unwrap().into());
            }
            assert!(request.starts_with("GET /token ") && !request.contains("hush"));
            socket.write_all(reply.as_bytes()).await.unwrap();
        };

        let refused = fetch(&|address| Err(format!("{address} is private"))).await.unwrap_err();
        assert!(refused.to_string().ends_with("127.0.0.1 is private"));
        let (response, ()) = tokio::join!(fetch(&|_| Ok(())), serve("HTTP/1.1 307 X\r\nLocation: /\r\n\r\nmoved"));
        assert_eq!(response.unwrap().body(), "moved");
        let (huge, ()) = tokio::join!(fetch(&|_| Ok(())), serve("HTTP/1.1 200 X\r\nContent-Length: 2000000\r\n\r\n"));
        assert!(huge.unwrap_err().to_string().ends_with("larger than 1 MiB"));
    }
}

//! One server's address and credentials, and the sending of one HTTP request to it.

use crate::authorizer::{Attempt, Authorizer, Challenge};
use crate::net::{Dialer, Head, Pool, RawBody, Route, SendFailure};
use crate::{body::Body, buffer::Spare, cookies::Cookies, headers};
use bytes::Bytes;
use futures::future::BoxFuture;
use http::header::{CONTENT_TYPE, LOCATION};
use http::{HeaderMap, Method, Request, StatusCode, Uri, response::Parts};
use http_body_util::Full;
use mcp_protocol::transport::{Limits, TransportError, TransportErrorKind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, sync::Arc, sync::LazyLock};
use url::{Position, Url};

const MAX_REDIRECTS: u32 = 5;
/// Enough for a refresh, a sign-in, a DPoP nonce and two steps up in scope.
const MAX_RESENDS: u32 = 5;

pub(crate) type HeaderProvider = Box<dyn Fn() -> BoxFuture<'static, Vec<(String, String)>> + Send + Sync>;

/// Where a server is, and how to reach it. Clones share their connections, cookies and TLS state.
///
/// ```
/// use mcp_transport_http::Endpoint;
///
/// let endpoint = Endpoint::builder("https://example.com/mcp?key=secret").header("X-Api-Key", "secret").build()?;
/// assert!(!format!("{endpoint:?}").contains("secret"));
/// # Ok::<(), mcp_protocol::transport::TransportError>(())
/// ```
#[derive(Clone)]
pub struct Endpoint(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    /// The URL as it was written, which OAuth servers compare exactly.
    pub(crate) resource: String,
    pub(crate) target: Arc<Target>,
    pub(crate) headers: HeaderMap,
    pub(crate) has_static_credential: bool,
    pub(crate) authorizer: Option<Arc<dyn Authorizer>>,
    pub(crate) provider: Option<HeaderProvider>,
    pub(crate) limits: Limits,
    pub(crate) dialer: Dialer,
    pub(crate) route: Route,
    pub(crate) pool: Arc<Pool>,
    pub(crate) cookies: Cookies,
    pub(crate) spare: Spare,
}

/// A URL on the endpoint's origin.
pub(crate) struct Target {
    pub(crate) url: Url,
    uri: Uri,
}

impl Target {
    pub(crate) fn new(url: Url, route: &Route) -> Result<Arc<Self>, String> {
        Ok(Arc::new(Self { uri: route.request_target(&url)?, url }))
    }

    /// `url` without the parts that are never sent as such.
    pub(crate) fn bare(mut url: Url) -> Url {
        let _ = (url.set_username(""), url.set_password(None), url.set_fragment(None));
        url
    }
}

/// `url` without the parts that usually hold secrets.
pub(crate) fn redacted(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

/// An HTTP request, which may have to be written more than once.
pub(crate) struct Outgoing<'a> {
    pub(crate) method: Method,
    pub(crate) target: &'a Arc<Target>,
    /// The headers to start from: the endpoint's, unless a session has added its own.
    pub(crate) usual_headers: &'a HeaderMap,
    /// Adds the rest of the protocol's headers.
    pub(crate) headers: &'a (dyn Fn(&mut HeaderMap) + Sync),
    pub(crate) body: &'a Bytes,
    pub(crate) unattended: bool,
    /// Kept true while the server may be acting on the request.
    pub(crate) delivered: &'a AtomicBool,
}

/// A response whose body is still to be read. It travels boxed, which keeps the futures that pass it on small.
pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) is_event_stream: bool,
    pub(crate) body: Body,
    /// Where it came from, after any redirect.
    pub(crate) target: Arc<Target>,
    /// The headers that the provider and the authorizer added to its request.
    pub(crate) credentials: Option<Box<HeaderMap>>,
}

impl Endpoint {
    /// Whether its authorizer has got credentials that no request has carried yet.
    pub async fn has_new_credentials(&self) -> bool {
        let Some(authorizer) = &self.0.authorizer else { return false };
        authorizer.has_new_credentials().await
    }

    /// Whether a request is waiting for a person to sign in.
    pub fn awaits_person(&self) -> bool {
        self.0.authorizer.as_ref().is_some_and(|authorizer| authorizer.awaits_person())
    }

    pub(crate) fn credentials_epoch(&self) -> Option<u64> {
        self.0.provider.is_none().then(|| self.0.authorizer.as_ref().map_or(0, |authorizer| authorizer.epoch()))
    }

    /// `url` as a target, unless it is on another origin.
    pub(crate) fn target(&self, url: Url) -> Option<Arc<Target>> {
        let is_ours = url.scheme() == self.0.target.url.scheme() && url.origin() == self.0.target.url.origin();
        is_ours.then(|| Target::new(Target::bare(url), &self.0.route).ok())?
    }

    /// Sends a request, following redirects and answering challenges. Any other status is the caller's to judge.
    pub(crate) async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Box<Reply>, TransportError> {
        let mut target = outgoing.target.clone();
        let (mut redirects, mut refusals) = (0, 0);
        loop {
            let credentials = match (&self.0.provider, self.0.authorizer.as_ref().filter(|it| !it.is_dormant())) {
                (None, None) => None,
                _ => Some(Box::pin(self.credentials(outgoing, &target)).await.map_err(TransportError::not_run)?),
            };
            let reply = self.send_once(outgoing, target, credentials).await?;
            if let Some(authorizer) = &self.0.authorizer
                && (reply.credentials.is_some() || !reply.status.is_success())
                && let Some(nonce) = reply.headers.get("dpop-nonce").and_then(|nonce| nonce.to_str().ok())
            {
                authorizer.saw_nonce(nonce);
            }
            if !matches!(reply.status.as_u16(), 307 | 308 | 401 | 403) {
                return Ok(reply);
            }
            outgoing.delivered.store(false, Relaxed);
            target = if reply.status.is_redirection() {
                redirects += 1;
                match reply.location().and_then(|url| self.target(url)).filter(|_| redirects <= MAX_REDIRECTS) {
                    Some(next) => next,
                    None => return Ok(reply),
                }
            } else {
                let Some(authorizer) = &self.0.authorizer else { return Ok(reply) };
                static NOTHING: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);
                let sent = reply.credentials.as_deref().unwrap_or(&NOTHING);
                let challenge = Challenge { status: reply.status, headers: &reply.headers, sent, earlier: refusals };
                let attempt = self.attempt(outgoing, &reply.target);
                if refusals == MAX_RESENDS
                    || !authorizer.challenged(&attempt, &challenge).await.map_err(TransportError::not_run)?
                {
                    return Ok(reply);
                }
                refusals += 1;
                reply.target
            };
            reply.body.discard();
        }
    }

    fn attempt<'a>(&'a self, outgoing: &'a Outgoing<'_>, target: &'a Target) -> Attempt<'a> {
        Attempt {
            method: &outgoing.method,
            url: &target.url,
            resource: &self.0.resource,
            unattended: outgoing.unattended,
            has_static_credential: self.0.has_static_credential,
        }
    }

    async fn credentials(&self, outgoing: &Outgoing<'_>, target: &Target) -> Result<Box<HeaderMap>, TransportError> {
        let mut credentials = Box::<HeaderMap>::default();
        if let Some(authorizer) = &self.0.authorizer {
            authorizer.authorize(&self.attempt(outgoing, target), &mut credentials).await?;
            credentials.values_mut().for_each(|value| value.set_sensitive(true));
        }
        if let Some(provider) = &self.0.provider {
            for (name, value) in provider().await {
                headers::configure(&mut credentials, &name, &value)
                    .map_err(|why| TransportError::connect(format!("the header provider failed: {why}")))?;
            }
        }
        Ok(credentials)
    }

    /// Gets one response. A pooled connection that turns out to be closed is replaced only if nothing was written.
    pub(crate) async fn send_once(
        &self,
        outgoing: &Outgoing<'_>,
        target: Arc<Target>,
        credentials: Option<Box<HeaderMap>>,
    ) -> Result<Box<Reply>, TransportError> {
        let Shared { pool, dialer, route, cookies, .. } = &*self.0;
        loop {
            let (mut connection, is_new) = match pool.take() {
                Some(connection) => (connection, false),
                None => (Box::pin(dialer.dial(route, None)).await?, true),
            };
            outgoing.delivered.store(true, Relaxed);
            match pool.in_turn(connection.send(self.request(outgoing, &target, credentials.as_deref()))).await {
                Ok(response) => {
                    let (parts, body) = response.into_parts();
                    let Head { content_type, encoding, sets_cookies, keep } = Head::of(&parts);
                    if sets_cookies {
                        cookies.store(&target.url, &parts.headers);
                    }
                    let body = Body::new(RawBody::new(body, keep, connection, pool.clone()), encoding);
                    let is_event_stream =
                        content_type.is_some_and(|kind| headers::is_media_type(kind.as_bytes(), headers::EVENT_STREAM));
                    let Parts { status, headers, .. } = parts;
                    return Ok(Box::new(Reply { status, headers, is_event_stream, body, target, credentials }));
                }
                Err(SendFailure { written: true, cause }) => {
                    let why = format!("the connection broke before the server answered: {cause}");
                    return Err(TransportError::new(TransportErrorKind::Interrupted, why));
                }
                Err(SendFailure { cause, .. }) if is_new => return Err(route.unreachable(&cause)),
                Err(_) => outgoing.delivered.store(false, Relaxed),
            }
        }
    }

    fn request(
        &self,
        outgoing: &Outgoing<'_>,
        target: &Target,
        credentials: Option<&HeaderMap>,
    ) -> Request<Full<Bytes>> {
        let mut headers = outgoing.usual_headers.clone();
        if let Some(credentials) = credentials {
            headers.extend(credentials.clone());
        }
        if outgoing.body.is_empty() {
            headers.remove(CONTENT_TYPE);
        }
        (outgoing.headers)(&mut headers);
        self.0.cookies.attach(&target.url, &mut headers);
        let mut request = Request::new(Full::new(outgoing.body.clone()));
        *request.method_mut() = outgoing.method.clone();
        *request.uri_mut() = target.uri.clone();
        *request.headers_mut() = headers;
        request
    }
}

impl Reply {
    /// Where a redirect points.
    pub(crate) fn location(&self) -> Option<Url> {
        self.target.url.join(str::from_utf8(self.headers.get(LOCATION)?.as_bytes()).ok()?).ok()
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("url", &redacted(&self.0.target.url))
            .field("headers", &self.0.headers.keys().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

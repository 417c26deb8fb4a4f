//! Checks an endpoint's settings.

use crate::endpoint::{Endpoint, HeaderProvider, Shared, Target};
use crate::net::{Dialer, Tls};
use crate::{authorizer::Authorizer, headers};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use http::HeaderValue;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE};
use mcp_protocol::transport::{Limits, TransportError};
use percent_encoding::percent_decode_str;
use std::path::{Path, PathBuf};
use std::{fmt, sync::Arc, time::Duration};
use url::Url;

/// Half of the client's start-up time, so that the error names the real cause.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// The settings of an [`Endpoint`]. They are checked by [`build`](Self::build).
#[must_use]
pub struct EndpointBuilder {
    url: String,
    headers: Vec<(String, String)>,
    ca_file: Option<PathBuf>,
    proxy: Option<Arc<str>>,
    limits: Limits,
    connect_timeout: Duration,
    authorizer: Option<Arc<dyn Authorizer>>,
    provider: Option<HeaderProvider>,
}

impl Endpoint {
    /// Starts on the server at `url`. A user name and password in it are sent as Basic authorization.
    pub fn builder(url: &str) -> EndpointBuilder {
        EndpointBuilder {
            url: url.trim().to_owned(),
            headers: Vec::new(),
            ca_file: None,
            proxy: None,
            limits: Limits::default(),
            connect_timeout: CONNECT_TIMEOUT,
            authorizer: None,
            provider: None,
        }
    }
}

impl EndpointBuilder {
    /// Sends a header with every request, and never to another origin. It replaces an earlier one of that name.
    ///
    /// `Accept` is added to the types that MCP needs, and `Content-Type` may only add parameters to JSON's.
    pub fn header(mut self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        self.headers.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// Trusts the certificates in a PEM file, besides those that the system trusts.
    pub fn ca_file(self, path: impl AsRef<Path>) -> Self {
        Self { ca_file: Some(path.as_ref().into()), ..self }
    }

    /// Uses this HTTP or HTTPS proxy for every host, instead of the proxy variables. It may hold credentials.
    pub fn proxy(self, url: impl AsRef<str>) -> Self {
        Self { proxy: Some(url.as_ref().into()), ..self }
    }

    /// Sets how much memory the server may make the transport use.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets how long DNS, TCP, any proxy and TLS may take together. 15 seconds by default.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    /// Has `authorizer` sign requests, unless an `Authorization` header is configured.
    pub fn authorizer(self, authorizer: Arc<dyn Authorizer>) -> Self {
        Self { authorizer: Some(authorizer), ..self }
    }

    /// Asks `provider` for more headers before each request. They replace configured ones of the same name.
    pub fn header_provider<F, H>(self, provider: F) -> Self
    where
        F: Fn() -> H + Send + Sync + 'static,
        H: Future<Output = Vec<(String, String)>> + Send + 'static,
    {
        Self { provider: Some(Box::new(move || provider().boxed())), ..self }
    }

    /// Checks the settings. Nothing is sent, and no runtime is needed.
    pub fn build(self) -> Result<Endpoint, TransportError> {
        self.check().map(|shared| Endpoint(Arc::new(shared))).map_err(TransportError::connect)
    }

    pub(crate) fn check(self) -> Result<Shared, String> {
        let mut url = Url::parse(&self.url).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => "the URL must start with http:// or https://".into(),
            error => format!("the URL is not valid: {error}"),
        })?;
        let tls = self.ca_file.as_deref().map(Tls::with_ca_file).transpose()?.unwrap_or_default();
        let dialer = Dialer { tls: Arc::new(tls), proxy: self.proxy, timeout: self.connect_timeout };
        let route = dialer.route(&url)?;

        let mut headers = route.headers();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(headers::JSON));
        // A server that compresses an event stream usually holds its events back.
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let has_userinfo = !url.username().is_empty() || url.password().is_some();
        if has_userinfo {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
            headers::configure(&mut headers, "authorization", &format!("Basic {encoded}"))?;
        }
        for (name, value) in &self.headers {
            headers::configure(&mut headers, name, value)?;
        }

        // Each request adds the protocol's headers and a length to a copy, which should not have to rehash.
        headers.reserve(4);

        let is_verbatim = !has_userinfo && url.fragment().is_none();
        url = Target::bare(url);
        Ok(Shared {
            resource: if is_verbatim { self.url } else { url.to_string() },
            target: Target::new(url, &route)?,
            has_static_credential: headers.keys().any(headers::is_credential),
            authorizer: self.authorizer.filter(|_| !headers.contains_key(AUTHORIZATION)),
            provider: self.provider,
            limits: self.limits,
            headers,
            dialer,
            route,
            pool: Arc::default(),
            cookies: Default::default(),
            spare: Default::default(),
        })
    }
}

impl fmt::Debug for EndpointBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EndpointBuilder").finish_non_exhaustive()
    }
}

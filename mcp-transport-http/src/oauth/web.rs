//! Requests to the URLs that a server's metadata names.

use super::error::{Result, denied, quote, unavailable};
use super::guard::{Zone, is_confidential};
use crate::{endpoint::redacted, fetch::addresses, headers, net::Dialer};
use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use mcp_protocol::transport::TransportError;
use serde_json::Value;
use std::net::IpAddr;
use tokio::sync::OnceCell;
use url::Url;

const MAX_REDIRECTS: usize = 3;

pub(super) struct Web {
    dialer: Dialer,
    pub(super) server: Url,
    /// URLs that the user configured, whose hosts may be anywhere.
    trusted: Vec<Url>,
    zone: OnceCell<Zone>,
}

/// A response. Its JSON is `null` if it had none.
pub(super) struct Answer {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) json: Value,
}

impl Web {
    pub(super) fn new(dialer: Dialer, server: Url, trusted: Vec<Url>) -> Self {
        Self { dialer, server, trusted, zone: OnceCell::new() }
    }

    /// `url`, unless it can be seen without DNS that this client must not go there.
    pub(super) async fn vet(&self, url: &str) -> Result<Url> {
        let url =
            Url::parse(url).map_err(|_| denied(format!("the metadata names \"{}\", which is no URL", quote(url))))?;
        if !is_confidential(&url) {
            return Err(denied(format!("{} is refused: OAuth needs HTTPS, except on loopback", shown(&url))));
        }
        match Zone::named_by(&url) {
            Some(zone) if !self.admits(self.zone().await, &url, zone) => Err(too_far_in(&url)),
            _ => Ok(url),
        }
    }

    fn admits(&self, server: Zone, url: &Url, zone: Zone) -> bool {
        // TLS shows that a host is the configured one, wherever it is.
        let is_configured = self.trusted.iter().chain([&self.server]).any(|known| known.host() == url.host());
        (is_configured || server.reaches(zone)) && (url.scheme() == "https" || zone == Zone::Loopback)
    }

    async fn zone(&self) -> Zone {
        let find = async || match Zone::named_by(&self.server) {
            Some(zone) => zone,
            None => Zone::of_server(&addresses(&self.server).await),
        };
        *self.zone.get_or_init(find).await
    }

    /// A JSON object, or `None` if the URL serves anything else.
    pub(super) async fn document(&self, url: &str) -> Result<Option<Value>> {
        let mut url = self.vet(url).await?;
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send(Method::GET, &url, HeaderMap::new(), String::new()).await?;
            let location = answer.headers.get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
            match location.filter(|_| answer.status.is_redirection()) {
                Some(next) => url = self.vet(next.as_str()).await?,
                None if answer.is_outage() => {
                    return Err(unavailable(format!("{} gave {}", shown(&url), answer.complaint(&[]))));
                }
                None => return Ok(Some(answer.json).filter(|json| answer.status.is_success() && json.is_object())),
            }
        }
        Ok(None)
    }

    /// Posts `body`, which holds secrets and so follows no redirect.
    pub(super) async fn post(
        &self,
        url: &Url,
        kind: &'static str,
        mut headers: HeaderMap,
        body: String,
    ) -> Result<Answer> {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        self.send(Method::POST, url, headers, body).await
    }

    async fn send(&self, method: Method, url: &Url, mut headers: HeaderMap, body: String) -> Result<Answer> {
        headers.insert(ACCEPT, HeaderValue::from_static(headers::JSON));
        let server = self.zone().await;
        let permit = |address: IpAddr| match self.admits(server, url, Zone::of(address)) {
            true => Ok(()),
            false => Err(too_far_in(url).to_string()),
        };
        let response = self.dialer.fetch(method, url, headers, body.into(), &permit).await.map_err(unavailable)?;
        let (head, body) = response.into_parts();
        let json = serde_json::from_slice(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body)).unwrap_or_default();
        Ok(Answer { status: head.status, headers: head.headers, json })
    }
}

impl Answer {
    pub(super) fn error_code(&self) -> Option<String> {
        text(&self.json, "error")
    }

    /// Whether the same request may work later.
    pub(super) fn is_outage(&self) -> bool {
        let is_passing = matches!(self.error_code().as_deref(), Some("server_error" | "temporarily_unavailable"));
        is_passing || matches!(self.status.as_u16(), 408 | 429 | 500 | 502..)
    }

    /// The status and the OAuth error, without `secrets`.
    pub(super) fn complaint(&self, secrets: &[&str]) -> String {
        let words = ["error", "error_description"].map(|name| text(&self.json, name).map(|words| format!(": {words}")));
        let words: String = words.into_iter().flatten().collect();
        let masked = headers::mask(words.as_bytes(), secrets.iter().map(|secret| secret.as_bytes()));
        format!("HTTP {}{}", self.status.as_u16(), quote(&masked))
    }

    /// The error for this answer to `what`.
    pub(super) fn refusal(&self, what: &str, secrets: &[&str]) -> TransportError {
        match self.is_outage() {
            true => unavailable(format!("{what} failed for now ({})", self.complaint(secrets))),
            false => denied(format!("{what} was refused ({})", self.complaint(secrets))),
        }
    }
}

fn too_far_in(url: &Url) -> TransportError {
    let advice = "if that is your authorization server, set oauth.issuer";
    denied(format!("the server's metadata leads to {}, on a more private address than its own; {advice}", shown(url)))
}

pub(super) fn shown(url: &Url) -> String {
    quote(&redacted(url))
}

/// A member that is a string, and not an empty one.
pub(super) fn text(json: &Value, name: &str) -> Option<String> {
    json[name].as_str().filter(|text| !text.is_empty()).map(String::from)
}

/// A member that is a list of strings, or one string.
pub(super) fn list(json: &Value, name: &str) -> Vec<String> {
    match &json[name] {
        Value::Array(items) => items.iter().filter_map(Value::as_str).map(String::from).collect(),
        _ => text(json, name).into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Endpoint;

    /// Vetting a URL sends nothing, and a server named by its address needs no DNS.
    async fn passes(server: &str, trusted: &[&str], url: &str) -> bool {
        let dialer = Endpoint::builder(server).build().unwrap().0.dialer.clone();
        let trusted = trusted.iter().map(|url| url.parse().unwrap()).collect();
        Web::new(dialer, server.parse().unwrap(), trusted).vet(url).await.is_ok()
    }

    #[tokio::test]
    async fn a_remote_server_cannot_name_a_private_or_unencrypted_url() {
        let remote = "https://203.0.113.7/mcp";
        for url in ["https://10.0.0.1/", "http://localhost/", "https://[::1]/", "http://a.example/", "file:///x", "x"] {
            assert!(!passes(remote, &[], url).await, "{url}");
        }
        assert!(passes(remote, &[], "https://a.example/token").await);
        assert!(passes(remote, &["https://10.0.0.1"], "https://10.0.0.1/token").await);
        assert!(!passes(remote, &["https://10.0.0.1"], "https://10.0.0.2/token").await);
        assert!(passes("http://localhost/mcp", &[], "http://127.0.0.1:9/token").await);
    }
}

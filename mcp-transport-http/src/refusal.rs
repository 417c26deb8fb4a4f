//! What a response means when it is not the one that was asked for.

use crate::endpoint::{Endpoint, Reply, redacted};
use crate::headers::{is_credential, mask};
use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, StatusCode};
use mcp_protocol::excerpt;
use mcp_protocol::jsonrpc::{Message, RequestId, Response, RpcError};
use mcp_protocol::transport::{TransportError, TransportErrorKind as Kind};
use std::time::{Duration, SystemTime};
use url::Url;

/// The status is the news. Its explanation gets this much room and time.
const MAX_BODY: usize = 1 << 20;
const BODY_WAIT: Duration = Duration::from_secs(1);

/// An unwanted response, with the start of its body.
pub(crate) struct Refusal {
    status: StatusCode,
    headers: HeaderMap,
    location: Option<Url>,
    body: Bytes,
    is_whole: bool,
    /// The body with our secrets masked.
    text: String,
    had_credential: bool,
}

/// Whether `answer` refuses the session in the words that servers' own HTTP layers use.
fn is_stock_refusal(answer: &Response) -> bool {
    const OPENINGS: [&str; 9] = [
        "session not found",
        "session expired",
        "session terminated",
        "no valid session",
        "no session",
        "no such session",
        "invalid session",
        "invalid or expired session",
        "unknown session",
    ];
    let message = answer.error().map(|error| error.message.to_ascii_lowercase()).unwrap_or_default();
    let message = message.trim_start_matches("bad request: ").trim_start_matches("not found: ");
    message.contains("mcp-session-id") || OPENINGS.iter().any(|opening| message.starts_with(opening))
}

impl Refusal {
    pub(crate) async fn read(endpoint: &Endpoint, mut reply: Box<Reply>) -> Self {
        let mut body = Vec::new();
        let read = async {
            while body.len() < MAX_BODY {
                match reply.body.chunk().await {
                    Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                    end => return end.is_ok(),
                }
            }
            false
        };
        let is_whole = tokio::time::timeout(BODY_WAIT, read).await.unwrap_or(false);
        let credentials = reply.credentials.as_deref();
        // A challenge may quote the token that it refuses.
        for (_, challenge) in reply.headers.iter_mut().filter(|(name, _)| *name == WWW_AUTHENTICATE) {
            if let Ok(masked) = endpoint.mask(challenge.as_bytes(), credentials).into_bytes().try_into() {
                *challenge = masked;
            }
        }
        Self {
            status: reply.status,
            location: reply.location(),
            text: endpoint.mask(&body, credentials),
            body: body.into(),
            is_whole,
            had_credential: endpoint.0.has_static_credential
                || credentials.is_some_and(|sent| sent.keys().any(is_credential)),
            headers: reply.headers,
        }
    }

    /// The server's own answer to request `id`, or else the error that the status stands for.
    pub(crate) fn judge(self, id: Option<&RequestId>, in_session: bool) -> Result<Response, TransportError> {
        let answer = response_in(self.body.clone()).filter(|response| id.is_some_and(|id| response.answers(id)));
        let error = self.error(in_session && self.is_about_session(answer.as_ref()));
        // An error that answers the call may be the tool's own "not found", or be about a session of the tool's.
        if error.kind() == Kind::SessionExpired && answer.as_ref().is_some_and(|it| !is_stock_refusal(it)) {
            return Err(error.maybe_run());
        }
        // So may the part of a body that never came.
        let body_decides = self.status.is_client_error() && matches!(error.kind(), Kind::Status | Kind::SessionExpired);
        if !self.is_whole && body_decides {
            return Err(error.maybe_run());
        }
        answer.filter(|_| error.kind() == Kind::Status && self.status.is_client_error()).ok_or(error)
    }

    /// The error, for a request that no JSON-RPC response could answer.
    pub(crate) fn into_error(self, in_session: bool) -> TransportError {
        self.error(in_session && self.is_about_session(None))
    }

    fn names_session(&self) -> bool {
        self.text.to_ascii_lowercase().contains("session")
    }

    fn is_about_session(&self, answer: Option<&Response>) -> bool {
        let text = String::from_utf8_lossy(&self.body).to_ascii_lowercase();
        let names_session = self.names_session();
        match (self.status.as_u16(), answer.map(|answer| answer.error().map(|error| error.code))) {
            // A tool that ran may speak of sessions of its own, and must not be run again for that.
            (_, Some(None | Some(RpcError::INTERNAL_ERROR))) => false,
            (404, Some(Some(RpcError::METHOD_NOT_FOUND))) => names_session,
            (404, _) => true,
            (400, Some(Some(RpcError::INVALID_PARAMS))) => text.contains("session id") || text.contains("session-id"),
            // A restarted server on the TypeScript SDK says "Server not initialized".
            (400, None) => names_session || text.contains("not initialized"),
            (400, _) => names_session,
            _ => false,
        }
    }

    fn error(&self, session_is_gone: bool) -> TransportError {
        let status = self.status.as_u16();
        let challenges: Vec<_> = self
            .headers
            .get_all(WWW_AUTHENTICATE)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        let (kind, what) = match (status, &self.location) {
            _ if session_is_gone => (Kind::SessionExpired, "the server no longer knows the session".into()),
            (401 | 403, _) if status == 401 || !challenges.is_empty() => (
                Kind::Unauthorized,
                if self.had_credential {
                    "the server refused the credential that was sent"
                } else {
                    "the server requires authorization"
                }
                .into(),
            ),
            (429, _) => (Kind::Throttled, "the server asked for a pause".into()),
            (407, _) => (Kind::Status, "the proxy requires other credentials".into()),
            (300..=399, Some(target)) => {
                let target = excerpt(redacted(target).as_bytes());
                let rule = "only a 307 or 308 within the origin is followed, five times at most";
                (
                    Kind::Status,
                    format!("the server redirects to {target}, but {rule}; configure that URL if you trust it"),
                )
            }
            (200..=299, _) => {
                let kind =
                    self.headers.get(CONTENT_TYPE).map_or("no Content-Type".into(), |kind| excerpt(kind.as_bytes()));
                (Kind::Protocol, format!("the server answered with {kind} instead of an event stream"))
            }
            _ => (Kind::Status, "the request failed".into()),
        };
        let mut error = explain(kind, &what, self.status, &self.text);
        if kind == Kind::Unauthorized && !challenges.is_empty() {
            error = error.with_challenge(challenges.join(", "));
        }
        if let Some(wait) = retry_after(&self.headers) {
            error = error.with_retry_after(wait);
        }
        // 303 is how a server says that it has acted, and that the outcome is elsewhere.
        let was_turned_away = matches!(status, 300..=302 | 304..=407 | 410 | 411 | 413..=415 | 421 | 426 | 429 | 431);
        if was_turned_away { error.not_run() } else { error }
    }
}

impl Endpoint {
    /// A server's `text`, without the secrets that were sent to it.
    pub(crate) fn mask(&self, text: &[u8], credentials: Option<&HeaderMap>) -> String {
        mask(text, self.sent_secrets(credentials))
    }

    /// The values of its configured headers and its URL's query, and its authorizer's tokens.
    pub fn secrets(&self) -> Vec<String> {
        let configured = self.sent_secrets(None).map(|secret| String::from_utf8_lossy(secret).into_owned());
        configured.chain(self.0.authorizer.iter().flat_map(|authorizer| authorizer.secrets())).collect()
    }

    fn sent_secrets<'a>(&'a self, credentials: Option<&'a HeaderMap>) -> impl Iterator<Item = &'a [u8]> {
        let headers = self.0.headers.values().chain(credentials.into_iter().flat_map(HeaderMap::values));
        let query = self.0.target.url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
        let secrets = headers.filter(|value| value.is_sensitive()).map(|value| value.as_bytes());
        secrets.chain(query.map(|(_, value)| value.as_bytes()))
    }
}

/// An error that says `what` happened, with the status and the gist of the body's `text`.
pub(crate) fn explain(kind: Kind, what: &str, status: StatusCode, text: &str) -> TransportError {
    let rpc = response_in(Bytes::copy_from_slice(text.as_bytes())).and_then(|response| response.error());
    let gist = rpc.as_ref().map_or_else(|| excerpt(text.as_bytes()), RpcError::to_string);
    let separator = if gist.is_empty() { "" } else { ": " };
    let line = format!("HTTP {} {}", status.as_u16(), status.canonical_reason().unwrap_or_default());
    let error = TransportError::new(kind, format!("{what} ({}){separator}{gist}", line.trim_end()))
        .with_status(status.as_u16());
    rpc.into_iter().fold(error, TransportError::with_rpc_error)
}

fn response_in(body: Bytes) -> Option<Response> {
    match Message::parse(body)? {
        Message::Response(response) => Some(response),
        _ => None,
    }
}

/// Reads `Retry-After`, as seconds or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default()),
    }
}

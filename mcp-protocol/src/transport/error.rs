//! Why a transport failed, and whether the request may have run.

use crate::jsonrpc::RpcError;
use std::{fmt, sync::Arc, time::Duration};

/// What kind of failure a [`TransportError`] is. It decides what the client does next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransportErrorKind {
    /// The server could not be started or reached.
    Connect,
    /// The connection is over. The client opens another.
    Closed,
    /// The server forgot the session. The client opens another, and lets other requests finish on this one.
    SessionExpired,
    /// This request's stream broke. The connection is still good.
    Interrupted,
    /// The server wants credentials, or other ones.
    Unauthorized,
    /// The server asked for a pause. The client waits, and sends the request again.
    Throttled,
    /// The server answered with an HTTP status that no other kind covers.
    Status,
    /// The server sent something that the transport cannot follow.
    Protocol,
    /// A message was larger than [`Limits`](super::Limits) allow.
    Limit,
    /// Notifications arrived faster than they were read, and some are lost.
    Lagged,
}

/// A transport's failure. Its message gives the cause, and never a header's value.
#[derive(Debug, Clone)]
pub struct TransportError {
    details: Arc<Details>,
    may_have_run: bool,
}

#[derive(Debug, Clone)]
struct Details {
    kind: TransportErrorKind,
    message: String,
    status: Option<u16>,
    rpc: Option<RpcError>,
    challenge: Option<String>,
    retry_after: Option<Duration>,
}

impl TransportError {
    /// An error whose request may have run, until [`not_run`](Self::not_run) says otherwise.
    pub fn new(kind: TransportErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        let details = Details { kind, message, status: None, rpc: None, challenge: None, retry_after: None };
        Self { details: Arc::new(details), may_have_run: true }
    }

    /// The server could not be started or reached, so nothing ran.
    pub fn connect(cause: impl fmt::Display) -> Self {
        Self::new(TransportErrorKind::Connect, cause).not_run()
    }

    /// The connection is over.
    pub fn closed(cause: impl fmt::Display) -> Self {
        Self::new(TransportErrorKind::Closed, cause)
    }

    /// A message passed `limit`, the value of [`max_message_bytes`](super::Limits::max_message_bytes).
    pub fn too_large(limit: usize) -> Self {
        let message = format!("a message is larger than {limit} bytes; raise max_message_bytes if that is expected");
        Self::new(TransportErrorKind::Limit, message)
    }

    /// Says that the server certainly did not act on the request.
    #[must_use]
    pub fn not_run(self) -> Self {
        Self { may_have_run: false, ..self }
    }

    /// Withdraws [`not_run`](Self::not_run), for an error that is passed on to another request.
    #[must_use]
    pub fn maybe_run(self) -> Self {
        Self { may_have_run: true, ..self }
    }

    /// Attaches the HTTP status.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        self.edit(|details| details.status = Some(status))
    }

    /// Attaches the JSON-RPC error that came with an HTTP failure.
    #[must_use]
    pub fn with_rpc_error(self, error: RpcError) -> Self {
        self.edit(|details| details.rpc = Some(error))
    }

    /// Attaches the value of `WWW-Authenticate`.
    #[must_use]
    pub fn with_challenge(self, challenge: impl Into<String>) -> Self {
        self.edit(|details| details.challenge = Some(challenge.into()))
    }

    /// Attaches how long the server asked the client to wait.
    #[must_use]
    pub fn with_retry_after(self, wait: Duration) -> Self {
        self.edit(|details| details.retry_after = Some(wait))
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.details));
        self
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> TransportErrorKind {
        self.details.kind
    }

    /// `false` only if the server certainly did not act on the request, which is then safe to send again.
    pub fn may_have_run(&self) -> bool {
        self.may_have_run
    }

    /// The HTTP status.
    pub fn status(&self) -> Option<u16> {
        self.details.status
    }

    /// The JSON-RPC error that came with an HTTP failure.
    pub fn rpc_error(&self) -> Option<&RpcError> {
        self.details.rpc.as_ref()
    }

    /// The value of `WWW-Authenticate`.
    pub fn challenge(&self) -> Option<&str> {
        self.details.challenge.as_deref()
    }

    /// How long the server asked the client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.details.retry_after
    }
}

impl fmt::Display for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.details.message)
    }
}

impl std::error::Error for TransportError {}

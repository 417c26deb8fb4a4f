//! The one error type.

use crate::secrets::Secrets;
use mcp_protocol::jsonrpc::{ResponseError, RpcError};
use mcp_protocol::model::InputRequired;
use mcp_protocol::printable;
use mcp_protocol::transport::{TransportError, TransportErrorKind};
use std::{fmt, sync::Arc, time::Duration};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A config file or a server's settings are wrong.
    Config,
    /// No server, tool, prompt or resource has that name, or more than one does.
    NotFound,
    /// The arguments do not fit the tool.
    InvalidArguments,
    /// The application's own hook refused the call.
    Refused,
    /// A quota is used up, or the server asked for a longer pause than the deadline allows.
    RateLimited,
    /// The server could not be started or reached, or went away.
    Unreachable,
    /// The server wants a sign-in, or refused the credentials.
    Unauthorized,
    /// The server answered with an error.
    Server,
    /// The server broke the protocol.
    Protocol,
    /// The server, or this client, lacks a capability that the request needs.
    Unsupported,
    /// Something passed one of the limits in [`Settings`](crate::Settings).
    Limit,
    /// Time ran out.
    Timeout,
    /// The client or hub was closed.
    Closed,
}

impl ErrorKind {
    /// The kind in `snake_case`, as `weft batch` prints it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::NotFound => "not_found",
            Self::InvalidArguments => "invalid_arguments",
            Self::Refused => "refused",
            Self::RateLimited => "rate_limited",
            Self::Unreachable => "unreachable",
            Self::Unauthorized => "unauthorized",
            Self::Server => "server",
            Self::Protocol => "protocol",
            Self::Unsupported => "unsupported",
            Self::Limit => "limit",
            Self::Timeout => "timeout",
            Self::Closed => "closed",
        }
    }
}

/// A failure. It shows as the server, what was being done, the cause and what to try, with secrets masked and no
/// terminal control characters.
///
/// A tool that ran and reported a failure is no `Error`: see [`ToolOutput::is_error`](crate::ToolOutput::is_error).
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    server: Option<Arc<str>>,
    action: Option<String>,
    cause: String,
    hint: Option<String>,
    may_have_run: bool,
    rpc: Option<RpcError>,
    input_required: Option<InputRequired>,
    status: Option<u16>,
    retry_after: Option<Duration>,
}

impl Error {
    /// An error from before anything was sent.
    pub fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self(Arc::new(Details {
            kind,
            server: None,
            action: None,
            cause: cause.to_string(),
            hint: None,
            may_have_run: false,
            rpc: None,
            input_required: None,
            status: None,
            retry_after: None,
        }))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// `false` only if the server certainly did not run the call. If it is `true`, look before you call again.
    pub fn may_have_run(&self) -> bool {
        self.0.may_have_run
    }

    /// The name of the server concerned.
    pub fn server(&self) -> Option<&str> {
        self.0.server.as_deref()
    }

    /// The server's own error.
    pub fn rpc_error(&self) -> Option<&RpcError> {
        self.0.rpc.as_ref()
    }

    /// What the server wants to know, if the operation was to [relay](crate::Operation::relay_input) that.
    pub fn input_required(&self) -> Option<&InputRequired> {
        self.0.input_required.as_ref()
    }

    /// The HTTP status.
    pub fn http_status(&self) -> Option<u16> {
        self.0.status
    }

    /// How long until a [`RateLimited`](ErrorKind::RateLimited) call can be made.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Says what to try.
    #[must_use]
    pub fn with_hint(self, hint: impl fmt::Display) -> Self {
        self.edit(|details| details.hint = Some(hint.to_string()))
    }

    /// Names the server concerned.
    #[must_use]
    pub fn with_server(self, server: impl Into<Arc<str>>) -> Self {
        self.edit(|details| details.server = Some(server.into()))
    }

    /// Says what was being done, unless the error came from a step within that, which has said so already.
    pub(crate) fn during(self, action: impl fmt::Display) -> Self {
        self.edit(|details| _ = details.action.get_or_insert_with(|| action.to_string()))
    }

    pub(crate) fn relaying(interim: InputRequired) -> Self {
        Self::new(ErrorKind::Server, "the server wants input").edit(|details| details.input_required = Some(interim))
    }

    /// Adds a further fact to the cause.
    pub(crate) fn and(self, fact: impl fmt::Display) -> Self {
        self.edit(|details| details.cause = format!("{}; {fact}", details.cause))
    }

    pub(crate) fn with_may_have_run(self, may_have_run: bool) -> Self {
        self.edit(|details| details.may_have_run = may_have_run)
    }

    pub(crate) fn with_retry_after(self, wait: Duration) -> Self {
        self.edit(|details| details.retry_after = Some(wait))
    }

    pub(crate) fn masked(self, secrets: &Secrets) -> Self {
        self.edit(|details| {
            let rpc_message = details.rpc.as_mut().map(|rpc| {
                rpc.data = rpc.data.take().map(|data| secrets.mask_json(data));
                &mut rpc.message
            });
            let texts = [Some(&mut details.cause), details.action.as_mut(), details.hint.as_mut(), rpc_message];
            for text in texts.into_iter().flatten() {
                *text = secrets.mask(text).into_owned();
            }
        })
    }

    pub(crate) fn cause(&self) -> &str {
        &self.0.cause
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

impl From<TransportError> for Error {
    fn from(error: TransportError) -> Self {
        let kind = match error.kind() {
            TransportErrorKind::Unauthorized => ErrorKind::Unauthorized,
            TransportErrorKind::Throttled => ErrorKind::RateLimited,
            TransportErrorKind::Protocol => ErrorKind::Protocol,
            TransportErrorKind::Limit | TransportErrorKind::Lagged => ErrorKind::Limit,
            _ => ErrorKind::Unreachable,
        };
        Self::new(kind, &error).edit(|details| {
            details.may_have_run = error.may_have_run();
            details.rpc = error.rpc_error().cloned();
            details.status = error.status();
            details.retry_after = error.retry_after();
        })
    }
}

impl From<RpcError> for Error {
    fn from(error: RpcError) -> Self {
        let kind = if error.code == RpcError::MISSING_CAPABILITY { ErrorKind::Unsupported } else { ErrorKind::Server };
        // A tool can raise any other code halfway through, "parse error" and "invalid params" included.
        let refused = [RpcError::HEADER_MISMATCH, RpcError::UNSUPPORTED_VERSION];
        Self::new(kind, &error).edit(|details| {
            details.may_have_run = !refused.contains(&error.code);
            details.rpc = Some(error);
        })
    }
}

impl From<ResponseError> for Error {
    fn from(error: ResponseError) -> Self {
        match error {
            ResponseError::Rpc(error) => error.into(),
            malformed => Self::new(ErrorKind::Protocol, malformed).with_may_have_run(true),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { server, action, cause, hint, .. } = &*self.0;
        if let Some(server) = server {
            write!(f, "server {server:?}: ")?;
        }
        if let Some(action) = action {
            write!(f, "{}: ", printable(action))?;
        }
        f.write_str(&printable(cause))?;
        hint.iter().try_for_each(|hint| write!(f, "; {}", printable(hint)))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self}){}", self.kind(), if self.may_have_run() { ", may have run" } else { "" })
    }
}

impl std::error::Error for Error {}

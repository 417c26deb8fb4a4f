//! The two ways in which getting a token fails. The client treats them differently.

use mcp_protocol::transport::{TransportError, TransportErrorKind};
use std::fmt::Display;

pub(super) type Result<T> = std::result::Result<T, TransportError>;

/// Trying again will not help until somebody does something.
pub(super) fn denied(why: impl Display) -> TransportError {
    TransportError::new(TransportErrorKind::Unauthorized, why).not_run()
}

/// It may work later, and nobody needs to sign in.
pub(super) fn unavailable(why: impl Display) -> TransportError {
    TransportError::connect(why)
}

/// A server's text, fit for an error.
pub(super) fn quote(text: &str) -> String {
    mcp_protocol::excerpt(text.as_bytes())
}

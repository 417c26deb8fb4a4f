//! The error member of a response.

use crate::{Json, excerpt};
use std::fmt;

open_struct! {
    /// A JSON-RPC error.
    RpcError {
        /// What kind of error it is. The known codes are constants of this type.
        code: i64 = "code",
        /// A sentence about it.
        message: String = "message",
    } optional {
        /// Details, whose shape depends on the code.
        data: Json = "data",
    }
}

impl RpcError {
    /// The message was not JSON.
    pub const PARSE_ERROR: i64 = -32700;
    /// The message was not a valid request.
    pub const INVALID_REQUEST: i64 = -32600;
    /// The method is unknown.
    pub const METHOD_NOT_FOUND: i64 = -32601;
    /// The parameters are wrong, or name something unknown.
    pub const INVALID_PARAMS: i64 = -32602;
    /// The receiver failed.
    pub const INTERNAL_ERROR: i64 = -32603;
    /// A legacy server has no such resource.
    pub const RESOURCE_NOT_FOUND: i64 = -32002;
    /// The `Mcp-*` headers do not match the body.
    pub const HEADER_MISMATCH: i64 = -32020;
    /// The request needs a capability that the client did not declare.
    pub const MISSING_CAPABILITY: i64 = -32021;
    /// The server does not speak the request's revision. `data.supported` lists those it does.
    pub const UNSUPPORTED_VERSION: i64 = -32022;
    /// A 2025-11-25 server needs the user to visit the URLs in `data.elicitations` first.
    pub const URL_ELICITATION_REQUIRED: i64 = -32042;

    /// An error with no data.
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), ..Self::default() }
    }

    /// The error with `data` attached.
    #[must_use]
    pub fn with_data(self, data: impl Into<Json>) -> Self {
        Self { data: Some(data.into()), ..self }
    }

    /// The error for a method that the receiver does not serve.
    pub fn method_not_found(method: &str) -> Self {
        Self::new(Self::METHOD_NOT_FOUND, format!("Method not found: {method}"))
    }

    /// Whether only a modern server would send this code.
    pub fn is_modern(&self) -> bool {
        (Self::UNSUPPORTED_VERSION..=Self::HEADER_MISMATCH).contains(&self.code)
    }
}

impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (JSON-RPC error {})", excerpt(self.message.as_bytes()), self.code)
    }
}

impl std::error::Error for RpcError {}

//! Failures, and the exit codes that scripts depend on.

use crate::terminal;
use mcp_client::{Error, ErrorKind, protocol::jsonrpc::RpcError};
use std::{fmt, io, process::ExitCode};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// How the command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done,
    ToolError,
    Usage,
    Unreachable,
    Unauthorized,
    Timeout,
    Signal(u8),
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Server | ErrorKind::Refused | ErrorKind::RateLimited => Self::ToolError,
            ErrorKind::Config | ErrorKind::NotFound | ErrorKind::InvalidArguments | ErrorKind::Unsupported => {
                Self::Usage
            }
            ErrorKind::Unauthorized => Self::Unauthorized,
            ErrorKind::Timeout => Self::Timeout,
            _ => Self::Unreachable,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::ToolError => 1,
            Exit::Usage => 2,
            Exit::Unreachable => 3,
            Exit::Unauthorized => 4,
            Exit::Timeout => 5,
            Exit::Signal(number) => 128 + number,
        })
    }
}

/// Why a command stopped early.
#[derive(Debug)]
pub(crate) struct Failure {
    exit: Exit,
    message: Option<String>,
}

impl Failure {
    pub(crate) fn new(exit: Exit, message: impl fmt::Display) -> Self {
        Self { exit, message: Some(message.to_string()) }
    }

    pub(crate) fn usage(message: impl fmt::Display) -> Self {
        Self::new(Exit::Usage, message)
    }

    /// A failure that needs no words, or whose words have been printed.
    pub(crate) fn quiet(exit: Exit) -> Self {
        Self { exit, message: None }
    }

    /// Prints the message as a warning, for a command that goes on.
    pub(crate) fn warn(self) {
        self.message.iter().for_each(terminal::warn);
    }

    /// Prints the message on standard error.
    pub(crate) fn report(self) -> Exit {
        self.message.iter().for_each(terminal::error);
        self.exit
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let caution = error.may_have_run() && error.kind() != ErrorKind::Server;
        let caution = if caution { "\nThe call may have run: check before you repeat it." } else { "" };
        let is_bad_argument = error.kind() == ErrorKind::Server
            && error
                .rpc_error()
                .is_some_and(|rpc| [RpcError::INVALID_PARAMS, RpcError::RESOURCE_NOT_FOUND].contains(&rpc.code));
        Self::new(if is_bad_argument { Exit::Usage } else { error.kind().into() }, format_args!("{error}{caution}"))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::usage(error)
    }
}

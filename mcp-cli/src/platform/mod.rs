//! What differs between operating systems.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub(crate) use system::{Signals, TerminalMode, create_private, has_typed_line};

/// The number of `SIGINT`, which Ctrl-C sends.
pub(crate) const INTERRUPT: u8 = 2;

//! How much memory a server may make a transport use.

/// The limits that every transport keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of one message, after any decompression. 64 MiB by default.
    pub max_message_bytes: usize,
    /// The size of the messages that wait in one queue for their reader. 16 MiB by default.
    pub max_queued_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_message_bytes: 64 << 20, max_queued_bytes: 16 << 20 }
    }
}

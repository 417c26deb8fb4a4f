//! How one server is talked to: timeouts, limits and policies.

use mcp_protocol::ProtocolVersion;
use mcp_protocol::transport::Limits;
use std::time::Duration;

/// The timeouts, limits and policies for one server.
///
/// ```
/// let mut settings = mcp_client::Settings::default();
/// settings.call_timeout = Some(std::time::Duration::from_secs(30));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Which revision to speak.
    pub revision: Revision,
    /// The time to start and shake hands. By default 120 s on stdio, since a cold `npx` takes a minute, else 30 s.
    pub connect_timeout: Option<Duration>,
    /// A hard deadline for each request, in place of `idle_timeout` and `total_timeout`.
    pub call_timeout: Option<Duration>,
    /// How long a request may go without progress: 60 s. The clock stops while a person answers.
    pub idle_timeout: Duration,
    /// How long a request may take in all: 10 minutes. The clock stops while a person answers.
    pub total_timeout: Duration,
    /// Which calls are sent again after their connection broke, though they may have run. None by default.
    pub repeat: Repeat,
    /// Whether a modern server that announces changes to its lists is asked for them. `true` by default.
    pub follow_changes: bool,
    /// The limits of the transport, for one that is made from a `Server`.
    pub limits: Limits,
    /// The items in one list: 100,000.
    pub max_list_items: usize,
    /// The pages of one list: 5,000.
    pub max_list_pages: usize,
    /// The size of all pages of one list: 256 MiB.
    pub max_list_bytes: usize,
    /// The requests under way at once: 4,096.
    pub max_calls_in_flight: usize,
    /// How often one request may be answered with `input_required`: 16.
    pub max_input_rounds: usize,
    /// The size of the cached lists and resources: 16 MiB. Zero turns the cache off.
    pub max_cache_bytes: usize,
}

impl Settings {
    pub(crate) fn time_to_connect(&self, is_process: bool) -> Duration {
        self.connect_timeout.unwrap_or(Duration::from_secs(if is_process { 120 } else { 30 }))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            revision: Revision::Auto,
            connect_timeout: None,
            call_timeout: None,
            idle_timeout: Duration::from_secs(60),
            total_timeout: Duration::from_secs(600),
            repeat: Repeat::Never,
            follow_changes: true,
            limits: Limits::default(),
            max_list_items: 100_000,
            max_list_pages: 5_000,
            max_list_bytes: 256 << 20,
            max_calls_in_flight: 4_096,
            max_input_rounds: 16,
            max_cache_bytes: 16 << 20,
        }
    }
}

/// Which revision of the protocol to speak.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Revision {
    /// The newest that the server speaks.
    #[default]
    Auto,
    /// The newest legacy one: open with `initialize`, and send no probe.
    Legacy,
    /// This one and no other.
    Pinned(ProtocolVersion),
}

/// Which tool calls are sent again when their connection broke after they were sent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeat {
    /// None: the error's [`may_have_run`](crate::Error::may_have_run) is `true`, and the caller decides.
    #[default]
    Never,
    /// Those to tools that the server marks as read-only or idempotent.
    Idempotent,
    /// All.
    Always,
}

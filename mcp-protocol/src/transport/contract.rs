//! The two traits that a transport implements.

use super::{Call, Exchange, Incoming, TransportError, async_trait};
use crate::{ProtocolVersion, jsonrpc::Message};

/// Opens connections to one server, and owns what outlives them: a pool, cookies, tokens.
#[async_trait]
pub trait Connect: Send + Sync + 'static {
    /// Starts a process or a session. The client calls it again whenever the last one has ended.
    ///
    /// Dropping the future, or the transport, must leave nothing running.
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError>;

    /// What to call this kind of transport in a status, such as `"stdio"`.
    fn name(&self) -> &'static str {
        "custom"
    }

    /// Whether it has got credentials that it has not yet tried, as after a sign-in elsewhere. If the server refused the
    /// last ones, the client then connects again without a pause.
    async fn has_new_credentials(&self) -> bool {
        false
    }

    /// Whether a request is waiting for a person, as during a sign-in. The client's default timeouts wait too.
    fn awaits_person(&self) -> bool {
        false
    }

    /// The credentials that it holds now, which a server may repeat. A recorder keeps them out of what it writes.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }
}

#[async_trait]
impl<C: Connect + ?Sized> Connect for std::sync::Arc<C> {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        (**self).connect().await
    }

    fn name(&self) -> &'static str {
        (**self).name()
    }

    async fn has_new_credentials(&self) -> bool {
        (**self).has_new_credentials().await
    }

    fn awaits_person(&self) -> bool {
        (**self).awaits_person()
    }

    fn secrets(&self) -> Vec<String> {
        (**self).secrets()
    }
}

/// One process, or one HTTP session.
///
/// # The contract
///
/// `mcp-conformance` checks each rule.
///
/// 1. Progress and subscription notifications reach their [`Exchange`] in wire order, before the response.
/// 2. Logs and legacy server requests may arrive on the [`Exchange`] or on [`Incoming`].
/// 3. The reader never waits for a consumer. Queues are bounded in bytes and a response always has room. Old progress
///    and logs are dropped first; a queue that still overflows ends as [`Lagged`](super::TransportErrorKind::Lagged).
/// 4. Frames are written whole, even when the caller is dropped. Dropping an [`Exchange`] never blocks.
/// 5. Messages are classed by `method` before `id`, since the server's request ids may equal ours.
/// 6. Batches are read, and never written.
/// 7. A request is sent at most once, and an error's [`may_have_run`](TransportError::may_have_run) is `false` only if
///    the server certainly did not act on it. Whether to send it again is the client's decision.
///
/// | | Dropping an `Exchange` | Its stream breaks |
/// |---|---|---|
/// | A pipe, legacy SSE | sends `notifications/cancelled` | every pending request fails at once |
/// | HTTP, legacy | posts `notifications/cancelled` | it is resumed if it had an event id, else fails at once |
/// | HTTP, modern | closes the stream | it fails at once |
#[async_trait]
pub trait Transport: Send + Sync + 'static {
    /// Sends a request, at the latest when the exchange is first polled. It is not `async`, so that there is one value
    /// whose drop means "cancel".
    fn request(&self, call: Call) -> Exchange;

    /// Sends a notification, or a response to the server's request. Returns once it is written.
    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError>;

    /// The handshake is over, and has agreed on this revision. Legacy HTTP opens its GET stream now.
    async fn session_started(&self, _version: ProtocolVersion) {}

    /// Ends the connection and fails pending requests. It takes a bounded time, and may be called again.
    async fn close(&self) -> Result<(), TransportError>;

    /// What the server wrote besides messages.
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics::default()
    }

    /// Whether [`Call::parameters`] are sent as headers. If so, tools that ask for invalid ones are set aside.
    fn mirrors_headers(&self) -> bool {
        false
    }

    /// A number that changes whenever the credentials do, or `None` if that cannot be known. Cached results are
    /// served only under the number that they were fetched with.
    fn credentials_epoch(&self) -> Option<u64> {
        Some(0)
    }
}

/// What a server wrote besides messages. It is bounded, and may hold secrets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The last lines of its standard error.
    pub stderr: Vec<String>,
    /// The few of those lines that could explain a failure, leaving out complaints about the era probe.
    pub last_words: Option<String>,
    /// The last thing that stood where a message should.
    pub noise: Option<String>,
}

//! The sending half of the legacy SSE transport.

use super::pending::{self, Job, Posted};
use super::state::{Session, Style};
use crate::endpoint::{Endpoint, redacted};
use mcp_protocol::transport::{
    Call, Diagnostics, Exchange, Incoming, Transport, TransportError, TransportErrorKind, async_trait,
};
use mcp_protocol::{ProtocolVersion, excerpt, jsonrpc::Message};
use std::{fmt, sync::Arc};
use url::Url;

/// A [`Transport`] that posts each message on its own, and whose answers arrive some other way.
///
/// Whoever reads those answers holds a clone, and calls [`deliver`](Self::deliver) and at last [`end`](Self::end).
#[derive(Clone)]
pub struct SideChannel(Arc<Session>);

impl SideChannel {
    /// Posts to `url`, which must be on the origin of `endpoint`. Needs a Tokio runtime.
    pub fn new(endpoint: Endpoint, url: Url) -> Result<(Self, Incoming), TransportError> {
        let shown = excerpt(redacted(&url).as_bytes());
        let Some(target) = endpoint.target(url) else {
            let origin = endpoint.0.target.url.origin().ascii_serialization();
            let why = format!("the server asks for messages at {shown}, which is refused: its origin is not {origin}");
            return Err(TransportError::new(TransportErrorKind::Protocol, why).not_run());
        };
        let (session, incoming) = Session::new(endpoint, target, Style::SideChannel);
        Ok((Self(session), incoming))
    }

    /// Routes the messages in one frame from the server.
    pub fn deliver(&self, frame: bytes::Bytes) {
        self.0.router.deliver(frame);
    }

    /// Fails every pending and later request, and ends [`Incoming`]. The first reason stands.
    pub fn end(&self, reason: TransportError) {
        self.0.end(reason);
    }
}

async fn post(job: Arc<Job>) -> Posted {
    Ok(job.session.post(&job.call, &job.delivered).await?.map(|accepted| accepted.body.discard()).err())
}

#[async_trait]
impl Transport for SideChannel {
    fn request(&self, call: Call) -> Exchange {
        pending::exchange(&self.0, call, post)
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        self.0.send(&message, version).await
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.0.close().await;
        Ok(())
    }

    fn diagnostics(&self) -> Diagnostics {
        self.0.diagnostics()
    }

    fn credentials_epoch(&self) -> Option<u64> {
        self.0.endpoint.credentials_epoch()
    }
}

impl fmt::Debug for SideChannel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SideChannel").field(&self.0.endpoint).finish()
    }
}

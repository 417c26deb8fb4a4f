//! The Streamable HTTP transport.

use super::listen::{LastLoss, listen};
use super::state::{Session, Style};
use super::{answer, pending};
use crate::endpoint::Endpoint;
use mcp_protocol::transport::{Call, Connect, Diagnostics, Exchange, Incoming, Transport, TransportError, async_trait};
use mcp_protocol::{Lock, ProtocolVersion, jsonrpc::Message};
use std::sync::Arc;
use tokio_util::task::AbortOnDropHandle;

/// Connects to a server over Streamable HTTP, in either era.
///
/// Connecting sends nothing, so an unreachable server shows in the first request. Dropping a transport deletes its
/// legacy session in the background.
#[derive(Debug, Clone)]
pub struct StreamableHttp {
    endpoint: Endpoint,
    last_loss: LastLoss,
}

impl StreamableHttp {
    /// A connector for the server at `endpoint`.
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, last_loss: LastLoss::default() }
    }
}

#[async_trait]
impl Connect for StreamableHttp {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (session, incoming) =
            Session::new(self.endpoint.clone(), self.endpoint.0.target.clone(), Style::Streamable);
        Ok((Box::new(Streamable { session, listener: Lock::default(), last_loss: self.last_loss.clone() }), incoming))
    }

    fn name(&self) -> &'static str {
        "http"
    }

    async fn has_new_credentials(&self) -> bool {
        self.endpoint.has_new_credentials().await
    }

    fn awaits_person(&self) -> bool {
        self.endpoint.awaits_person()
    }

    fn secrets(&self) -> Vec<String> {
        self.endpoint.secrets()
    }
}

struct Streamable {
    session: Arc<Session>,
    listener: Lock<Option<AbortOnDropHandle<()>>>,
    last_loss: LastLoss,
}

#[async_trait]
impl Transport for Streamable {
    fn request(&self, call: Call) -> Exchange {
        pending::exchange(&self.session, call, answer::post)
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        self.session.send(&message, version).await
    }

    async fn session_started(&self, version: ProtocolVersion) {
        let mut listener = self.listener.lock();
        if self.session.agree_on(version) && !version.is_modern() && !self.session.has_ended() {
            let task = tokio::spawn(listen(self.session.clone(), version, self.last_loss.clone()));
            *listener = Some(AbortOnDropHandle::new(task));
        }
    }

    async fn close(&self) -> Result<(), TransportError> {
        let closing = self.session.close();
        self.listener.lock().take();
        closing.await;
        Ok(())
    }

    fn diagnostics(&self) -> Diagnostics {
        self.session.diagnostics()
    }

    fn mirrors_headers(&self) -> bool {
        true
    }

    fn credentials_epoch(&self) -> Option<u64> {
        self.session.endpoint.credentials_epoch()
    }
}

impl Drop for Streamable {
    fn drop(&mut self) {
        self.session.abandon();
    }
}

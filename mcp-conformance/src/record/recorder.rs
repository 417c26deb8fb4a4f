//! A transport that writes down what passes through it.

use super::Transcript;
use futures::StreamExt;
use mcp_protocol::jsonrpc::{Message, RequestId, Response, RpcError};
use mcp_protocol::transport::{
    Call, Connect, Diagnostics, Exchange, Incoming, Limits, Transport, TransportError, TransportErrorKind, async_trait,
};
use mcp_protocol::{ProtocolVersion, method};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::task::JoinSet;

/// Records the sessions of any [`Connect`]. Headers are never recorded, and nor are its [secrets](Connect::secrets).
///
/// ```
/// use mcp_conformance::{Recorder, Transcript, sample::Sample};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("session.jsonl");
/// let connect = Recorder::new(Sample::default().memory(), Transcript::create(path, "Adding two numbers")?);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Recorder<C> {
    inner: Arc<C>,
    transcript: Transcript,
    has_connected: AtomicBool,
}

impl<C: Connect> Recorder<C> {
    /// Writes what passes through `inner` to `transcript`.
    pub fn new(inner: C, transcript: Transcript) -> Self {
        Self { inner: inner.into(), transcript, has_connected: AtomicBool::new(false) }
    }
}

#[async_trait]
impl<C: Connect> Connect for Recorder<C> {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (inner, mut unrelated) = self.inner.connect().await?;
        if self.has_connected.swap(true, Ordering::SeqCst) {
            self.transcript.reconnected();
        }
        let (connect, transcript) = (self.inner.clone(), self.transcript.clone());
        let link = Arc::new(Link { connect, transcript, is_over: AtomicBool::new(false) });
        let ((sender, incoming), mut forwarding) = (Incoming::channel(Limits::default()), JoinSet::new());
        let observer = link.clone();
        forwarding.spawn(async move {
            while let Some(item) = unrelated.next().await {
                match item {
                    Ok(message) if message.method() == Some(method::MISSED) => sender.send(message),
                    Ok(message) => {
                        observer.informed().server(message.frame());
                        sender.send(message);
                    }
                    Err(reason) => {
                        observer.lost();
                        sender.close(reason);
                    }
                }
            }
        });
        Ok((Box::new(Recorded { inner, link, _forwarding: forwarding }), incoming))
    }

    fn name(&self) -> &'static str {
        self.inner.name()
    }

    async fn has_new_credentials(&self) -> bool {
        self.inner.has_new_credentials().await
    }

    fn awaits_person(&self) -> bool {
        self.inner.awaits_person()
    }

    fn secrets(&self) -> Vec<String> {
        self.inner.secrets()
    }
}

/// One connection's part in the transcript.
struct Link {
    connect: Arc<dyn Connect>,
    transcript: Transcript,
    is_over: AtomicBool,
}

impl Link {
    /// The transcript, once it knows the latest secrets. A token may be renewed at any time.
    fn informed(&self) -> &Transcript {
        self.connect.secrets().iter().for_each(|secret| self.transcript.secret(secret));
        &self.transcript
    }

    fn lost(&self) {
        if !self.is_over.swap(true, Ordering::SeqCst) {
            self.transcript.disconnected();
        }
    }
}

struct Recorded {
    inner: Box<dyn Transport>,
    link: Arc<Link>,
    _forwarding: JoinSet<()>,
}

/// Lives as long as a request's exchange.
struct Watch {
    link: Arc<Link>,
    id: RequestId,
}

impl Watch {
    fn see(&self, item: &Result<Message, TransportError>) {
        match item {
            Ok(message) => self.link.informed().server(message.frame()),
            Err(error) if matches!(error.kind(), TransportErrorKind::Closed | TransportErrorKind::SessionExpired) => {
                self.link.lost();
            }
            Err(error) => self.link.informed().server(as_response(&self.id, error).frame()),
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if !self.link.is_over.load(Ordering::SeqCst) {
            self.link.transcript.dropped(&serde_json::json!(self.id));
        }
    }
}

/// A failure of one request, such as an HTTP status, in a form that every transport can carry.
fn as_response(id: &RequestId, error: &TransportError) -> Response {
    // The transport's own message may quote a URL.
    let why = error.status().map_or("the transport failed".into(), |status| format!("HTTP {status}"));
    Response::failure(Some(id.clone()), error.rpc_error().unwrap_or(&RpcError::new(RpcError::INTERNAL_ERROR, why)))
}

#[async_trait]
impl Transport for Recorded {
    fn request(&self, call: Call) -> Exchange {
        self.link.informed().client(call.request.frame());
        let watch = Watch { link: self.link.clone(), id: call.request.id().clone() };
        Exchange::new(self.inner.request(call).inspect(move |item| watch.see(item)))
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        self.link.informed().client(message.frame());
        self.inner.send(message, version).await
    }

    async fn session_started(&self, version: ProtocolVersion) {
        self.inner.session_started(version).await;
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.link.is_over.store(true, Ordering::SeqCst);
        self.inner.close().await?;
        self.link.transcript.check().map_err(TransportError::closed)
    }

    fn diagnostics(&self) -> Diagnostics {
        self.inner.diagnostics()
    }

    fn mirrors_headers(&self) -> bool {
        self.inner.mirrors_headers()
    }

    fn credentials_epoch(&self) -> Option<u64> {
        self.inner.credentials_epoch()
    }
}

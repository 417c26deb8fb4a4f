#![doc = include_str!("../README.md")]

use mcp_protocol::transport::{
    Call, Connect, Diagnostics, Exchange, Incoming, Transport, TransportError, TransportErrorKind, async_trait,
};
use mcp_protocol::{ProtocolVersion, jsonrpc::Message};
use mcp_transport_http::{SideChannel, events::EventReader, url::Url};
use std::time::Duration;
use tokio::{task::AbortHandle, time::timeout};

pub use mcp_transport_http::Endpoint;

/// A server names its endpoint as soon as the stream is open. One that does not is some other kind of stream.
const ENDPOINT_WAIT: Duration = Duration::from_secs(10);

/// Connects to a server over the HTTP+SSE transport of revision 2024-11-05.
#[derive(Debug, Clone)]
pub struct Sse {
    endpoint: Endpoint,
}

impl Sse {
    /// A connector for the server whose event stream is at `endpoint`.
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }
}

#[async_trait]
impl Connect for Sse {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let mut events = EventReader::open(&self.endpoint).await.map_err(TransportError::not_run)?;
        let url = timeout(ENDPOINT_WAIT, message_url(&mut events)).await;
        let url = url.unwrap_or_else(|_| Err(not_legacy("named no endpoint within 10 s; a proxy may be buffering it")));
        let (channel, incoming) = SideChannel::new(self.endpoint.clone(), url.map_err(TransportError::not_run)?)?;
        let reader = tokio::spawn(relay(events, channel.clone())).abort_handle();
        Ok((Box::new(Session { channel, reader }), incoming))
    }

    fn name(&self) -> &'static str {
        "sse"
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

/// Waits for the `endpoint` event.
async fn message_url(events: &mut EventReader) -> Result<Url, TransportError> {
    while let Some(event) = events.next().await? {
        if event.name == "endpoint" {
            let url = events.url().join(&String::from_utf8_lossy(&event.data));
            return url.map_err(|error| not_legacy(&format!("named an endpoint that is no URL ({error})")));
        }
    }
    Err(not_legacy("ended before it named an endpoint"))
}

fn not_legacy(what: &str) -> TransportError {
    TransportError::new(TransportErrorKind::Protocol, format!("this is no legacy SSE server: its event stream {what}"))
}

/// Passes the stream's messages on, and ends the session with it.
async fn relay(mut events: EventReader, channel: SideChannel) {
    let reason = loop {
        match events.next().await {
            Ok(Some(event)) if event.is_message() => channel.deliver(event.data),
            Ok(Some(_)) => {}
            Ok(None) => break TransportError::closed("the server ended the event stream"),
            Err(error) if error.kind() == TransportErrorKind::Interrupted => break TransportError::closed(error),
            Err(error) => break error,
        }
        // One read can hold thousands of events. Let their consumers run before the queues fill.
        tokio::task::coop::consume_budget().await;
    };
    channel.end(reason);
}

struct Session {
    channel: SideChannel,
    reader: AbortHandle,
}

#[async_trait]
impl Transport for Session {
    fn request(&self, call: Call) -> Exchange {
        self.channel.request(call)
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        self.channel.send(message, version).await
    }

    async fn close(&self) -> Result<(), TransportError> {
        // The stream stays open until the last cancellations are out, since its end is the session's.
        let closed = self.channel.close().await;
        self.reader.abort();
        closed
    }

    fn diagnostics(&self) -> Diagnostics {
        self.channel.diagnostics()
    }

    fn credentials_epoch(&self) -> Option<u64> {
        self.channel.credentials_epoch()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.channel.end(TransportError::closed("the connection was closed"));
        self.reader.abort();
    }
}

//! The Streamable HTTP transport, against scripted servers on loopback.

mod bodies;
mod connections;
mod credentials;
mod events;
mod mock;
mod network;
#[cfg(feature = "oauth")]
mod oauth;
mod requests;
mod sessions;
mod statuses;

use mcp_protocol::transport::{Connect, Incoming, Transport};
use mcp_transport_http::{EndpointBuilder, StreamableHttp};

async fn connect(endpoint: EndpointBuilder) -> (Box<dyn Transport>, Incoming) {
    StreamableHttp::new(endpoint.build().unwrap()).connect().await.unwrap()
}

/// A server, and a transport to it with default settings.
async fn pair() -> (mock::Server, Box<dyn Transport>) {
    let server = mock::Server::start().await;
    let (transport, _) = connect(server.endpoint()).await;
    (server, transport)
}

//! The transport against real processes.

#[cfg(unix)]
mod running;
#[cfg(unix)]
mod script;
mod starting;
#[cfg(unix)]
mod stopping;

use mcp_protocol::transport::{Call, Exchange, Transport};
use mcp_protocol::{ProtocolVersion, jsonrpc::Request};

fn call(transport: &dyn Transport, id: i64, text: &str) -> Exchange {
    let request = Request::new(id, "tools/call", &serde_json::json!({ "text": text })).unwrap();
    transport.request(Call::new(request, ProtocolVersion::LATEST))
}

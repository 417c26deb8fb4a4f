//! Steps that stand for others.

use super::{Action, Step};
use crate::wire::{self, Rpc};
use mcp_protocol::ProtocolVersion;
use serde_json::{Value, json};

pub(super) fn expand(step: Step, revision: ProtocolVersion) -> Vec<Step> {
    let actions = match &step.action {
        Action::Handshake(capabilities) if revision.is_modern() => discover(revision, capabilities),
        Action::Handshake(capabilities) => initialize(revision, capabilities),
        // How a cancellation travels is the transport's business.
        Action::Client(message) if message.method() == Some("notifications/cancelled") => {
            vec![Action::Drop(message["params"]["requestId"].clone())]
        }
        _ => return vec![step],
    };
    actions.into_iter().map(|action| Step::new(step.line, action)).collect()
}

/// The id of the request that a `handshake` step makes.
const ID: i64 = 0;

fn discover(revision: ProtocolVersion, capabilities: &Value) -> Vec<Action> {
    let meta = json!({wire::PROTOCOL_VERSION: revision, wire::CLIENT_CAPABILITIES: {}});
    let result = json!({
        "resultType": "complete",
        "supportedVersions": [revision],
        "capabilities": capabilities,
        "ttlMs": 0,
        "cacheScope": "private",
        "_meta": {wire::SERVER_INFO: identity()},
    });
    vec![
        Action::Client(json!({"jsonrpc": "2.0", "id": ID, "method": "server/discover", "params": {"_meta": meta}})),
        Action::Server(wire::response(&ID.into(), Ok(result))),
    ]
}

fn initialize(revision: ProtocolVersion, capabilities: &Value) -> Vec<Action> {
    let params = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": identity()});
    let result = json!({"protocolVersion": revision, "capabilities": capabilities, "serverInfo": identity()});
    vec![
        Action::Client(json!({"jsonrpc": "2.0", "id": ID, "method": "initialize", "params": params})),
        Action::Server(wire::response(&ID.into(), Ok(result))),
        Action::Client(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})),
    ]
}

fn identity() -> Value {
    json!({"name": "conformance", "version": "1"})
}

//! Everything that the client sends in the corpus is valid under its revision's JSON Schema.

use crate::rig;
use mcp_conformance::Suite;
use mcp_protocol::jsonrpc::{Message, Notification};
use mcp_protocol::transport::{Call, Connect, Exchange, Incoming, Transport, TransportError, async_trait};
use mcp_protocol::{Lock, ProtocolVersion};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};
use std::{fs, path::Path, sync::Arc};

type Sent = Arc<Lock<BTreeSet<(ProtocolVersion, Vec<u8>)>>>;

struct Tap<T>(T, Sent);

#[async_trait]
impl Connect for Tap<Arc<dyn Connect>> {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (inner, incoming) = self.0.connect().await?;
        Ok((Box::new(Tap(inner, self.1.clone())), incoming))
    }
}

#[async_trait]
impl Transport for Tap<Box<dyn Transport>> {
    fn request(&self, call: Call) -> Exchange {
        // The transport writes the cancellation itself, below this tap.
        let frames = [call.request.frame().to_vec(), Notification::cancelled(call.request.id()).frame().to_vec()];
        self.1.lock().extend(frames.map(|frame| (call.version, frame)));
        self.0.request(call)
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        self.1.lock().insert((version, message.frame().to_vec()));
        self.0.send(message, version).await
    }

    async fn session_started(&self, version: ProtocolVersion) {
        self.0.session_started(version).await;
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.0.close().await
    }

    fn mirrors_headers(&self) -> bool {
        self.0.mirrors_headers()
    }
}

/// The definitions that `message`, and its result, must fit.
fn definitions(message: &Value, version: ProtocolVersion) -> Vec<(&'static str, &Value)> {
    let result = &message["result"];
    // Extensions have no definition in the core schema.
    let is_extension = |method: &str| {
        ["skills/", "acme/"].iter().any(|start| method.starts_with(start))
            || version.is_modern() && method.starts_with("tasks/")
    };
    let own = match message["method"].as_str() {
        Some(method) if is_extension(method) => None,
        Some(_) if message["id"].is_null() => Some(("ClientNotification", message)),
        Some(_) => Some(("ClientRequest", message)),
        None => [("action", "ElicitResult"), ("roots", "ListRootsResult"), ("model", "CreateMessageResult")]
            .into_iter()
            .find_map(|(member, definition)| result.get(member).map(|_| (definition, result))),
    };
    own.into_iter().chain([("JSONRPCMessage", message)]).collect()
}

#[tokio::test]
#[ignore = "needs MCP_SCHEMA_DIR, the specification's schema folder"]
async fn every_message_that_is_sent_is_valid() {
    let folder = std::env::var("MCP_SCHEMA_DIR").expect("MCP_SCHEMA_DIR");
    let sent = Sent::default();
    let tapped = ["memory", "http-events", "sse"].map(|name| {
        let sent = sent.clone();
        rig(name).wrap(move |inner| Tap(inner, sent.clone()))
    });
    let report = Suite::corpus().run(&tapped).await;
    assert!(report.is_success(), "{report}");

    let mut validators = HashMap::new();
    let mut is_valid = |version: ProtocolVersion, definition: &'static str, value: &Value| {
        let compile = || {
            let text = fs::read(Path::new(&folder).join(version.as_str()).join("schema.json")).unwrap();
            let mut schema: Value = serde_json::from_slice(&text).unwrap();
            let table = if schema["$defs"].is_object() { "$defs" } else { "definitions" };
            schema["allOf"] = json!([{"$ref": format!("#/{table}/{definition}")}]);
            jsonschema::validator_for(&schema).unwrap()
        };
        validators.entry((version, definition)).or_insert_with(compile).is_valid(value)
    };
    let (sent, mut invalid) = (sent.lock(), Vec::new());
    for (version, frame) in sent.iter() {
        let message: Value = serde_json::from_slice(frame).unwrap();
        for (definition, value) in definitions(&message, *version) {
            invalid.extend(
                (!is_valid(*version, definition, value)).then(|| format!("no {version} {definition}: {value}")),
            );
        }
    }
    assert!(invalid.is_empty(), "{}", invalid.join("\n"));
    for version in ProtocolVersion::ALL {
        assert!(sent.iter().any(|(sent_in, _)| *sent_in == version), "nothing was sent in {version}");
        let nameless = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {}});
        assert!(!is_valid(version, "ClientRequest", &nameless), "the schema of {version} lets anything pass");
    }
    println!("{} distinct messages are valid", sent.len());
}

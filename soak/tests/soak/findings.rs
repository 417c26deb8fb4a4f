//! What the chaos test hits only by chance.

use futures::stream;
use mcp_client::protocol::jsonrpc::{Message, Response, RpcError};
use mcp_client::protocol::transport::*;
use mcp_client::protocol::{ProtocolVersion, method};
use mcp_client::{Client, Result};
use serde_json::json;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::sync::{Arc, Mutex};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// A legacy server whose tool raises `code`, and whose notifications meet `losses` first.
#[derive(Clone, Default)]
struct Stub {
    code: i64,
    losses: Arc<Mutex<Vec<TransportError>>>,
    received: Arc<Mutex<Vec<String>>>,
    incoming: Arc<Mutex<Option<IncomingSender>>>,
}

impl Stub {
    async fn client(&self) -> Result<Client> {
        Client::builder("stub", self.clone()).connect().await
    }

    fn count(&self, method: &str) -> usize {
        self.received.lock().unwrap().iter().filter(|received| *received == method).count()
    }
}

#[async_trait]
impl Connect for Stub {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (sender, incoming) = Incoming::channel(Limits::default());
        *self.incoming.lock().unwrap() = Some(sender);
        Ok((Box::new(self.clone()), incoming))
    }
}

#[async_trait]
impl Transport for Stub {
    fn request(&self, Call { request, .. }: Call) -> Exchange {
        self.received.lock().unwrap().push(request.method().into());
        let id = request.id().clone();
        let response = match request.method() {
            method::CALL_TOOL => Response::failure(Some(id), &RpcError::new(self.code, "halfway through")),
            _ => Response::success(id, &json!({ "protocolVersion": "2025-11-25", "tools": [] })).unwrap(),
        };
        Exchange::new(stream::iter([Ok(response.into())]))
    }

    async fn send(&self, message: Message, _: ProtocolVersion) -> Result<(), TransportError> {
        self.losses.lock().unwrap().pop().map_or(Ok(()), Err)?;
        self.received.lock().unwrap().extend(message.method().map(String::from));
        Ok(())
    }

    async fn close(&self) -> Result<(), TransportError> {
        Ok(())
    }
}

#[tokio::test]
async fn no_code_from_a_legacy_tool_means_that_it_did_not_run() {
    for code in [RpcError::PARSE_ERROR, RpcError::HEADER_MISMATCH, RpcError::UNSUPPORTED_VERSION] {
        let stub = Stub { code, ..Stub::default() };
        let error = stub.client().await.unwrap().call("run", ()).await.unwrap_err();
        assert_eq!((error.may_have_run(), stub.count(method::CALL_TOOL)), (true, 1), "{code}");
    }
}

#[test]
fn a_parse_error_may_be_the_tools_in_any_era() {
    assert!(mcp_client::Error::from(RpcError::new(RpcError::PARSE_ERROR, "bad CSV")).may_have_run());
}

#[tokio::test]
async fn a_session_is_not_used_until_its_handshake_has_arrived() {
    let status = |status| TransportError::new(TransportErrorKind::Status, "no").with_status(status);
    let cut = TransportError::new(TransportErrorKind::Interrupted, "cut");
    for (losses, connects, arrives) in [
        (vec![cut.clone(), status(429), status(500)], true, 1),
        (vec![cut; 4], false, 0),
        (vec![status(503); 4], false, 0),
        (vec![status(500); 4], true, 0),
        (vec![status(400)], true, 0),
    ] {
        let stub = Stub { losses: Arc::new(losses.clone().into()), ..Stub::default() };
        let client = stub.client().await;
        assert_eq!((client.is_ok(), stub.count(method::INITIALIZED)), (connects, arrives), "{losses:?}");
    }
}

#[test]
fn a_long_array_takes_no_more_memory_than_its_text() {
    let frame = format!(r#"[{{"jsonrpc":"2.0","method":"ping"}}{}]"#, ",0".repeat(1 << 20));
    let region = Region::new(ALLOCATOR);
    assert_eq!(Message::parse_all(frame.into()).next().unwrap().method(), Some("ping"));
    // A list of its items would take 48 MiB. The slack is for the tests that run beside this one.
    assert!(region.change().bytes_allocated < 8 << 20);
}

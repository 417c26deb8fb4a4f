use crate::fake::*;
use futures::future::join_all;
use mcp_client::config::SoftErrors;
use mcp_client::protocol::transport::{
    Call, Connect, Exchange, Incoming, Memory, Transport, TransportError, async_trait,
};
use mcp_client::protocol::{ProtocolVersion, jsonrpc::Message};
use mcp_client::quota::{MemoryQuotas, QuotaStore};
use mcp_client::{ErrorKind, Hub, Repeat, Server};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use tokio::time::Instant;

#[tokio::test(start_paused = true)]
async fn no_minute_admits_more_than_its_limit() {
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let log = arrivals.clone();
    let fake = Fake::new(true).script(move |method, _, _| {
        log.lock().unwrap().extend((method == "tools/call").then(Instant::now));
        Act::Healthy
    });
    let mut server = fake.server();
    server.max_calls_per_minute = Some(5);
    let hub = hub([("s", server)]).await;
    let call = async |n: u64| {
        tokio::time::sleep(secs(n * n % 97)).await;
        hub.call("s__echo", ()).timeout(secs(3600)).await
    };
    assert!(join_all((0..40).map(call)).await.iter().all(Result::is_ok));
    let arrivals = arrivals.lock().unwrap();
    assert!(arrivals.windows(6).all(|six| six[5] - six[0] >= secs(60)) && arrivals[39] - arrivals[0] < secs(8 * 60));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_cannot_wait_fails_at_once_saying_when_and_resends_count() {
    let fake = Fake::new(true).on("tools/call", [Act::Exit]);
    let mut server = fake.server();
    server.max_calls_per_day = Some(2);
    let hub = hub([("s", server.clone())]).await;
    hub.call("s__echo", ()).repeat(Repeat::Always).await.unwrap();
    hub.update("s", server.prefix("t")).await.unwrap();
    let began = Instant::now();
    let error = hub.call("t__echo", ()).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.may_have_run(), began.elapsed(), fake.got("tools/call").len()),
        (ErrorKind::RateLimited, false, secs(0), 2)
    );
    assert_says(&error, &["max_calls_per_day", "retry in 24 h 0 min"]);
}

/// A transport that fails its next request with whatever is put in the trap.
struct Trapped<T>(T, Arc<Mutex<Option<TransportError>>>);

#[async_trait]
impl Connect for Trapped<Memory> {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (transport, incoming) = self.0.connect().await?;
        Ok((Box::new(Trapped(transport, self.1.clone())), incoming))
    }
}

#[async_trait]
impl Transport for Trapped<Box<dyn Transport>> {
    fn request(&self, call: Call) -> Exchange {
        self.1.lock().unwrap().take().map_or_else(|| self.0.request(call), Exchange::failed)
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        self.0.send(message, version).await
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.0.close().await
    }
}

/// Whether a quota of one call has room after a call that failed with `error`.
async fn has_room_after(error: TransportError, store: impl QuotaStore) -> bool {
    let trap = Arc::new(Mutex::new(None));
    let mut server = Server::custom(Trapped(Fake::new(true).memory(), trap.clone()));
    server.max_calls_per_day = Some(1);
    let hub = Hub::builder(config([("s", server)])).quota_store(store).connect().await.unwrap();
    *trap.lock().unwrap() = Some(error);
    assert_eq!(hub.call("s__echo", ()).await.unwrap_err().kind(), ErrorKind::Unreachable);
    let has_room = hub.call("s__echo", ()).await.is_ok();
    assert_eq!(hub.call("s__echo", ()).await.unwrap_err().kind(), ErrorKind::RateLimited);
    has_room
}

#[tokio::test]
async fn only_a_call_that_never_left_is_refunded() {
    for (error, is_refunded) in
        [(TransportError::connect("no route"), true), (TransportError::closed("cut").maybe_run(), false)]
    {
        assert_eq!(has_room_after(error.clone(), MemoryQuotas::default()).await, is_refunded);
        #[cfg(feature = "file-quotas")]
        {
            let folder = tempfile::tempdir().unwrap();
            assert_eq!(has_room_after(error, mcp_client::quota::FileQuotas::new(folder.path())).await, is_refunded);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn hubs_with_clones_of_one_store_share_a_quota() {
    let (mut server, store) = (Fake::new(true).server(), MemoryQuotas::default());
    server.max_calls_per_day = Some(1);
    for is_admitted in [true, false] {
        let hub = Hub::builder(config([("s", server.clone())])).quota_store(store.clone()).connect().await.unwrap();
        assert_eq!(hub.call("s__echo", ()).await.is_ok(), is_admitted);
    }
}

#[tokio::test(start_paused = true)]
async fn soft_errors_are_opt_in_retried_and_then_marked() {
    let note = Act::Result(json!({ "content": [], "structuredContent": { "Note": "slow down" } }));
    let outcome = async |notes, soft_errors| {
        let fake = Fake::new(true).on("tools/call", vec![note.clone(); notes]);
        let mut server = fake.server();
        server.soft_errors = soft_errors;
        let output = hub([("s", server)]).await.call("s__echo", json!({ "Note": "" })).await.unwrap();
        (output.is_error(), fake.got("tools/call").len())
    };
    assert_eq!(outcome(9, None).await, (false, 1));
    assert_eq!(outcome(1, Some(SoftErrors::default())).await, (false, 2));
    assert_eq!(outcome(9, Some(SoftErrors::default())).await, (true, 2));
}

#[tokio::test(start_paused = true)]
async fn defaults_fill_in_what_the_call_leaves_out() {
    let fake = Fake::new(true);
    fake.tools
        .lock()
        .unwrap()
        .push(json!({ "name": "strict", "inputSchema": { "properties": { "a": {} }, "additionalProperties": false } }));
    let members = |value: Value| value.as_object().unwrap().clone();
    let mut server = fake.server();
    server.default_args = members(json!({ "a": "server", "b": "server", "c": "server" }));
    server.tool_defaults.insert("echo".into(), members(json!({ "b": "tool", "c": "tool" })));
    let hub = hub([("s", server)]).await;
    let sent = async |name, arguments| hub.call(name, arguments).await.unwrap().structured::<Value>().unwrap();
    assert_eq!(sent("s__echo", json!({ "c": "call" })).await, json!({ "a": "server", "b": "tool", "c": "call" }));
    assert_eq!(sent("s__strict", json!({})).await, json!({ "a": "server" }));
}

#[tokio::test(start_paused = true)]
async fn a_refused_call_never_reaches_the_server() {
    let fake = Fake::new(true).with_tools(&["read", "delete"]);
    let approve = async |call: mcp_client::PendingCall| {
        if call.tool.name == "read" { Ok(()) } else { Err("not today".to_owned()) }
    };
    let hub = Hub::builder(config([("s", fake.server())])).before_call(approve).connect().await.unwrap();
    hub.call("s__read", ()).await.unwrap();
    let error = hub.view(["*"]).call("s__delete", ()).await.unwrap_err();
    assert_says(&error, &["not today"]);
    assert_eq!((error.kind(), fake.got("tools/call").len()), (ErrorKind::Refused, 1));
}

#[cfg(feature = "schema")]
#[tokio::test(start_paused = true)]
async fn checked_arguments_say_everything_that_is_wrong() {
    let schema = json!({ "properties": { "n": { "type": "integer" } }, "required": ["path"] });
    let fake = Fake::new(true).with_tool(json!({ "name": "t", "inputSchema": schema }));
    fake.tools
        .lock()
        .unwrap()
        .push(json!({ "name": "remote", "inputSchema": { "$ref": "https://schemas.example/never-fetched" } }));
    let hub = Hub::builder(config([("s", fake.server())])).check_arguments(true).connect().await.unwrap();
    assert_says(
        &hub.call("s__t", json!({ "n": "x" })).await.unwrap_err(),
        &["n: \"x\" is not of type \"integer\"", "\"path\" is a required"],
    );
    assert!(fake.got("tools/call").is_empty() && hub.call("s__remote", ()).await.is_ok());
}

//! Legacy sessions: their id, their GET stream, resumption, cancellation and their end.

use crate::mock::*;
use futures::{FutureExt, StreamExt};
use mcp_protocol::jsonrpc::Request;
use mcp_protocol::transport::{Call, Connect, Incoming, Transport, TransportErrorKind::*};
use mcp_transport_http::StreamableHttp;
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

fn initialize() -> Call {
    Call::new(Request::new(0, "initialize", &()).unwrap(), LEGACY)
}

async fn open(server: &mut Server, http: &StreamableHttp) -> (Box<dyn Transport>, Incoming) {
    let (transport, incoming) = http.connect().await.unwrap();
    let (seen, _) = server.play(&*transport, initialize(), reply(200, &["MCP-Session-Id: s1"], result(0))).await;
    assert_eq!([seen.header("mcp-session-id"), seen.header("mcp-protocol-version")], [None; 2]);
    (transport, incoming)
}

async fn session() -> (Server, Box<dyn Transport>, Incoming) {
    let mut server = Server::start().await;
    let http = StreamableHttp::new(server.endpoint().build().unwrap());
    let (transport, incoming) = open(&mut server, &http).await;
    (server, transport, incoming)
}

/// The next request, which must be this one in the session.
async fn expect(server: &mut Server, line: &str, last_event_id: Option<&str>) -> Seen {
    let seen = server.next().await;
    assert_eq!((&*seen.line, seen.header("last-event-id")), (line, last_event_id));
    assert_eq!([seen.header("mcp-session-id"), seen.header("mcp-protocol-version")], [Some("s1"), Some("2025-11-25")]);
    seen
}

async fn stream_and_end(seen: Seen, text: &str) {
    seen.stream(text).await;
    seen.end_stream().await;
}

#[tokio::test]
async fn a_session_is_deleted_once_on_close_or_drop() {
    let (mut server, transport, mut incoming) = session().await;
    // The server never answers, and closing still ends.
    let (closed, _) = tokio::join!(soon(transport.close()), expect(&mut server, "DELETE /mcp", None));
    closed.unwrap();
    fails(incoming.next().await.unwrap(), Closed, RAN, "closed");
    drop(transport);
    server.stays_quiet(100).await;

    let (mut server, transport, _) = session().await;
    transport.session_started(LEGACY).await;
    let get = expect(&mut server, "GET /mcp", None).await;
    std::thread::spawn(|| drop(transport)).join().unwrap();
    expect(&mut server, "DELETE /mcp", None).await;
    get.closed().await;
}

#[tokio::test]
async fn a_forgotten_session_fails_only_the_refused_request() {
    let (mut server, transport, _) = session().await;
    let slow = start(&*transport, call(9, LEGACY));
    let held = expect(&mut server, "POST /mcp", None).await;
    let refusals = [
        reply(404, &[], ""),
        reply(404, &[], rpc_error(Some(1), -32001, "Session not found")),
        reply(400, &[], rpc_error(Some(1), -32000, "Bad Request: No valid session ID provided")),
        reply(400, &[], rpc_error(None, -32000, "Bad Request: Server not initialized")),
        reply(400, &[], "Invalid SESSION"),
    ];
    for refusal in refusals {
        fails(server.play(&*transport, call(1, LEGACY), refusal).await.1, SessionExpired, NOT_RUN, "session");
    }
    held.answer().await;
    slow.outcome().await.unwrap();
    drop(transport);
    server.stays_quiet(100).await;
}

#[tokio::test]
async fn a_calls_own_error_is_not_taken_for_a_lost_session() {
    let (mut server, transport, _) = session().await;
    for (status, code, text) in [
        (400, -32603, "the browser session crashed"),
        (400, -32602, "session_name is required"),
        (404, -32601, "Method not found"),
    ] {
        let (_, outcome) =
            server.play(&*transport, call(1, LEGACY), reply(status, &[], rpc_error(Some(1), code, text))).await;
        assert_eq!(outcome.unwrap().error().unwrap().code, code);
    }
}

#[tokio::test]
async fn a_404_that_may_be_the_tools_own_error_may_have_run() {
    let (mut server, transport, _) = session().await;
    let not_found = reply(404, &[], rpc_error(Some(1), -32002, "no such file"));
    fails(server.play(&*transport, call(1, LEGACY), not_found).await.1, SessionExpired, RAN, "no such file");
    let its_own = reply(400, &[], rpc_error(Some(2), -32000, "browser session expired"));
    fails(server.play(&*transport, call(2, LEGACY), its_own).await.1, SessionExpired, RAN, "browser");
}

#[tokio::test]
async fn a_4xx_whose_body_is_unfinished_may_be_the_tools_own_error() {
    for (status, kind, may_have_run) in [(400, Status, RAN), (404, SessionExpired, RAN), (429, Throttled, NOT_RUN)] {
        let (mut server, transport, _) = session().await;
        let broken = format!("HTTP/1.1 {status} X\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{{\r\nno chunk\r\n");
        fails(server.play(&*transport, call(1, LEGACY), broken).await.1, kind, may_have_run, &status.to_string());
    }
}

#[tokio::test]
async fn dropping_a_request_posts_its_cancellation_before_the_session_ends() {
    let (mut server, transport, _) = session().await;
    drop(transport.request(call(1, LEGACY)));
    let handshake = start(&*transport, initialize());
    server.next().await;
    drop(handshake);
    server.stays_quiet(100).await;

    let mut exchange = transport.request(call(2, LEGACY));
    tokio::select! { _ = exchange.next() => panic!("nothing was sent"), _ = server.next() => drop(exchange) }
    let script = async {
        let cancel = expect(&mut server, "POST /mcp", None).await;
        assert_eq!(
            (&cancel.body["method"], &cancel.body["params"]["requestId"]),
            (&json!("notifications/cancelled"), &json!(2))
        );
        cancel.reply(202, &[], "").await;
        expect(&mut server, "DELETE /mcp", None).await.reply(405, &[], "").await;
    };
    tokio::join!(transport.close(), script).0.unwrap();
}

#[tokio::test]
async fn a_stream_is_resumed_after_the_servers_delay() {
    let (mut server, transport, _) = session().await;
    let pending = start(&*transport, call(1, LEGACY));
    let post = server.next().await;
    post.stream("id: a\ndata:\n\nretry: 300\nid: lost\ndata: {").await;
    let broke = Instant::now();
    post.hang_up().await;
    let get = expect(&mut server, "GET /mcp", Some("a")).await;
    assert!(broke.elapsed() >= Duration::from_millis(300));
    assert_eq!((get.header("accept"), get.header("content-type")), (Some("text/event-stream"), None));
    stream_and_end(get, &format!("retry: 0\nid: b\n{}", event(notification("notifications/progress", json!({})))))
        .await;
    expect(&mut server, "GET /mcp", Some("b")).await.reply(503, &[], "").await;
    expect(&mut server, "GET /mcp", Some("b")).await.stream(&event(result(1))).await;
    let (methods, outcome) = pending.finish().await;
    assert_eq!((methods.len(), outcome.is_ok()), (1, true));
}

#[tokio::test]
async fn resuming_is_bounded_and_never_says_not_run() {
    let (mut server, transport, _) = session().await;
    let pending = start(&*transport, call(1, LEGACY));
    stream_and_end(server.next().await, "id: a\nretry: 0\n\n").await;
    expect(&mut server, "GET /mcp", Some("a")).await.reply(404, &[], "").await;
    fails(pending.outcome().await, Interrupted, RAN, "404");

    let pending = start(&*transport, call(2, LEGACY));
    for _ in 0..5 {
        stream_and_end(server.next().await, "id: a\nretry: 0\n\n").await;
    }
    fails(pending.outcome().await, Interrupted, RAN, "nothing more came");
}

#[tokio::test]
async fn the_get_stream_feeds_incoming_and_pending_requests() {
    let (mut server, transport, mut incoming) = session().await;
    transport.session_started(LEGACY).await;
    let get = expect(&mut server, "GET /mcp", None).await;
    let pending = start(&*transport, call(1, LEGACY));
    server.next().await.stream("").await;
    get.stream(&event(notification("notifications/message", json!({})))).await;
    get.chunk(&event(notification("notifications/progress", json!({"progressToken": 1})))).await;
    get.chunk(&format!("id: g\n{}", event(result(1)))).await;
    get.end_stream().await;
    let (methods, outcome) = pending.finish().await;
    assert_eq!((methods, outcome.is_ok()), (vec!["notifications/progress".to_owned()], true));
    assert_eq!(soon(incoming.next()).await.unwrap().unwrap().method(), Some("notifications/message"));
    expect(&mut server, "GET /mcp", Some("g")).await.reply(400, &[], "unknown event").await;
    let afresh = expect(&mut server, "GET /mcp", None).await;
    assert!(incoming.next().now_or_never().is_none());
    afresh.stream("").await;
    assert_eq!(soon(incoming.next()).await.unwrap().unwrap().method(), Some(mcp_protocol::method::MISSED));
}

#[tokio::test]
async fn a_refused_get_stream_is_not_tried_again() {
    let trials = [400, 401, 404, 405, 501, 200].map(async |status| {
        let (mut server, transport, mut incoming) = session().await;
        transport.session_started(LEGACY).await;
        server.next().await.reply(status, &[], "no session here").await;
        server.stays_quiet(700).await;
        server.serve(&*transport, call(1, LEGACY)).await;
        assert!(incoming.next().now_or_never().is_none());
    });
    futures::future::join_all(trials).await;
}

#[tokio::test]
async fn a_get_stream_that_closes_at_once_is_retried_ever_more_slowly() {
    let (mut server, transport, _) = session().await;
    transport.session_started(LEGACY).await;
    let began = Instant::now();
    for _ in 0..4 {
        stream_and_end(server.next().await, "retry: 0\n\n").await;
    }
    assert!(began.elapsed() >= Duration::from_millis(250 + 500 + 1000));
}

#[tokio::test]
async fn the_get_stream_reports_a_lost_session_but_cannot_loop() {
    let mut server = Server::start().await;
    let http = StreamableHttp::new(server.endpoint().build().unwrap());
    for is_first in [true, false] {
        let (transport, mut incoming) = open(&mut server, &http).await;
        transport.session_started(LEGACY).await;
        stream_and_end(server.next().await, "").await;
        expect(&mut server, "GET /mcp", None).await.reply(404, &[], "").await;
        if is_first {
            fails(soon(incoming.next()).await.unwrap(), SessionExpired, NOT_RUN, "404");
        } else {
            server.stays_quiet(300).await;
            assert!(incoming.next().now_or_never().is_none());
        }
        drop(transport);
        expect(&mut server, "DELETE /mcp", None).await;
    }
}

#[tokio::test]
async fn gaps_in_quick_succession_are_reported_once() {
    let (mut server, transport, mut incoming) = session().await;
    transport.session_started(LEGACY).await;
    for _ in 0..5 {
        stream_and_end(server.next().await, &event(notification("notifications/message", json!({})))).await;
    }
    server.next().await;
    let arrived = std::iter::from_fn(|| incoming.next().now_or_never()??.ok());
    assert_eq!(arrived.filter(|message| message.method() == Some(mcp_protocol::method::MISSED)).count(), 1);
}

#[tokio::test]
async fn a_header_provider_cannot_replace_the_session() {
    let mut server = Server::start().await;
    let has_opened = AtomicBool::new(false);
    let stray = move || {
        let header = has_opened.swap(true, Relaxed).then(|| ("Mcp-Session-Id".to_owned(), "another".to_owned()));
        async { Vec::from_iter(header) }
    };
    let http = StreamableHttp::new(server.endpoint().header_provider(stray).build().unwrap());
    let (transport, _incoming) = open(&mut server, &http).await;
    transport.session_started(LEGACY).await;
    expect(&mut server, "GET /mcp", None).await.reply(405, &[], "").await;
    let mut named = call(1, LEGACY);
    named.name = Some("echo".into());
    let _pending = start(&*transport, named);
    expect(&mut server, "POST /mcp", None).await;
}

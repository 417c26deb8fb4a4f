//! What a request looks like, and how its answer is read.

use crate::{connect, mock::*, pair};
use mcp_protocol::jsonrpc::Notification;
use mcp_protocol::transport::TransportErrorKind::*;
use serde_json::json;

#[tokio::test]
async fn a_modern_request_is_mirrored_in_headers() {
    let (mut server, transport) = pair().await;
    let examples = [
        ("us-west1", "us-west1"),
        ("", ""),
        ("Hello, 世界", "=?base64?SGVsbG8sIOS4lueVjA==?="),
        (" padded ", "=?base64?IHBhZGRlZCA=?="),
        ("line1\nline2", "=?base64?bGluZTEKbGluZTI=?="),
        ("=?base64?literal?=", "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?="),
    ];
    for (text, encoded) in examples {
        let mut call = call(1, MODERN);
        (call.name, call.parameters) = (Some(text.into()), vec![("Region".into(), text.into())]);
        let seen = server.serve(&*transport, call).await;
        assert_eq!([seen.header("mcp-name"), seen.header("mcp-param-region")], [Some(encoded); 2]);
        assert_eq!(seen.header("mcp-method"), Some("tools/call"));
        assert_eq!(seen.header("mcp-protocol-version"), Some("2026-07-28"));
    }
    let mut call = call(1, MODERN);
    call.parameters = vec![("a\r\nb".into(), "c".into())];
    fails(transport.request(call).response().await, Protocol, NOT_RUN, "header's name");
}

#[tokio::test]
async fn the_usual_headers_are_sent() {
    let (mut server, transport) = pair().await;
    let seen = server.serve(&*transport, call(1, LEGACY)).await;
    assert_eq!(seen.line, "POST /mcp");
    assert_eq!(seen.header("host"), Some(&*server.address.to_string()));
    assert_eq!(seen.header("accept"), Some("application/json, text/event-stream"));
    assert_eq!(seen.header("content-type"), Some("application/json"));
    assert!(seen.header("user-agent").unwrap().starts_with("weft/"));
    assert_eq!(seen.header("mcp-method"), None);
}

#[tokio::test]
async fn configured_headers_are_merged_with_ours() {
    let mut server = Server::start().await;
    let cases = [
        ("accept", "application/json", "application/json, text/event-stream"),
        ("accept", "text/plain, TEXT/event-stream;q=0", "application/json, text/event-stream, text/plain"),
        ("content-type", "application/json; charset=utf-8", "application/json; charset=utf-8"),
        ("content-type", "text/plain", "application/json"),
        ("user-agent", "mine", "mine"),
        ("mcp-protocol-version", "2024-11-05", "2026-07-28"),
        ("x-api-key", " from-a-file\r\n", "from-a-file"),
    ];
    for (name, configured, sent) in cases {
        let (transport, _) =
            connect(server.endpoint().header(name.to_uppercase(), configured).header("Content-Length", "1")).await;
        assert_eq!(server.serve(&*transport, call(1, MODERN)).await.header(name), Some(sent));
    }
}

#[tokio::test]
async fn a_stream_gives_its_messages_in_order_and_skips_the_rest() {
    let (mut server, transport) = pair().await;
    let pending = start(&*transport, call(1, LEGACY));
    let seen = server.next().await;
    seen.stream("\u{feff}: hello\r\rid: 1\ndata:\n\nretry: 5\n\nevent: ping\ndata: {}\n\ndata: not json\n\n").await;
    seen.chunk(&event(notification("notifications/progress", json!({"progressToken": 1})))).await;
    seen.chunk(&event(json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}))).await;
    seen.chunk(&event(result(2))).await;
    seen.chunk(&event(format!("[{},{}]", notification("notifications/message", json!({})), result("\"1\"")))).await;
    let (methods, outcome) = pending.finish().await;
    assert_eq!(methods, ["notifications/progress", "ping", "notifications/message"]);
    assert_eq!(outcome.unwrap().frame(), &result("\"1\""));
}

#[tokio::test]
async fn json_is_read_whatever_it_is_labelled() {
    let (mut server, transport) = pair().await;
    for (headers, prefix) in [
        (&["Content-Type: text/plain"][..], ""),
        (&[], "\u{feff}"),
        (&[JSON], "\r\n "),
        (&["X-Spaced : a", "X-Folded: a", " b"], ""),
    ] {
        let (_, outcome) =
            server.play(&*transport, call(1, MODERN), reply(200, headers, format!("{prefix}{}", result(1)))).await;
        assert!(outcome.unwrap().answers(&1.into()));
    }
}

#[tokio::test]
async fn a_success_that_is_no_answer_is_a_protocol_error() {
    let (mut server, transport) = pair().await;
    let cases = [
        (reply(200, &["Content-Type: text/html"], "<h1>Sign in</h1>"), "<h1>Sign in</h1>"),
        (reply(202, &[], ""), "without answering"),
        (reply(200, &[JSON], result(2)), "another request"),
        (reply(200, &[JSON], rpc_error(None, -32700, "Parse error")), "Parse error"),
    ];
    for (reply, words) in cases {
        let error = fails(server.play(&*transport, call(1, MODERN), reply).await.1, Protocol, RAN, words);
        assert!(!error.to_string().contains("\"for\""));
    }
}

#[tokio::test]
async fn a_notification_takes_any_2xx_and_waits_for_no_body() {
    let (mut server, transport) = pair().await;
    let endless = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n".to_vec();
    for ack in
        [reply(202, &[], "Accepted"), reply(200, &[], ""), reply(204, &[], ""), reply(200, &[JSON], "{}"), endless]
    {
        let sending = transport.send(Notification::new("notifications/initialized", &()).unwrap().into(), LEGACY);
        let (sent, _) = tokio::join!(soon(sending), async { server.next().await.write(ack).await });
        sent.unwrap();
    }
}

#[tokio::test]
async fn dropping_a_modern_request_closes_its_connection() {
    let (mut server, transport) = pair().await;
    for has_headers in [false, true] {
        let pending = start(&*transport, call(1, MODERN));
        let seen = server.next().await;
        if has_headers {
            seen.stream(": working\n\n").await;
            server.stays_quiet(20).await;
        }
        drop(pending);
        seen.closed().await;
    }
    server.stays_quiet(100).await;
}

#[tokio::test]
async fn a_broken_stream_that_cannot_be_resumed_fails_at_once() {
    let (mut server, transport) = pair().await;
    for (version, text, is_clean) in
        [(MODERN, "id: 1\n\n", true), (LEGACY, ": hm\n\n", true), (LEGACY, "id: 1\ndata: {", false)]
    {
        let pending = start(&*transport, call(1, version));
        let seen = server.next().await;
        seen.stream(text).await;
        if is_clean {
            seen.end_stream().await
        } else {
            seen.hang_up().await
        }
        fails(pending.outcome().await, Interrupted, RAN, "");
    }
    server.stays_quiet(300).await;
}

#[tokio::test]
async fn closing_fails_pending_and_later_requests() {
    let (mut server, transport) = pair().await;
    let (pending, unpolled) = (start(&*transport, call(1, MODERN)), transport.request(call(2, MODERN)));
    let seen = server.next().await;
    transport.close().await.unwrap();
    transport.close().await.unwrap();
    fails(pending.outcome().await, Closed, RAN, "closed");
    fails(unpolled.response().await, Closed, NOT_RUN, "closed");
    fails(transport.request(call(3, MODERN)).response().await, Closed, NOT_RUN, "closed");
    seen.closed().await;
}

//! The legacy SSE transport, against scripted servers on loopback.

#[allow(dead_code)]
#[path = "../../../mcp-transport-http/tests/http/mock.rs"]
mod mock;

use futures::StreamExt;
use mcp_protocol::ProtocolVersion::V2024_11_05 as OLD;
use mcp_protocol::transport::{Connect, Incoming, Limits, Transport, TransportError, TransportErrorKind::*};
use mcp_transport_sse::{Endpoint, Sse};
use mock::*;
use serde_json::json;

type Connected = Result<(Box<dyn Transport>, Incoming), TransportError>;

/// Connects to a server at `/v1/sse` whose part is `script`.
async fn connect<T>(server: &mut Server, script: impl AsyncFnOnce(&mut Server) -> T) -> (Connected, T) {
    let mut limits = Limits::default();
    limits.max_message_bytes = 1 << 20;
    let endpoint = Endpoint::builder(&format!("http://{}/v1/sse", server.address)).header("X-Key", "k").limits(limits);
    let sse = Sse::new(endpoint.build().unwrap());
    tokio::join!(soon(sse.connect()), script(server))
}

async fn name_endpoint(server: &mut Server, url: &str) -> Seen {
    let stream = server.next().await;
    assert_eq!((stream.header("accept"), stream.header("x-key")), (Some("text/event-stream"), Some("k")));
    stream.stream(&format!(": hi\n\nevent: ping\ndata: 1\n\nevent: endpoint\ndata: {url}\n\n")).await;
    stream
}

async fn session() -> (Server, Seen, Box<dyn Transport>, Incoming) {
    let mut server = Server::start().await;
    let (connected, stream) = connect(&mut server, async |server| name_endpoint(server, "/messages").await).await;
    let (transport, incoming) = connected.unwrap();
    (server, stream, transport, incoming)
}

#[tokio::test]
async fn the_endpoint_is_resolved_by_url_rules() {
    let mut server = Server::start().await;
    let absolute = format!("http://{}/m?s=1", server.address);
    for (named, line) in
        [("m?s=1", "POST /v2/m?s=1"), ("/m", "POST /m"), ("?s=1", "POST /v2/sse?s=1"), (&absolute, "POST /m?s=1")]
    {
        let script = async |server: &mut Server| {
            server.next().await.reply(307, &["Location: /v2/sse"], "").await;
            name_endpoint(server, named).await
        };
        let (connected, stream) = connect(&mut server, script).await;
        let (transport, _) = connected.unwrap();
        let pending = start(&*transport, call(1, OLD));
        let post = server.next().await;
        assert_eq!((&*post.line, post.header("x-key")), (line, Some("k")));
        post.reply(202, &[], "Accepted").await;
        stream.chunk(&event(result(1))).await;
        pending.outcome().await.unwrap();
    }
}

#[tokio::test]
async fn another_origin_is_refused() {
    let (mut server, mut other) = (Server::start().await, Server::start().await);
    for named in [other.url(), format!("//{}/m", other.address), format!("blob:{}", server.url())] {
        let (connected, stream) = connect(&mut server, async |server| name_endpoint(server, &named).await).await;
        fails(connected, Protocol, NOT_RUN, "its origin is not");
        stream.closed().await;
    }
    other.stays_quiet(50).await;
}

#[tokio::test]
async fn what_is_no_legacy_stream_is_named() {
    let mut server = Server::start().await;
    let cases = [
        (reply(405, &[], ""), Status, "405"),
        (reply(401, &[], ""), Unauthorized, "401"),
        (reply(200, &["Content-Type: text/html"], "<p>"), Protocol, "text/html instead of an event stream"),
        (reply(200, &["Content-Type: text/event-stream"], event("{}")), Protocol, "ended before it named an endpoint"),
    ];
    for (reply, kind, words) in cases {
        fails(
            connect(&mut server, async |server| server.next().await.write(reply).await).await.0,
            kind,
            NOT_RUN,
            words,
        );
    }
    let silent = async |server: &mut Server| {
        server.next().await.stream(": hi\n\n").await;
        server.stays_quiet(200).await;
        tokio::time::pause();
    };
    fails(connect(&mut server, silent).await.0, Protocol, NOT_RUN, "named no endpoint");
}

#[tokio::test]
async fn a_held_or_failed_post_affects_only_its_call() {
    let (mut server, stream, transport, mut incoming) = session().await;
    let slow = start(&*transport, call(1, OLD));
    let held = server.next().await;
    fails(server.play(&*transport, call(2, OLD), reply(500, &[], "oops")).await.1, Status, RAN, "oops");
    fails(server.play(&*transport, call(3, OLD), reply(404, &[], "")).await.1, SessionExpired, NOT_RUN, "404");
    stream.chunk(&event(notification("notifications/tools/list_changed", json!({})))).await;
    stream.chunk(&event(notification("notifications/progress", json!({"progressToken": 1})))).await;
    stream.chunk(&[event(result(2)), event(result(1))].concat()).await;
    let (methods, outcome) = slow.finish().await;
    assert_eq!((methods.len(), outcome.unwrap().frame()), (1, &result(1).into()));
    assert_eq!(soon(incoming.next()).await.unwrap().unwrap().method(), Some("notifications/tools/list_changed"));

    held.reply(202, &[], "").await;
    server.stays_quiet(50).await;
    let _next = start(&*transport, call(4, OLD));
    assert_eq!(server.next().await.connection, held.connection, "a POST that ends late is still pooled");
}

#[tokio::test]
async fn dropping_a_request_cancels_it() {
    let (mut server, _stream, transport, _) = session().await;
    for (is_accepted, version) in [(true, OLD), (false, MODERN)] {
        let pending = start(&*transport, call(7, version));
        let post = server.next().await;
        if is_accepted {
            post.reply(202, &[], "").await;
            server.stays_quiet(20).await;
        }
        drop(pending);
        assert_eq!(server.next().await.body["params"], json!({"requestId": 7}));
    }
}

#[tokio::test]
async fn the_end_of_the_stream_fails_everything_at_once() {
    for (ending, kind) in [("end", Closed), ("hang up", Closed), ("overflow", Limit)] {
        let (mut server, stream, transport, mut incoming) = session().await;
        let pending = start(&*transport, call(1, OLD));
        server.next().await;
        match ending {
            "end" => stream.end_stream().await,
            "hang up" => stream.hang_up().await,
            _ => while stream.chunk(&"x".repeat(64 << 10)).await {},
        }
        fails(pending.outcome().await, kind, RAN, "");
        fails(soon(incoming.next()).await.unwrap(), kind, RAN, "");
        fails(transport.request(call(2, OLD)).response().await, Closed, NOT_RUN, "");
        server.stays_quiet(50).await;
    }
}

#[tokio::test]
async fn closing_or_dropping_ends_the_stream() {
    let (_server, stream, transport, _) = session().await;
    transport.close().await.unwrap();
    stream.closed().await;
    let (_server, stream, transport, mut incoming) = session().await;
    drop(transport);
    stream.closed().await;
    fails(incoming.next().await.unwrap(), Closed, RAN, "closed");
}

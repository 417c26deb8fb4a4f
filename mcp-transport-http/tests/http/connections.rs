//! The pool, and what a lost connection means for a call.

use crate::{connect, mock::*, pair};
use mcp_protocol::transport::TransportErrorKind::*;
use mcp_transport_http::Endpoint;
use std::{collections::HashSet, time::Duration};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn concurrent_calls_get_their_own_answers_on_pooled_connections() {
    let (mut server, transport) = pair().await;
    let mut connections = HashSet::new();
    for _ in 0..20 {
        let calls: Vec<_> = (0..16).map(|id| start(&*transport, call(id, MODERN))).collect();
        let mut requests = Vec::new();
        for _ in &calls {
            requests.push(server.next().await);
        }
        for seen in requests.iter().rev() {
            connections.insert(seen.connection);
            seen.answer().await;
        }
        for (id, pending) in calls.into_iter().enumerate() {
            assert_eq!(pending.outcome().await.unwrap().frame(), &result(id));
        }
    }
    assert_eq!(connections.len(), 16);
}

#[tokio::test]
async fn a_stream_that_ends_after_its_response_frees_its_connection() {
    let (mut server, transport) = pair().await;
    for _ in 0..3 {
        let pending = start(&*transport, call(1, MODERN));
        let seen = server.next().await;
        seen.stream(&event(result(1))).await;
        pending.outcome().await.unwrap();
        seen.chunk(": bye\n\n").await;
        seen.end_stream().await;
        server.stays_quiet(20).await;
        assert_eq!(seen.connection, 0);
    }
}

#[tokio::test]
async fn a_stream_that_stays_open_holds_up_nobody_and_is_closed() {
    let (mut server, transport) = pair().await;
    let pending = start(&*transport, call(1, MODERN));
    let seen = server.next().await;
    seen.stream(&event(result(1))).await;
    pending.outcome().await.unwrap();
    assert_eq!(server.serve(&*transport, call(2, MODERN)).await.connection, 1);
    seen.closed().await;
}

#[tokio::test]
async fn an_idle_connection_that_the_server_closed_is_replaced() {
    let (mut server, transport) = pair().await;
    for (connection, last_words) in ["", "HTTP/1.1 408 X\r\n\r\n", ""].into_iter().enumerate() {
        let seen = server.serve(&*transport, call(1, MODERN)).await;
        assert_eq!(seen.connection, connection);
        seen.write(last_words).await;
        seen.hang_up().await;
        // The runtime is blocked, so it cannot have noticed.
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[tokio::test]
async fn a_connection_is_not_used_when_the_server_is_about_to_close_it() {
    let (mut server, transport) = pair().await;
    let large = format!("{}{}", result(1), " ".repeat(1 << 20));
    let cases =
        [("Connection: close", result(1)), ("Connection: close", large), ("Keep-Alive: timeout=1, max=9", result(1))];
    for (header, body) in cases {
        let (first, _) = server.play(&*transport, call(1, MODERN), reply(200, &[header], body)).await;
        server.stays_quiet(if header.starts_with("Keep") { 600 } else { 0 }).await;
        assert_ne!(server.serve(&*transport, call(2, MODERN)).await.connection, first.connection);
    }
}

#[tokio::test]
async fn a_request_that_was_written_is_never_sent_again() {
    let (mut server, transport) = pair().await;
    for partial in [
        "",
        "HTTP/1.1 200 OK\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{",
        "HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n{",
    ] {
        server.serve(&*transport, call(1, LEGACY)).await;
        let pending = start(&*transport, call(2, LEGACY));
        let seen = server.next().await;
        seen.write(partial).await;
        seen.hang_up().await;
        fails(pending.outcome().await, Interrupted, RAN, "broke");
    }
    server.stays_quiet(100).await;
}

#[tokio::test]
async fn a_refused_connection_did_not_run() {
    let unheard = tokio::net::TcpSocket::new_v4().unwrap();
    unheard.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let origin = format!("http://{}", unheard.local_addr().unwrap());
    let (transport, _) =
        connect(Endpoint::builder(&format!("{origin}/hush?key=hush")).connect_timeout(Duration::from_secs(3))).await;
    let error = fails(transport.request(call(1, MODERN)).response().await, Connect, NOT_RUN, &origin);
    assert!(!error.to_string().contains("hush"));
}

#[tokio::test]
async fn connecting_has_a_deadline() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = Endpoint::builder(&format!("https://{}", silent.local_addr().unwrap()));
    let (transport, _) = connect(endpoint.connect_timeout(Duration::from_millis(200))).await;
    fails(soon(transport.request(call(1, MODERN)).response()).await, Connect, NOT_RUN, "cannot connect");
}

#[tokio::test]
async fn dropping_the_transport_leaves_no_connection_or_task() {
    let (mut server, transport) = pair().await;
    let seen = server.serve(&*transport, call(1, MODERN)).await;
    drop(transport);
    seen.closed().await;
    server.stays_quiet(20).await;
    assert_eq!(tokio::runtime::Handle::current().metrics().num_alive_tasks(), 1, "only the listener is left");
}

//! Large, compressed and endless replies.

use crate::{connect, mock::*, pair};
use async_compression::tokio::bufread::{BrotliEncoder, GzipEncoder, ZlibEncoder};
use mcp_protocol::transport::{Limits, Transport, TransportErrorKind::*};
use tokio::io::{AsyncRead, AsyncReadExt};

const LIMIT: usize = 1 << 20;

async fn limited() -> (Server, Box<dyn Transport>) {
    let (server, mut limits) = (Server::start().await, Limits::default());
    limits.max_message_bytes = LIMIT;
    let (transport, _) = connect(server.endpoint().limits(limits)).await;
    (server, transport)
}

/// A response of exactly `length` bytes.
fn sized(length: usize, filler: &str) -> String {
    let start = r#"{"jsonrpc":"2.0","id":1,"result":{"text":""#;
    format!("{start}{}\"}}}}", filler.repeat(length - start.len() - 3))
}

async fn all(mut encoder: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).await.unwrap();
    bytes
}

#[tokio::test]
async fn large_results_arrive_whole_and_keep_their_connection() {
    let (mut server, transport) = pair().await;
    let mut kept = Vec::new();
    for (length, filler) in [(50 << 20, "a"), (200_000, "b"), (20 << 20, "c"), (100_000, "d")] {
        let body = sized(length, filler);
        let (seen, outcome) = server.play(&*transport, call(1, MODERN), reply(200, &[JSON], &body)).await;
        assert!(outcome.unwrap().frame() == &body && seen.connection == 0);
        kept.push(body);
    }
    let mut responses = Vec::new();
    for body in &kept {
        let pending = start(&*transport, call(1, MODERN));
        server.next().await.stream(&event(body)).await;
        responses.push(pending.outcome().await.unwrap());
    }
    assert!(responses.iter().zip(&kept).all(|(response, body)| response.frame() == body));
}

#[tokio::test]
async fn the_limit_is_exact() {
    let (mut server, transport) = limited().await;
    for length in [LIMIT, LIMIT + 1] {
        let body = sized(length, "x");
        let chunked = format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{length:x}\r\n{body}\r\n0\r\n\r\n");
        let stream = reply(200, &["Content-Type: text/event-stream"], event(&body));
        for reply in [reply(200, &[JSON], &body), chunked.into(), stream] {
            let (_, outcome) = server.play(&*transport, call(1, MODERN), reply).await;
            assert_eq!(
                outcome.map(|response| response.frame().len()).map_err(|error| error.kind()),
                if length == LIMIT { Ok(LIMIT) } else { Err(Limit) }
            );
        }
    }
}

#[tokio::test]
async fn endless_replies_are_refused() {
    let (mut server, transport) = limited().await;
    let block = "x".repeat(64 << 10);
    let lines = format!("data: {block}\n");
    for (kind, start_with, repeat) in [
        ("text/event-stream", "data: ", &block),
        ("text/event-stream", ": ", &block),
        ("text/event-stream", "", &lines),
        ("application/json", "[", &block),
    ] {
        let pending = start(&*transport, call(1, LEGACY));
        let seen = server.next().await;
        seen.write(format!("HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\n\r\n{start_with}")).await;
        while seen.write(repeat).await {}
        fails(pending.outcome().await, Limit, RAN, "max_message_bytes");
    }
}

#[tokio::test]
async fn compressed_replies_are_decoded() {
    let (mut server, transport) = pair().await;
    for (kind, text) in [(JSON, result(1)), ("Content-Type: text/event-stream", event(result(1)))] {
        let (head, tail) = text.as_bytes().split_at(9);
        let encodings = [
            ("gzip", all(GzipEncoder::new(text.as_bytes())).await),
            ("X-GZIP", [all(GzipEncoder::new(head)).await, all(GzipEncoder::new(tail)).await].concat()),
            ("deflate", all(ZlibEncoder::new(text.as_bytes())).await),
            ("br", all(BrotliEncoder::new(text.as_bytes())).await),
            ("identity", text.clone().into()),
        ];
        for (name, body) in encodings {
            let encoded = reply(200, &[kind, &format!("Content-Encoding: {name}")], body);
            assert_eq!(server.play(&*transport, call(1, MODERN), encoded).await.1.unwrap().frame(), &result(1));
        }
    }
    for (name, words) in [("gzip", "cannot decode"), ("lzma", "lzma is not supported")] {
        let garbled = reply(200, &[&format!("Content-Encoding: {name}")], result(1));
        fails(server.play(&*transport, call(1, MODERN), garbled).await.1, Protocol, RAN, words);
    }
}

#[tokio::test]
async fn a_bomb_is_limited_after_decoding() {
    let (mut server, transport) = limited().await;
    let bomb = all(GzipEncoder::new(&vec![b' '; 1 << 20][..])).await.repeat(500);
    assert!(bomb.len() < LIMIT);
    for kind in [JSON, "Content-Type: text/event-stream"] {
        let (_, outcome) =
            server.play(&*transport, call(1, MODERN), reply(200, &[kind, "Content-Encoding: gzip"], &bomb)).await;
        fails(outcome, Limit, RAN, "max_message_bytes");
    }
}

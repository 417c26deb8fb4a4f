//! Decoding and framing, without I/O.
#![allow(missing_docs)] // `criterion_group!` declares a public function.

use bytes::Bytes;
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use futures::StreamExt;
use mcp_protocol::jsonrpc::{Message, Response, ResponseError};
use mcp_protocol::model::{CallToolResult, Page, Tool};
use mcp_protocol::transport::{Limits, LineReader};
use serde_json::{Value, json};

fn response(result: &Value, id_last: bool) -> Bytes {
    match id_last {
        true => format!(r#"{{"result":{result},"jsonrpc":"2.0","id":7}}"#).into(),
        false => format!(r#"{{"jsonrpc":"2.0","id":7,"result":{result}}}"#).into(),
    }
}

fn text_result(lines: usize) -> Value {
    json!({ "content": [{ "type": "text", "text": "a \"line\" of prose, déjà vu\n".repeat(lines) }] })
}

fn decode<T>(criterion: &mut Criterion, name: &str, result: &Value, read: fn(&Response) -> Result<T, ResponseError>) {
    let mut group = criterion.benchmark_group("decode");
    for (order, id_last) in [("id first", false), ("id last", true)] {
        let frame = response(result, id_last);
        group.throughput(Throughput::Bytes(frame.len() as u64));
        group.bench_function(BenchmarkId::new(name, order), |bencher| {
            bencher.iter(|| match Message::parse(frame.clone()) {
                Some(Message::Response(response)) => read(&response).unwrap(),
                other => panic!("not a response: {other:?}"),
            });
        });
    }
}

fn decoding(criterion: &mut Criterion) {
    let tool = |n| json!({ "name": format!("tool{n}"), "inputSchema": { "type": "object", "required": ["query"] } });
    decode::<CallToolResult>(criterion, "small text", &text_result(1), Response::result);
    decode::<CallToolResult>(criterion, "1 MiB of text", &text_result(36_000), Response::result);
    let tools = json!({ "tools": (0..1000).map(tool).collect::<Vec<_>>() });
    decode(criterion, "1,000 tools", &tools, |response| Page::read::<Tool, _>(response, &|tool| tool));
}

fn framing(criterion: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let mut group = criterion.benchmark_group("frame");
    for (name, lines, frames) in [("10,000 small", 1, 10_000), ("one of 16 MiB", 576_000, 1)] {
        let input = [&response(&text_result(lines), false)[..], b"\n"].concat().repeat(frames);
        group.throughput(Throughput::Bytes(input.len() as u64));
        group.bench_function(name, |bencher| {
            bencher
                .iter(|| assert_eq!(runtime.block_on(LineReader::new(&input[..], Limits::default()).count()), frames));
        });
    }
}

criterion_group!(benches, decoding, framing);
criterion_main!(benches);

//! Routing, and the paths that no peer has, each at a size and at ten or a hundred times that.
#![allow(missing_docs)] // `criterion_group!` declares a public function.

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use mcp_client::config::RemoteKind;
use mcp_client::protocol::transport::Memory;
use mcp_client::{Config, Hub, Server};
use mcp_conformance::sample::{Era, Sample};
use serde_json::{Value, json};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::runtime::{Builder, Runtime};

/// Lists 100 tools, and answers every call with nothing.
async fn serve(pipe: DuplexStream) {
    let schema =
        json!({ "type": "object", "properties": { "query": { "type": "string" }, "tags": { "type": "array" } } });
    let tools: Vec<_> = (0..100).map(|n| json!({ "name": format!("tool{n}"), "inputSchema": schema })).collect();
    let (mut pipe, mut line) = (BufReader::new(pipe), String::new());
    while let Ok(1..) = pipe.read_line(&mut line).await {
        let request: Value = serde_json::from_str(&std::mem::take(&mut line)).unwrap();
        let result = match request["method"].as_str() {
            Some("server/discover") => json!({ "supportedVersions": ["2026-07-28"] }),
            Some("tools/list") => json!({ "tools": tools }),
            _ => json!({}),
        };
        let response = json!({ "jsonrpc": "2.0", "id": request["id"], "result": result });
        pipe.write_all(format!("{response}\n").as_bytes()).await.unwrap();
    }
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn catalogs(criterion: &mut Criterion) {
    let runtime = runtime();
    for servers in [1, 10, 100] {
        let add = |config: Config, n| config.server(format!("s{n}"), Server::custom(Memory::new(serve)));
        let hub = runtime.block_on(Hub::connect((0..servers).fold(Config::default(), add))).unwrap();
        let tools = hub.catalog().len();
        criterion.bench_function(&format!("routed call/{tools} tools"), |bencher| {
            bencher.iter(|| runtime.block_on(hub.call("s0__tool50", ()).into_future()).unwrap());
        });
        criterion
            .bench_function(&format!("export/{tools} tools"), |bencher| bencher.iter(|| hub.catalog().to_openai()));
    }
}

fn large_messages(criterion: &mut Criterion) {
    let runtime = runtime();
    let sse = runtime.block_on(Sample::new(Era::Legacy).sse()).unwrap();
    let config = Config::default()
        .server("pipe", Server::custom(Memory::new(serve)))
        .server("sse", Server::remote(RemoteKind::Sse, sse.url()));
    let hub = runtime.block_on(Hub::connect(config)).unwrap();
    for (name, tool) in [("arguments", "pipe__tool0"), ("legacy SSE echo", "sse__echo")] {
        let mut group = criterion.benchmark_group(name);
        for bytes in [100, 100_000, 1_000_000, 10_000_000] {
            let arguments = json!({ "text": "a \"line\"\n".repeat(bytes / 10) });
            group.bench_function(BenchmarkId::new("bytes", bytes), |bencher| {
                bencher.iter(|| runtime.block_on(hub.call(tool, &arguments).into_future()).unwrap());
            });
        }
    }
}

fn config_files(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    for servers in [1_000, 10_000] {
        let entry =
            |n| (format!("s{n}"), json!({ "command": "npx", "args": ["-y", "package"], "env": { "KEY": "${PATH}" } }));
        std::fs::write(&path, json!({ "mcpServers": Value::from_iter((0..servers).map(entry)) }).to_string()).unwrap();
        criterion.bench_function(&format!("config/{servers} servers"), |bencher| {
            bencher.iter(|| Config::load(&path).unwrap())
        });
    }
}

fn brief() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
}

criterion_group!(name = benches; config = brief(); targets = catalogs, large_messages, config_files);
criterion_main!(benches);

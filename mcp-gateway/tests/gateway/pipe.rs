//! One client on a pipe.

use crate::rig::*;
use mcp_client::{Config, Host, Hub};
use mcp_gateway::{Gateway, Settings};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex};

struct Pipe {
    input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
}

impl Pipe {
    fn start(config: Config) -> Self {
        let ((input, read), (write, output)) = (duplex(1 << 16), duplex(1 << 16));
        let gateway = Gateway::start(Hub::builder(config), Host::default(), Settings::default()).unwrap();
        tokio::spawn(gateway.serve_lines(read, write, std::future::pending()));
        Self { input, output: BufReader::new(output).lines() }
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.input.write_all(format!("{message}\r\n\n").as_bytes()).await.unwrap();
    }

    async fn call(&mut self, id: i32, params: Value) {
        self.send(json!({"id": id, "method": "tools/call", "params": params})).await;
    }

    async fn next(&mut self) -> Option<Value> {
        let line = tokio::time::timeout(PATIENCE, self.output.next_line()).await.unwrap().unwrap()?;
        Some(serde_json::from_str(&line).unwrap())
    }

    async fn shake_hands(&mut self) {
        self.send(json!({"id": 0, "method": "initialize", "params": hello("2025-11-25")})).await;
        assert_eq!(self.next().await.unwrap()["result"]["serverInfo"]["name"], "weft");
        self.send(json!({"method": "notifications/initialized"})).await;
    }
}

#[tokio::test]
async fn requests_are_answered_after_the_input_ends() {
    let mut pipe = Pipe::start(sample().1);
    pipe.input.write_all(b"not json\n").await.unwrap();
    pipe.call(1, json!({"name": "s__slow", "arguments": {"steps": 2, "delay_ms": 20}})).await;
    pipe.input.shutdown().await.unwrap();
    assert_eq!(pipe.next().await.unwrap()["error"]["code"], -32700);
    assert_eq!(text(&pipe.next().await.unwrap()["result"]), "Finished 2 steps");
    assert_eq!(pipe.next().await, None);
}

#[tokio::test]
async fn a_cancelled_request_gets_no_response() {
    let (server, config) = sample();
    let mut pipe = Pipe::start(config);
    pipe.call(1, json!({"name": "s__slow", "arguments": {"steps": 9999}})).await;
    eventually("it runs", async || server.calls_running() == 1).await;
    pipe.send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    eventually("it stops", async || server.calls_running() == 0).await;
    pipe.send(json!({"id": 2, "method": "ping"})).await;
    assert_eq!(pipe.next().await.unwrap()["id"], 2);
}

#[tokio::test]
async fn the_only_client_gets_every_question_and_change() {
    let mut pipe = Pipe::start(both_eras());
    pipe.shake_hands().await;
    pipe.call(1, json!({"name": "old__test_elicitation"})).await;
    let form = pipe.next().await.unwrap();
    pipe.call(2, json!({"name": "old__test_input_required_result_list_roots"})).await;
    let roots = pipe.next().await.unwrap();
    assert_eq!([&form["method"], &roots["method"]], ["elicitation/create", "roots/list"]);

    pipe.send(json!({"id": roots["id"], "result": {"roots": [{"uri": "file:///work"}]}})).await;
    assert!(text(&pipe.next().await.unwrap()["result"]).contains("file:///work"));
    pipe.call(3, json!({"name": "new__test_trigger_tool_change"})).await;
    let heard = [pipe.next().await.unwrap(), pipe.next().await.unwrap()];
    assert!(heard.iter().any(|message| message["method"] == "notifications/tools/list_changed"), "{heard:?}");

    pipe.input.shutdown().await.unwrap();
    assert!(text(&pipe.next().await.unwrap()["result"]).contains("decline"), "nobody is left to answer the form");
}

#[tokio::test]
async fn a_client_that_reads_late_gets_every_response() {
    let mut pipe = Pipe::start(sample().1);
    let (large, count) = ("x".repeat(1 << 20), 6);
    let request = |id| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "s__echo", "arguments": {"text": large}}});
    let lines: String = (0..count).map(|id| format!("{}\n", request(id))).collect();
    let mut input = std::mem::replace(&mut pipe.input, duplex(1).0);
    tokio::spawn(async move { input.write_all(lines.as_bytes()).await });
    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    for _ in 0..count {
        assert_eq!(text(&pipe.next().await.unwrap()["result"]).len(), large.len());
    }
}

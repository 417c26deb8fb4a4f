//! A 2025-11-25 server that runs its tool as a task, and asks a question in it.

use crate::rig::*;
use mcp_client::{Config, Server};
use mcp_protocol::transport::Memory;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

fn task_meta() -> Value {
    json!({"io.modelcontextprotocol/related-task": {"taskId": "task-1"}})
}

/// The task's result holds the answer to its question, as it arrived.
async fn serve(pipe: impl AsyncRead + AsyncWrite) {
    let (read, mut write) = tokio::io::split(pipe);
    let (mut lines, mut waiting) = (BufReader::new(read).lines(), Value::Null);
    let task =
        json!({"taskId": "task-1", "status": "input_required", "createdAt": "", "lastUpdatedAt": "", "ttl": null});
    while let Ok(Some(line)) = lines.next_line().await {
        let message: Value = serde_json::from_str(&line).unwrap();
        let answer = |result: Value| json!({"id": message["id"], "result": result});
        let mut reply = match message["method"].as_str() {
            _ if message["id"].is_null() => continue,
            Some("initialize") => answer(json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}, "tasks": {"requests": {"tools": {"call": {}}}}},
            })),
            Some("tools/list") => {
                answer(json!({"tools": [{"name": "long", "execution": {"taskSupport": "required"}}]}))
            }
            Some("tools/call") => answer(json!({"task": task})),
            Some("tasks/get") => answer(task.clone()),
            Some("tasks/result") => {
                waiting = message["id"].clone();
                let form = json!({"type": "object", "properties": {"name": {"type": "string"}}});
                let params = json!({"message": "Who?", "requestedSchema": form, "_meta": task_meta()});
                json!({"id": "question", "method": "elicitation/create", "params": params})
            }
            Some(_) => json!({"id": message["id"], "error": {"code": -32601, "message": "Method not found"}}),
            None => {
                let result = json!({"content": [], "structuredContent": message["result"], "_meta": task_meta()});
                json!({"id": waiting, "result": result})
            }
        };
        reply["jsonrpc"] = "2.0".into();
        write.write_all(format!("{reply}\n").as_bytes()).await.unwrap();
    }
}

#[tokio::test]
async fn the_server_is_told_its_task_with_each_answer_and_the_client_never() {
    let rig = Rig::start(Config::default().server("s", Server::custom(Memory::new(serve))), settings()).await;
    for client in rig.both(ALL).await {
        let (result, questions) = client.converse("tools/call", json!({"name": "s__long"}), &accept("Ada")).await;
        assert_eq!(result["structuredContent"]["content"]["name"], "Ada", "{result}");
        assert_eq!(result["structuredContent"]["_meta"], task_meta());
        assert_eq!(questions[0]["params"]["message"], "Who?");
        assert!(!format!("{} {}", questions[0], result["_meta"]).contains("task-1"), "{questions:?} {result}");
    }
}

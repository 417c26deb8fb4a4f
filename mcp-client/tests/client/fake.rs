//! A server that is healthy except where a test's script says otherwise.

use mcp_client::protocol::transport::Memory;
use mcp_client::{Client, ClientBuilder, Config, EventKind, Events, Hub, Server};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc;

pub(crate) const MODERN: &str = "2026-07-28";

/// What to do about one message.
#[derive(Clone)]
pub(crate) enum Act {
    Healthy,
    Result(Value),
    Error(i64, Value),
    Silent,
    Exit,
    Send(Value),
    Wait(u64),
    Steps(Vec<Act>),
}

type Script = dyn Fn(&str, &Value, usize) -> Act + Send + Sync;

#[derive(Clone)]
pub(crate) struct Fake {
    modern: bool,
    capabilities: Value,
    pub(crate) tools: Arc<Mutex<Vec<Value>>>,
    script: Arc<Script>,
    log: Arc<Mutex<Vec<Value>>>,
    /// The way to each connection's client. `None` closes it.
    lines: Arc<Mutex<Vec<mpsc::UnboundedSender<Option<Value>>>>>,
    pub(crate) label: &'static str,
}

impl Fake {
    pub(crate) fn new(modern: bool) -> Self {
        let fake = Self {
            modern,
            capabilities: json!({ "tools": {} }),
            tools: Arc::default(),
            script: Arc::new(|_, _, _| Act::Healthy),
            log: Arc::default(),
            lines: Arc::default(),
            label: "",
        };
        fake.with_tools(&["echo"])
    }

    pub(crate) fn both_eras() -> [Self; 2] {
        [Self::new(true), Self::new(false)]
    }

    pub(crate) fn with_tools(self, names: &[&str]) -> Self {
        *self.tools.lock().unwrap() =
            names.iter().map(|name| json!({ "name": name, "inputSchema": { "type": "object" } })).collect();
        self
    }

    pub(crate) fn with_tool(self, tool: Value) -> Self {
        *self.tools.lock().unwrap() = vec![tool];
        self
    }

    pub(crate) fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub(crate) fn offering(self, capabilities: Value) -> Self {
        Self { capabilities, ..self }
    }

    /// `script` gets the method, the whole message, and how many of that method came before.
    pub(crate) fn script(self, script: impl Fn(&str, &Value, usize) -> Act + Send + Sync + 'static) -> Self {
        Self { script: Arc::new(script), ..self }
    }

    /// Does `acts` for the first requests of `method`, and is healthy afterwards.
    pub(crate) fn on(self, method: &'static str, acts: impl Into<Vec<Act>>) -> Self {
        let (acts, before) = (acts.into(), self.script.clone());
        self.script(move |m, message, n| {
            acts.get(n).filter(|_| m == method).cloned().unwrap_or_else(|| before(m, message, n))
        })
    }

    pub(crate) fn always(self, method: &'static str, act: Act) -> Self {
        let before = self.script.clone();
        self.script(move |m, message, n| if m == method { act.clone() } else { before(m, message, n) })
    }

    pub(crate) fn is_modern(&self) -> bool {
        self.modern
    }

    /// The messages received with `method`, which is `""` for responses.
    pub(crate) fn got(&self, method: &str) -> Vec<Value> {
        self.log.lock().unwrap().iter().filter(|it| it["method"].as_str().unwrap_or("") == method).cloned().collect()
    }

    pub(crate) fn methods(&self) -> Vec<String> {
        self.log.lock().unwrap().iter().filter_map(|it| Some(it["method"].as_str()?.to_owned())).collect()
    }

    pub(crate) fn starts(&self) -> usize {
        self.lines.lock().unwrap().len()
    }

    pub(crate) fn running(&self) -> usize {
        self.lines.lock().unwrap().iter().filter(|line| !line.is_closed()).count()
    }

    /// Notifies the client, on its latest subscription if it has one.
    pub(crate) fn notify(&self, method: &str, mut params: Value) {
        if let Some(listen) = self.got("subscriptions/listen").last() {
            params["_meta"] = json!({ "io.modelcontextprotocol/subscriptionId": listen["id"] });
        }
        self.send(notification(method, params));
    }

    pub(crate) fn send(&self, message: Value) {
        self.lines.lock().unwrap().last().unwrap().send(Some(message)).unwrap();
    }

    pub(crate) fn kill(&self) {
        self.lines.lock().unwrap().last().unwrap().send(None).unwrap();
    }

    pub(crate) fn memory(&self) -> Memory {
        let fake = self.clone();
        Memory::new(move |pipe| fake.clone().serve(pipe))
    }

    pub(crate) fn server(&self) -> Server {
        Server::custom(self.memory())
    }

    pub(crate) fn builder(&self) -> ClientBuilder {
        Client::builder("s", self.memory())
    }

    pub(crate) async fn client(&self) -> Client {
        self.builder().connect().await.unwrap()
    }

    async fn serve(self, pipe: DuplexStream) {
        let (read, mut write) = tokio::io::split(pipe);
        let (mut lines, (out, mut outgoing)) = (BufReader::new(read).lines(), mpsc::unbounded_channel());
        self.lines.lock().unwrap().push(out.clone());
        loop {
            tokio::select! {
                biased;
                message = outgoing.recv() => match message.flatten() {
                    Some(message) => drop(write.write_all(format!("{message}\n").as_bytes()).await),
                    None => return,
                },
                line = lines.next_line() => {
                    let Ok(Some(line)) = line else { return };
                    let message: Value = serde_json::from_str(&line).unwrap();
                    let method = message["method"].as_str().unwrap_or("");
                    let earlier = self.log.lock().unwrap().iter().rev().take(100).filter(|it| it["method"] == method).count();
                    let act = (self.script)(method, &message, earlier);
                    self.log.lock().unwrap().push(message.clone());
                    tokio::spawn(self.clone().perform(act, message, out.clone()));
                }
            }
        }
    }

    async fn perform(self, act: Act, message: Value, out: mpsc::UnboundedSender<Option<Value>>) {
        let mut acts = vec![act];
        while let Some(act) = acts.pop() {
            let id = &message["id"];
            let _ = match act {
                Act::Healthy if id.is_null() || message["method"].is_null() => continue,
                Act::Healthy => {
 acts.push(self.healthy(&message));
 continue;
}
                Act::Steps(steps) => {
 acts.extend(steps.into_iter().rev());
 continue;
}
                Act::Silent => continue,
                Act::Wait(millis) => {
                    tokio::time::sleep(Duration::from_millis(millis)).await;
                    continue;
                }
                Act::Exit => out.send(None),
                Act::Send(message) => out.send(Some(message)),
                Act::Result(result) => out.send(Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))),
                Act::Error(code, data) => {
                    out.send(Some(json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": format!("refusal {code}"), "data": data } })))
                }
            };
        }
    }

    fn healthy(&self, message: &Value) -> Act {
        let params = &message["params"];
        Act::Result(match (message["method"].as_str().unwrap(), self.modern) {
            ("server/discover", true) => {
                json!({ "supportedVersions": [MODERN], "capabilities": self.capabilities, "instructions": "be kind" })
            }
            ("initialize", true) => return Act::Error(-32022, json!({ "supported": [MODERN] })),
            ("initialize", false) => {
                json!({ "protocolVersion": params["protocolVersion"], "capabilities": self.capabilities, "instructions": "be kind" })
            }
            ("subscriptions/listen", true) => {
                let meta = json!({ "io.modelcontextprotocol/subscriptionId": message["id"] });
                return Act::Send(notification(
                    "subscriptions/acknowledged",
                    json!({ "notifications": params["notifications"], "_meta": meta }),
                ));
            }
            ("tools/list", _) => json!({ "tools": *self.tools.lock().unwrap() }),
            ("tools/call", _) => {
                let text = format!("{}{}", self.label, params["name"].as_str().unwrap());
                json!({ "content": [{ "type": "text", "text": text }], "structuredContent": params["arguments"] })
            }
            ("ping" | "resources/subscribe" | "resources/unsubscribe" | "logging/setLevel", false) => json!({}),
            _ => return Act::Error(-32601, Value::Null),
        })
    }
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params })
}

pub(crate) fn slowly(millis: u64) -> Act {
    Act::Steps(vec![Act::Wait(millis), Act::Healthy])
}

pub(crate) fn refusal(code: i64) -> Act {
    Act::Error(code, Value::Null)
}

pub(crate) fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// On a paused clock, lets every task run until it waits.
pub(crate) async fn settle() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}

pub(crate) fn config<const N: usize>(servers: [(&str, Server); N]) -> Config {
    servers.into_iter().fold(Config::default(), |config, (name, server)| config.server(name, server))
}

pub(crate) async fn hub<const N: usize>(servers: [(&str, Server); N]) -> Hub {
    Hub::connect(config(servers)).await.unwrap()
}

pub(crate) fn names(hub: &Hub) -> Vec<String> {
    hub.catalog().iter().map(|tool| tool.name.to_string()).collect()
}

/// The next event that `wanted` accepts.
pub(crate) async fn next(events: &mut Events, wanted: impl Fn(&EventKind) -> bool) -> EventKind {
    let found = async {
        loop {
            let event = events.recv().await.expect("the events ended");
            if wanted(&event.kind) {
                return event.kind;
            }
        }
    };
    tokio::time::timeout(secs(600), found).await.expect("no such event came")
}

#[track_caller]
pub(crate) fn assert_says(error: &mcp_client::Error, words: &[&str]) {
    let text = error.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text:?} lacks one of {words:?}");
}

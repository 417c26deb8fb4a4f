//! A gateway on a loopback port, and a client that is only HTTP and `serde_json`.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::{HeaderMap, body::Incoming};
use mcp_client::{Config, Host, Hub, Server};
use mcp_conformance::sample::{Era, Sample};
use mcp_gateway::{Gateway, Settings, Token};
use mcp_protocol::transport::Memory;
use serde_json::{Value, json};
use std::{net::SocketAddr, time::Duration};
use tokio::{net::TcpStream, sync::oneshot, task::JoinHandle};

pub(crate) const ALL: &str = "token-for-all";
pub(crate) const OTHER: &str = "another-token-for-all";
pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn fixture(is_modern: bool) -> Server {
    Server::custom(Memory::new(move |pipe| {
        let (read, write) = tokio::io::split(pipe);
        crate::fixture::serve(is_modern, read, write)
    }))
}

/// The servers `new` and `old`.
pub(crate) fn both_eras() -> Config {
    Config::default().server("new", fixture(true)).server("old", fixture(false))
}

pub(crate) fn sample() -> (Sample, Config) {
    let sample = Sample::new(Era::Both);
    let config = Config::default().server("s", Server::custom(sample.memory()));
    (sample, config)
}

pub(crate) fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.tokens = vec![Token::new(ALL), Token::new(OTHER)];
    settings
}

pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, poll).await.unwrap_or_else(|_| panic!("it never happened that {what}"));
}

pub(crate) struct Rig {
    pub(crate) address: SocketAddr,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<()>,
}

impl Rig {
    pub(crate) async fn start(config: Config, settings: Settings) -> Self {
        Self::serve(Gateway::start(Hub::builder(config), Host::default(), settings).unwrap()).await
    }

    pub(crate) async fn serve(gateway: Gateway) -> Self {
        Self::on(gateway.listen("127.0.0.1:0".parse().unwrap()).await.unwrap())
    }

    pub(crate) fn on(listener: mcp_gateway::Listener) -> Self {
        let (address, (stop, stopped)) = (listener.address(), oneshot::channel());
        Self { address, stop, serving: tokio::spawn(listener.serve(async { _ = stopped.await })) }
    }

    pub(crate) async fn stop(self) {
        drop(self.stop);
        self.serving.await.unwrap();
    }

    /// A client like `curl`.
    pub(crate) fn bare(&self, token: &str) -> Client {
        let client = Client { address: self.address, headers: Vec::new(), meta: Value::Null };
        client.with("host", &self.address.to_string()).with("authorization", &format!("Bearer {token}"))
    }

    pub(crate) fn modern(&self, token: &str) -> Client {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": MODERN,
            "io.modelcontextprotocol/clientCapabilities": capabilities(),
            "io.modelcontextprotocol/logLevel": "info",
        });
        Client { meta, ..self.bare(token).streaming().with("mcp-protocol-version", MODERN) }
    }

    pub(crate) async fn legacy(&self, token: &str, version: &str) -> Client {
        let client = self.bare(token).streaming();
        let mut reply = client.request("initialize", hello(version)).await;
        assert_eq!(reply.result().await["protocolVersion"], version);
        let client = client.with("mcp-session-id", reply.headers["mcp-session-id"].to_str().unwrap());
        assert_eq!(client.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await.status, 202);
        client
    }

    pub(crate) async fn both(&self, token: &str) -> [Client; 2] {
        [self.modern(token), self.legacy(token, "2025-11-25").await]
    }
}

fn capabilities() -> Value {
    json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}})
}

pub(crate) fn hello(version: &str) -> Value {
    json!({"protocolVersion": version, "capabilities": capabilities(), "clientInfo": {"name": "test", "version": "1"}})
}

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) address: SocketAddr,
    headers: Vec<(String, String)>,
    pub(crate) meta: Value,
}

impl Client {
    /// Sets a header, or with no value takes it away.
    pub(crate) fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(known, _)| known != name);
        client.headers.extend((!value.is_empty()).then(|| (name.to_owned(), value.to_owned())));
        client
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        &self.headers.iter().find(|(known, _)| known == name).unwrap().1
    }

    fn streaming(&self) -> Self {
        self.with("accept", "application/json, text/event-stream")
    }

    pub(crate) fn is_modern(&self) -> bool {
        !self.meta.is_null()
    }

    pub(crate) async fn http(&self, method: &str, path: &str, body: impl Into<Bytes>) -> Reply {
        let socket = hyper_util::rt::TokioIo::new(TcpStream::connect(self.address).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(socket).await.unwrap();
        tokio::spawn(connection);
        let request = hyper::Request::builder().method(method).uri(path);
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let (head, body) =
            sender.send_request(request.body(Full::new(body.into())).unwrap()).await.unwrap().into_parts();
        Reply { status: head.status.as_u16(), headers: head.headers, body, buffer: Vec::new() }
    }

    pub(crate) async fn post(&self, message: &Value) -> Reply {
        self.http("POST", "/mcp", message.to_string()).await
    }

    /// Every request has the id 1.
    pub(crate) async fn request(&self, method: &str, mut params: Value) -> Reply {
        let mut client = self.clone();
        if let Some(meta) = self.meta.as_object() {
            meta.iter().for_each(|(key, value)| params["_meta"][key] = value.clone());
            let name = params["name"].as_str().or(params["uri"].as_str()).unwrap_or_default();
            client = self.with("mcp-method", method).with("mcp-name", name);
        }
        client.post(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).await
    }

    pub(crate) async fn result(&self, method: &str, params: Value) -> Value {
        self.request(method, params).await.result().await
    }

    pub(crate) async fn error(&self, method: &str, params: Value) -> Value {
        let response = self.request(method, params).await.last().await;
        response.get("error").unwrap_or_else(|| panic!("{response} is no error")).clone()
    }

    pub(crate) async fn call(&self, name: &str, arguments: Value) -> Value {
        self.result("tools/call", json!({"name": name, "arguments": arguments})).await
    }

    /// The names, or else the URIs, in a list.
    pub(crate) async fn list(&self, kind: &str) -> Vec<String> {
        let key = if kind == "resources" { "uri" } else { "name" };
        let listed = self.result(&format!("{kind}/list"), json!({})).await;
        listed[kind].as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
    }

    /// Makes a request and answers its questions, as its era does. Gives the result, and the questions.
    pub(crate) async fn converse(&self, method: &str, mut params: Value, answer: &Value) -> (Value, Vec<Value>) {
        let mut questions = Vec::new();
        loop {
            let mut reply = self.request(method, params.clone()).await;
            let mut message = reply.next().await.unwrap();
            while message["method"].is_string() {
                assert!(!self.is_modern(), "a modern client was sent {message}");
                self.post(&json!({"jsonrpc": "2.0", "id": message["id"], "result": answer})).await;
                questions.push(std::mem::replace(&mut message, reply.next().await.unwrap()));
            }
            let result = &message["result"];
            let Some(asked) = result["inputRequests"].as_object() else { return (result.clone(), questions) };
            questions.extend(asked.values().cloned());
            params = retry(&params, result, answer);
        }
    }
}

/// `params` with `answer` to each question of `interim`.
pub(crate) fn retry(params: &Value, interim: &Value, answer: &Value) -> Value {
    let mut params = params.clone();
    let keys = interim["inputRequests"].as_object().unwrap().keys();
    params["inputResponses"] = Value::Object(keys.map(|key| (key.clone(), answer.clone())).collect());
    params["requestState"] = interim["requestState"].clone();
    params
}

pub(crate) fn accept(name: &str) -> Value {
    json!({"action": "accept", "content": {"name": name}})
}

pub(crate) fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result} has no text"))
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    body: Incoming,
    buffer: Vec<u8>,
}

impl Reply {
    /// The next message of an event stream, or the body of anything else.
    pub(crate) async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(end) = self.buffer.windows(2).position(|pair| pair == b"\n\n") {
                let event = String::from_utf8(self.buffer.drain(..end + 2).collect()).unwrap();
                match event.lines().find_map(|line| line.strip_prefix("data: ")) {
                    Some(data) => return Some(serde_json::from_str(data).unwrap()),
                    None => continue,
                }
            }
            match tokio::time::timeout(PATIENCE, self.body.frame()).await.expect("the gateway is silent") {
                Some(frame) => self.buffer.extend(frame.unwrap().into_data().unwrap()),
                None => return serde_json::from_slice(&std::mem::take(&mut self.buffer)).ok(),
            }
        }
    }

    pub(crate) async fn all(&mut self) -> Vec<Value> {
        let mut messages = Vec::new();
        while let Some(message) = self.next().await {
            messages.push(message);
        }
        messages
    }

    pub(crate) async fn last(&mut self) -> Value {
        self.all().await.pop().expect("there is no message")
    }

    pub(crate) async fn result(&mut self) -> Value {
        let response = self.last().await;
        response.get("result").unwrap_or_else(|| panic!("{response} has no result")).clone()
    }
}

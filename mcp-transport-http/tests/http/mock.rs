//! An HTTP server that hands each request to the test, which writes the reply byte for byte.

use futures::StreamExt;
use mcp_protocol::ProtocolVersion;
use mcp_protocol::jsonrpc::{Message, Request, Response};
use mcp_protocol::transport::{Call, Transport, TransportError, TransportErrorKind};
use mcp_transport_http::{Endpoint, EndpointBuilder};
use serde_json::{Value, json};
use std::{io, net::SocketAddr, sync::Arc, time::Duration};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::JoinHandle;

pub(crate) const MODERN: ProtocolVersion = ProtocolVersion::V2026_07_28;
pub(crate) const LEGACY: ProtocolVersion = ProtocolVersion::V2025_11_25;
pub(crate) const JSON: &str = "Content-Type: application/json";

pub(crate) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    requests: mpsc::UnboundedReceiver<Seen>,
}

/// A request, and the connection to answer it on.
pub(crate) struct Seen {
    /// Such as `POST /mcp`.
    pub(crate) line: String,
    pub(crate) body: Value,
    #[allow(dead_code, reason = "only the OAuth tests read it")]
    pub(crate) bytes: Vec<u8>,
    /// Connections are numbered from zero.
    pub(crate) connection: usize,
    headers: Vec<(String, String)>,
    writer: Arc<Mutex<WriteHalf<Box<dyn Io>>>>,
    open: watch::Receiver<()>,
}

impl Server {
    pub(crate) async fn start() -> Self {
        Self::behind(|tcp| async { Ok(Box::new(tcp) as Box<dyn Io>) }).await
    }

    /// Passes each connection through `layer` first.
    pub(crate) async fn behind<F>(layer: impl Fn(TcpStream) -> F + Send + 'static) -> Self
    where
        F: Future<Output = io::Result<Box<dyn Io>>> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (sender, requests)) = (listener.local_addr().unwrap(), mpsc::unbounded_channel());
        tokio::spawn(async move {
            for connection in 0.. {
                let (tcp, _) = listener.accept().await.unwrap();
                tcp.set_nodelay(true).unwrap();
                let (io, sender) = (layer(tcp), sender.clone());
                tokio::spawn(async move { read_requests(io.await?, connection, sender).await });
            }
        });
        Self { address, requests }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    pub(crate) fn endpoint(&self) -> EndpointBuilder {
        Endpoint::builder(&self.url())
    }

    pub(crate) async fn next(&mut self) -> Seen {
        soon(self.requests.recv()).await.unwrap()
    }

    /// Checks that no request comes for a while.
    pub(crate) async fn stays_quiet(&mut self, millis: u64) {
        let request = tokio::time::timeout(Duration::from_millis(millis), self.requests.recv()).await;
        assert_eq!(request.ok().flatten().map(|seen| (seen.line, seen.body)), None);
    }

    /// Makes a call that is answered with these exact bytes.
    pub(crate) async fn play(
        &mut self,
        transport: &dyn Transport,
        call: Call,
        reply: impl AsRef<[u8]>,
    ) -> (Seen, Outcome) {
        let pending = start(transport, call);
        let seen = self.next().await;
        seen.write(reply).await;
        (seen, pending.outcome().await)
    }

    /// Makes a call that succeeds.
    pub(crate) async fn serve(&mut self, transport: &dyn Transport, call: Call) -> Seen {
        let pending = start(transport, call);
        let seen = self.next().await;
        seen.answer().await;
        pending.outcome().await.unwrap();
        seen
    }
}

async fn read_requests(io: Box<dyn Io>, connection: usize, sender: mpsc::UnboundedSender<Seen>) -> io::Result<()> {
    let (reader, writer) = tokio::io::split(io);
    let (mut reader, writer) = (BufReader::new(reader), Arc::new(Mutex::new(writer)));
    let (_until_closed, open) = watch::channel(());
    loop {
        let head = read_head(&mut reader).await?;
        let line = head.lines().next().unwrap().trim_end_matches(" HTTP/1.1").to_owned();
        let headers = head
            .lines()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let mut seen = Seen {
            line,
            body: Value::Null,
            bytes: Vec::new(),
            connection,
            headers: headers.collect(),
            writer: writer.clone(),
            open: open.clone(),
        };
        let mut body = vec![0; seen.header("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).await?;
        seen.body = serde_json::from_slice(&body).unwrap_or_default();
        seen.bytes = body;
        let _ = sender.send(seen);
    }
}

pub(crate) async fn read_head(reader: &mut (impl AsyncBufReadExt + Unpin)) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut values = self.headers.iter().filter(|(own, _)| own == name).map(|(_, value)| value.as_str());
        let value = values.next();
        assert_eq!(values.next(), None, "{name} was sent twice");
        value
    }

    /// Returns whether the client was still there.
    pub(crate) async fn write(&self, bytes: impl AsRef<[u8]>) -> bool {
        let mut writer = self.writer.lock().await;
        soon(writer.write_all(bytes.as_ref())).await.is_ok() && writer.flush().await.is_ok()
    }

    pub(crate) async fn reply(&self, status: u16, headers: &[&str], body: impl AsRef<[u8]>) {
        self.write(reply(status, headers, body)).await;
    }

    pub(crate) async fn answer(&self) {
        self.reply(200, &[JSON], result(&self.body["id"])).await;
    }

    /// Starts an event stream with `text`.
    pub(crate) async fn stream(&self, text: &str) {
        self.write(
            "HTTP/1.1 200 OK\r\nContent-Type: Text/Event-Stream; charset=utf-8\r\nTransfer-Encoding: chunked\r\n\r\n",
        )
        .await;
        self.chunk(text).await;
    }

    pub(crate) async fn chunk(&self, text: &str) -> bool {
        text.is_empty() || self.write(format!("{:x}\r\n{text}\r\n", text.len())).await
    }

    pub(crate) async fn end_stream(&self) {
        self.write("0\r\n\r\n").await;
    }

    pub(crate) async fn hang_up(&self) {
        let _ = self.writer.lock().await.shutdown().await;
    }

    /// Waits for the client to close the connection.
    pub(crate) async fn closed(&self) {
        soon(self.open.clone().changed()).await.unwrap_err();
    }
}

pub(crate) fn reply(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let head = format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n", body.as_ref().len());
    [head.as_bytes(), body.as_ref()].concat()
}

/// A response whose result repeats its id.
pub(crate) fn result(id: impl std::fmt::Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"for":{id}}}}}"#)
}

pub(crate) fn rpc_error(id: Option<i64>, code: i64, message: &str) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string()
}

pub(crate) fn notification(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()
}

pub(crate) fn event(data: impl std::fmt::Display) -> String {
    format!("event: message\ndata: {data}\n\n")
}

/// A tool call whose progress token is its id.
pub(crate) fn call(id: i64, version: ProtocolVersion) -> Call {
    let params = json!({"name": "work", "_meta": {"progressToken": id}});
    Call::verbatim(Request::new(id, "tools/call", &params).unwrap(), version)
}

pub(crate) type Outcome = Result<Response, TransportError>;

/// A request that runs in the background. Dropping this drops its exchange.
pub(crate) struct Pending(JoinHandle<Vec<Result<Message, TransportError>>>);

pub(crate) fn start(transport: &dyn Transport, call: Call) -> Pending {
    Pending(tokio::spawn(transport.request(call).collect()))
}

impl Pending {
    /// The methods of the related messages, and how the request ended.
    pub(crate) async fn finish(mut self) -> (Vec<String>, Outcome) {
        let mut items = soon(&mut self.0).await.unwrap();
        let outcome = items.pop().unwrap().map(|last| match last {
            Message::Response(response) => response,
            other => panic!("the exchange ended with {other:?}"),
        });
        (items.into_iter().map(|item| item.unwrap().method().unwrap().to_owned()).collect(), outcome)
    }

    pub(crate) async fn outcome(self) -> Outcome {
        self.finish().await.1
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub(crate) const RAN: bool = true;
pub(crate) const NOT_RUN: bool = false;

#[track_caller]
pub(crate) fn fails<T>(
    outcome: Result<T, TransportError>,
    kind: TransportErrorKind,
    may_have_run: bool,
    words: &str,
) -> TransportError {
    let Err(error) = outcome else { panic!("expected {kind:?}, but it worked") };
    assert_eq!((error.kind(), error.may_have_run()), (kind, may_have_run), "{error}");
    assert!(error.to_string().contains(words), "{words:?} is not in: {error}");
    error
}

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), future).await.expect("it took too long")
}

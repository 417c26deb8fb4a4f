//! `gateway-load URL TOKEN REVISION CLIENTS PID SECONDS`: each client has a connection, and if it is legacy a session,
//! and calls `echo` in a loop, checking every answer. Prints a line of JSON for each round, with what process PID used.
use futures::future::join_all;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::{HeaderMap, Request, Uri, body::Bytes};
use std::time::{Duration, Instant};
use std::{env, fs};
use tokio::net::TcpStream;

const ROUNDS: usize = 5;

struct Client {
    connection: SendRequest<Full<Bytes>>,
    headers: HeaderMap,
    /// The members of a modern call's parameters besides the name and arguments.
    meta: String,
    number: usize,
    calls: usize,
}

impl Client {
    async fn connect(url: &Uri, token: &str, revision: &str, number: usize) -> Self {
        let host = url.authority().unwrap().as_str();
        let socket = TcpStream::connect(host).await.unwrap();
        socket.set_nodelay(true).unwrap();
        let (connection, driver) = handshake(hyper_util::rt::TokioIo::new(socket)).await.unwrap();
        tokio::spawn(driver);
        let mut client = Self { connection, headers: HeaderMap::new(), meta: String::new(), number, calls: 0 };
        client.set("host", host);
        client.set("authorization", &format!("Bearer {token}"));
        client.set("accept", "application/json, text/event-stream");
        client.set("content-type", "application/json");
        client.set("mcp-protocol-version", revision);
        let identity = r#"{"name":"load","version":"1"}"#;
        if revision >= "2026" {
            client.set("mcp-method", "tools/call");
            client.set("mcp-name", "echo");
            let key = "io.modelcontextprotocol";
            client.meta = format!(
                r#","_meta":{{"{key}/protocolVersion":"{revision}","{key}/clientCapabilities":{{}},"{key}/clientInfo":{identity}}}"#
            );
        } else {
            let params = format!(r#"{{"protocolVersion":"{revision}","capabilities":{{}},"clientInfo":{identity}}}"#);
            let (headers, _) =
                client.post(format!(r#"{{"jsonrpc":"2.0","id":0,"method":"initialize","params":{params}}}"#)).await;
            client.set("mcp-session-id", headers["mcp-session-id"].to_str().unwrap());
            client.post(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#.into()).await;
        }
        client
    }

    fn set(&mut self, name: &'static str, value: &str) {
        self.headers.insert(name, value.parse().unwrap());
    }

    async fn post(&mut self, body: String) -> (HeaderMap, Bytes) {
        let mut request = Request::post("/mcp").body(Full::from(body)).unwrap();
        *request.headers_mut() = self.headers.clone();
        self.connection.ready().await.unwrap();
        let (head, body) = self.connection.send_request(request).await.unwrap().into_parts();
        (head.headers, body.collect().await.unwrap().to_bytes())
    }

    /// Makes at least one call, and gives the time that each took.
    async fn call_until(&mut self, end: Instant) -> Vec<Duration> {
        let mut times = Vec::new();
        while times.is_empty() || Instant::now() < end {
            self.calls += 1;
            let (id, meta, began) = (self.calls, &self.meta, Instant::now());
            let message = format!(r#""call {id} of client {}""#, self.number);
            let params = format!(r#"{{"name":"echo","arguments":{{"message":{message}}}{meta}}}"#);
            let (_, answer) =
                self.post(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#)).await;
            let echo = format!(r#""text":{message}"#);
            assert!(memchr::memmem::find(&answer, echo.as_bytes()).is_some(), "a wrong answer: {answer:?}");
            times.push(began.elapsed());
        }
        times
    }
}

/// The process's CPU time in microseconds, and its resident memory in MiB.
fn usage(process: &str) -> (f64, f64) {
    let first_number = |text: &str| text.split_whitespace().next().unwrap().parse::<f64>().unwrap();
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let times = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    (times.map(|nanos| first_number(&nanos)).sum::<f64>() / 1e3, first_number(resident) / 1024.0)
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let args: Vec<_> = env::args().skip(1).collect();
    let [url, token, revision, count, process, seconds] = &args[..] else { panic!("see the top of main.rs for usage") };
    let (url, length) = (url.parse().unwrap(), Duration::from_secs_f64(seconds.parse().unwrap()));
    let mut clients = Vec::new();
    for number in 0..count.parse().unwrap() {
        clients.push(Client::connect(&url, token, revision, number).await);
    }
    // The round before the first warms up.
    for round in 0..=ROUNDS {
        let (began, (cpu_before, _)) = (Instant::now(), usage(process));
        let mut times = join_all(clients.iter_mut().map(|client| client.call_until(began + length))).await.concat();
        let (took, (cpu, mebibytes), calls) = (began.elapsed(), usage(process), times.len() as f64);
        times.sort();
        let (rate, cpu) = (calls / took.as_secs_f64(), (cpu - cpu_before) / calls);
        let millis = times[times.len() / 2].as_secs_f64() * 1e3;
        if round > 0 {
            println!(r#"{{"rate":{rate},"millis":{millis},"cpu":{cpu},"mebibytes":{mebibytes}}}"#);
        }
    }
}

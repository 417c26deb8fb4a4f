//! HTTP/1.1 and event streams, byte for byte as a case wants them.

use super::outlet::Outlet;
use super::switchboard::Connection;
use crate::recording::Reply;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use std::collections::HashMap;
use tokio::io::{AsyncBufReadExt, AsyncReadExt};

pub(super) struct Request {
    pub(super) method: String,
    /// By lowercase name, with `:path`.
    pub(super) headers: HashMap<String, String>,
    pub(super) body: Vec<u8>,
}

impl Request {
    /// The next request, or `None` once either side has closed the connection.
    pub(super) async fn read(connection: &mut Connection) -> Result<Option<Self>, String> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if connection.reader.read_until(b'\n', &mut head).await.unwrap_or(0) == 0 {
                return Ok(None);
            }
        }
        let mut fields = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut fields);
        parsed.parse(&head).map_err(|why| format!("the client's request is not HTTP: {why}"))?;
        let fields = parsed.headers.iter();
        let mut headers: HashMap<_, String> =
            fields.map(|field| (field.name.to_lowercase(), String::from_utf8_lossy(field.value).into())).collect();
        headers.insert(":path".into(), parsed.path.unwrap_or_default().into());
        let length = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        let mut body = Vec::new();
        let read = (&mut connection.reader).take(length).read_to_end(&mut body).await;
        let request = Self { method: parsed.method.unwrap_or_default().into(), headers, body };
        let is_whole = read.is_ok_and(|read| read as u64 == length);
        Ok((is_whole && !connection.outlet.is_closed().await).then_some(request))
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Checks that header `name` lists `value`.
    pub(super) fn require(&self, name: &str, value: &str) -> Result<(), String> {
        match self.header(name) {
            Some(found) if found.contains(value) => Ok(()),
            found => Err(format!("a {} needs {value} in its {name} header, which is {found:?}", self.method)),
        }
    }
}

/// Header lines, each with its CRLF.
pub(super) fn field(name: &str, value: &str) -> String {
    format!("{name}: {value}\r\n")
}

impl Outlet {
    pub(super) async fn respond(&self, status: u16, fields: &str, body: &[u8]) {
        let head = format!("HTTP/1.1 {status} \r\n{fields}content-length: {}\r\n\r\n", body.len());
        self.write(&head, body).await;
    }

    /// Sends what a case wrote, in answer to `message`.
    pub(super) async fn reply(&self, reply: &Reply, message: &Value, port: u16) -> Result<(), String> {
        let fields: String = reply.headers.iter().map(|(name, value)| field(name, value)).collect();
        let body = match &reply.base64 {
            Some(encoded) => {
                BASE64_STANDARD.decode(encoded).map_err(|why| format!("the reply is not Base64: {why}"))?
            }
            None => reply.body.replace("$id", &message["id"].to_string()).into_bytes(),
        };
        self.respond(reply.status, &fields.replace("$port", &port.to_string()), &body).await;
        Ok(())
    }

    pub(super) async fn begin_events(&self, fields: &str) {
        let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n";
        self.write(&format!("{head}{fields}\r\n"), b"").await;
    }

    /// Sends an event with these `fields`, `times` over.
    pub(super) async fn event(&self, fields: &[(&str, &str)], times: usize) {
        let newline = self.delivery.newline();
        let lines = fields.iter().flat_map(|(name, value)| value.split('\n').map(move |line| (name, line)));
        let event: String = lines.map(|(name, line)| format!("{name}: {line}{newline}")).collect();
        let events = (event + newline).repeat(times);
        self.write(&format!("{:x}\r\n", events.len()), (events + "\r\n").as_bytes()).await;
    }

    pub(super) async fn end_events(&self) {
        self.write("0\r\n\r\n", b"").await;
    }
}

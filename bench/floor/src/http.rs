//! Streamable HTTP on bare hyper connections, driven from the caller's task, with a keep-alive stack.
use crate::wire::{Frame, Request};
use bytes::{Bytes, BytesMut};
use harness::{Args, MAX_MESSAGE, MODERN, Result};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{ACCEPT, CONTENT_TYPE, HOST, HeaderMap, HeaderName, HeaderValue};
use hyper_util::rt::TokioIo;
use serde::Serialize;
use std::net::SocketAddr;
use std::sync::{Mutex, OnceLock};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

pub struct Http {
    address: SocketAddr,
    headers: HeaderMap,
    session: OnceLock<HeaderValue>,
    idle: Mutex<Vec<SendRequest<Full<Bytes>>>>,
    modern: bool,
}

impl Http {
    pub fn new(authority: &str, args: &Args) -> Result<Self> {
        let mut headers = HeaderMap::with_capacity(8);
        headers.insert(HOST, authority.parse()?);
        headers.insert(ACCEPT, "application/json, text/event-stream".parse()?);
        headers.insert(CONTENT_TYPE, "application/json".parse()?);
        headers.insert("mcp-protocol-version", args.version.parse()?);
        Ok(Self {
            address: authority.parse()?,
            headers,
            session: OnceLock::new(),
            idle: Mutex::default(),
            modern: args.version == MODERN,
        })
    }

    async fn connection(&self) -> Result<SendRequest<Full<Bytes>>> {
        let idle = self.idle.lock().unwrap().pop();
        if let Some(mut sender) = idle
            && sender.ready().await.is_ok()
        {
            return Ok(sender);
        }
        let socket = tokio::net::TcpStream::connect(self.address).await?;
        socket.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(socket)).await?;
        tokio::spawn(connection);
        Ok(sender)
    }

    /// Returns the JSON body, or the data of the last SSE event.
    pub async fn post(&self, message: &Request<'_, impl Serialize>) -> Result<Bytes> {
        let mut body = Vec::with_capacity(512);
        serde_json::to_writer(&mut body, message)?;
        let mut request = hyper::Request::post("/mcp").body(Full::from(body))?;
        let headers = request.headers_mut();
        headers.clone_from(&self.headers);
        if self.modern {
            headers.insert("mcp-method", message.method.parse()?);
            if let Some(name) = message.params.name {
                headers.insert("mcp-name", name.parse()?);
            }
        } else if let Some(session) = self.session.get() {
            headers.insert(SESSION, session.clone());
        }

        let mut sender = self.connection().await?;
        let (head, body) = sender.send_request(request).await?.into_parts();
        if !head.status.is_success() {
            return Err(format!("HTTP {}", head.status).into());
        }
        if let Some(session) = head.headers.get(SESSION) {
            self.session.get_or_init(|| session.clone());
        }
        let body = read_all(body).await?;
        self.idle.lock().unwrap().push(sender);
        match head.headers.get(CONTENT_TYPE) {
            Some(kind) if kind.as_bytes().starts_with(b"text/event-stream") => last_data(&body),
            _ => Ok(body),
        }
    }

    pub async fn request(&self, request: &Request<'_, impl Serialize>) -> Result<Frame> {
        let frame = Frame::route(self.post(request).await?)?;
        if Some(frame.id) == request.id { Ok(frame) } else { Err("response has the wrong id".into()) }
    }
}

async fn read_all(mut body: Incoming) -> Result<Bytes> {
    let expected = body.size_hint().lower() as usize;
    let mut all = BytesMut::new();
    while let Some(frame) = body.frame().await {
        let Ok(chunk) = frame?.into_data() else { continue };
        if chunk.len() == expected {
            return Ok(chunk);
        }
        if expected.max(all.len() + chunk.len()) > MAX_MESSAGE {
            return Err("message too large".into());
        }
        all.reserve(expected.saturating_sub(all.len()));
        all.extend_from_slice(&chunk);
    }
    Ok(all.freeze())
}

/// Scans every byte once, as an incremental parser would, but only after the stream has ended.
fn last_data(stream: &Bytes) -> Result<Bytes> {
    let (mut start, mut data) = (0, None);
    for end in memchr::memchr2_iter(b'\n', b'\r', stream) {
        data = stream[start..end].strip_prefix(b"data:").or(data);
        start = end + 1;
    }
    Ok(stream.slice_ref(data.ok_or("no SSE data")?.trim_ascii_start()))
}

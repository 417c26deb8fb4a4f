//! A Streamable HTTP server, which checks the headers of every request.

use super::outlet::Outlet;
use super::post::{Request, field};
use super::switchboard::{Connection, Slot};
use super::{Arrival, Delivery, Frame, Peer, Switchboard};
use crate::recording::{GetStream, Header, Reply};
use crate::wire::{self, Rpc};
use async_trait::async_trait;
use futures::Stream;
use mcp_protocol::Lock;
use serde_json::Value;
use std::{collections::HashMap, sync::Arc};
use tokio::net::TcpStream;

const SESSION_ID: &str = "mcp-session-id";
/// More GET streams than this in one case is a loop.
const MAX_GET_STREAMS: usize = 10;

/// How a Streamable HTTP server answers requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replies {
    /// With one JSON object. Only a subscription gets an event stream.
    Json,
    /// With an event stream.
    Events,
    /// With an event stream that ends before each message, and must be resumed.
    Resumed,
}

pub(crate) struct Http {
    replies: Replies,
    port: u16,
    /// By the JSON text of the request's id.
    posts: HashMap<String, Post>,
    last_event: usize,
    /// Whether there is a legacy session, and so a GET stream.
    initialized: bool,
    shared: Arc<Lock<Shared>>,
}

struct Post {
    outlet: Outlet,
    streaming: bool,
}

/// What the connections' tasks need to know.
#[derive(Default)]
struct Shared {
    /// The revision of each session, by its id.
    sessions: HashMap<String, String>,
    get_stream: Slot,
    get_streams: usize,
    /// The stream that is waiting to be resumed, by its last event's id.
    resumable: HashMap<String, Slot>,
}

impl Http {
    pub(crate) fn start(
        sockets: impl Stream<Item = TcpStream> + Send + 'static,
        port: u16,
        (replies, delivery): (Replies, Delivery),
        header: &Header,
    ) -> (Self, Switchboard) {
        let (shared, get_stream) = (Arc::<Lock<Shared>>::default(), header.setup.get_stream);
        let peer =
            Self { replies, port, posts: HashMap::new(), last_event: 0, initialized: false, shared: shared.clone() };
        (peer, Switchboard::start(sockets, delivery, move |connection| read(connection, shared.clone(), get_stream)))
    }

    /// The header that starts a session, if `request` is `initialize`.
    fn start_session(&mut self, request: &Value, answer: &Value) -> String {
        if request.method() != Some("initialize") || answer.get("error").is_some() {
            return String::new();
        }
        let revision = answer["result"]["protocolVersion"].as_str().or(request["params"]["protocolVersion"].as_str());
        let mut shared = self.shared.lock();
        let id = format!("session-{}", shared.sessions.len() + 1);
        shared.sessions.insert(id.clone(), revision.unwrap_or_default().to_owned());
        shared.get_stream.clear();
        self.initialized = false;
        field(SESSION_ID, &id)
    }

    /// Ends `stream` after an event with an id, and waits for the client to ask for the rest.
    async fn interrupt(&mut self, stream: &Outlet) -> Outlet {
        self.last_event += 1;
        let (id, resumed) = (format!("event-{}", self.last_event), Slot::default());
        self.shared.lock().resumable.insert(id.clone(), resumed.clone());
        stream.event(&[("id", &id), ("retry", "1"), ("data", "")], 1).await;
        stream.end_events().await;
        resumed.filled().await
    }
}

#[async_trait]
impl Peer for Http {
    async fn accept(&mut self, Arrival { message, outlet, .. }: Arrival, reply: Option<&Reply>) -> Result<(), String> {
        self.initialized |= message.method() == Some("notifications/initialized");
        match reply {
            Some(reply) => outlet.reply(reply, &message, self.port).await?,
            None if message.is_request() => {
                self.posts.insert(message["id"].to_string(), Post { outlet, streaming: false });
            }
            None => outlet.respond(202, "", b"").await,
        }
        Ok(())
    }

    async fn send(&mut self, frame: Frame<'_>) -> Result<bool, String> {
        let event = [("event", "message"), ("data", frame.text)];
        if frame.on.is_none() && self.initialized {
            let stream = self.shared.lock().get_stream.clone();
            stream.filled().await.event(&event, frame.times).await;
            return Ok(true);
        }
        let Some(request) = frame.on.or(frame.latest) else { return Ok(false) };
        let Some(mut post) = self.posts.remove(&request["id"].to_string()) else { return Ok(false) };
        let is_last = frame.message.is_response() && frame.message["id"] == request["id"];
        if !post.streaming {
            let session = self.start_session(request, frame.message);
            let status = if request.is_modern() && is_last { wire::modern_status(frame.message) } else { 200 };
            if status != 200 || self.replies == Replies::Json && request.method() != Some("subscriptions/listen") {
                if !is_last && !frame.message.is_null() {
                    return Err("a JSON reply holds only the response; the case needs \"stream\"".into());
                }
                let fields = session + &field("content-type", "application/json");
                post.outlet.respond(status, &fields, frame.text.as_bytes()).await;
                return Ok(true);
            }
            post.outlet.begin_events(&session).await;
            post.streaming = true;
        }
        if self.replies == Replies::Resumed && !request.is_modern() {
            post.outlet = self.interrupt(&post.outlet).await;
        }
        post.outlet.event(&event, frame.times).await;
        if is_last {
            post.outlet.end_events().await;
        } else {
            self.posts.insert(request["id"].to_string(), post);
        }
        Ok(true)
    }

    async fn hung_up(&self, request: &Value) -> bool {
        let post = self.posts.get(&request["id"].to_string()).filter(|_| request.is_modern());
        futures::future::OptionFuture::from(post.map(|post| post.outlet.closed())).await.is_some()
    }
}

async fn read(mut connection: Connection, shared: Arc<Lock<Shared>>, get_stream: GetStream) -> Result<(), String> {
    while let Some(request) = Request::read(&mut connection).await? {
        let message = serde_json::from_slice(&request.body).unwrap_or_default();
        shared.lock().check(&request, &message)?;
        match request.method.as_str() {
            "POST" => connection.deliver(&request.body, Some(request.headers))?,
            "GET" => get(&request, &connection.outlet, &shared, get_stream).await?,
            "DELETE" => connection.outlet.respond(200, "", b"").await,
            other => return Err(format!("Streamable HTTP has no {other}")),
        }
    }
    Ok(())
}

async fn get(request: &Request, outlet: &Outlet, shared: &Lock<Shared>, get_stream: GetStream) -> Result<(), String> {
    let (slot, behaviour) = match (request.header("last-event-id"), &mut *shared.lock()) {
        (Some(id), shared) => match shared.resumable.remove(id) {
            Some(slot) => (slot, GetStream::Open),
            None => (Slot::default(), GetStream::Refuse),
        },
        (None, Shared { get_streams: MAX_GET_STREAMS, .. }) => {
            return Err("the client opens its GET stream again and again".into());
        }
        (None, shared) => {
            shared.get_streams += 1;
            (shared.get_stream.clone(), get_stream)
        }
    };
    match behaviour {
        GetStream::Refuse => outlet.respond(405, "", b"").await,
        GetStream::Hold => {}
        GetStream::Close => outlet.respond(200, &field("content-type", "text/event-stream"), b"").await,
        GetStream::Open => {
            outlet.begin_events("").await;
            slot.fill(outlet);
        }
    }
    Ok(())
}

impl Shared {
    fn check(&self, request: &Request, message: &Value) -> Result<(), String> {
        if request.method != "DELETE" {
            request.require("accept", "text/event-stream")?;
        }
        if request.method == "POST" {
            request.require("accept", "application/json")?;
            request.require("content-type", "application/json")?;
        }
        let opens = message.is_modern() || message.method() == Some("initialize");
        match request.header(SESSION_ID) {
            Some(id) if opens => Err(format!("{} belongs to no session, but came with {id:?}", message["method"])),
            Some(id) => match self.sessions.get(id) {
                // Earlier revisions have no such header. A stream that is resumed before `initialize` is answered
                // cannot know the revision.
                Some(revision) if revision.as_str() < "2025-06-18" || request.header("last-event-id").is_some() => {
                    Ok(())
                }
                Some(revision) => request.require("mcp-protocol-version", revision),
                None => Err(format!("the server never gave out the session id {id:?}")),
            },
            None if message.is_modern() => wire::check_modern_headers(message, |name| request.header(name)),
            None if opens || self.sessions.is_empty() => Ok(()),
            None => Err(format!("a {} came without {SESSION_ID}", request.method)),
        }
    }
}

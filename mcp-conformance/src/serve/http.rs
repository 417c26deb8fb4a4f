//! Streamable HTTP, with sessions for legacy clients and none for modern ones.

use super::Listening;
use super::session::{Service, Session, parse};
use crate::wire::{self, Rpc};
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use mcp_protocol::Lock;
use serde_json::Value;
use std::{collections::HashMap, convert::Infallible, io, net::SocketAddr, sync::Arc};
use tokio::sync::{Mutex, mpsc};

const SESSION_ID: &str = "mcp-session-id";

struct Server {
    service: Arc<dyn Service>,
    sessions: Lock<HashMap<String, Arc<Legacy>>>,
}

struct Legacy {
    session: Session,
    /// Held by the GET stream.
    unrelated: Arc<Mutex<mpsc::UnboundedReceiver<Value>>>,
}

/// Serves at `/mcp`.
pub(crate) async fn http(service: Arc<dyn Service>, address: SocketAddr) -> io::Result<Listening> {
    let server = Arc::new(Server { service, sessions: Lock::default() });
    let routes = axum::Router::new().route("/mcp", axum::routing::post(post).get(get).delete(delete));
    Listening::start(address, "/mcp", routes.with_state(server)).await
}

async fn post(State(server): State<Arc<Server>>, headers: HeaderMap, body: Bytes) -> Response {
    let message = match parse(&body) {
        Ok(message) => message,
        Err(refusal) => return json(StatusCode::BAD_REQUEST, &refusal),
    };
    if message.is_modern() && server.service.speaks_modern() {
        return server.stateless(message, &headers).await;
    }
    if message.method() == Some("initialize") && message.is_request() {
        return server.initialize(message).await;
    }
    match server.find(&headers) {
        Ok(legacy) => {
            let mut messages = start(&legacy.session, message);
            reply(StatusCode::OK, messages.recv().await, messages, ())
        }
        Err(refusal) => refusal.into_response(),
    }
}

async fn get(State(server): State<Arc<Server>>, headers: HeaderMap) -> Result<Response, Refusal> {
    if !headers.contains_key(SESSION_ID) {
        return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "a GET stream needs a session"));
    }
    let unrelated = server.find(&headers)?.unrelated.clone().try_lock_owned();
    let mut unrelated = unrelated.map_err(|_| Refusal(StatusCode::CONFLICT, "the GET stream is already open"))?;
    Ok(Sse::new(events(stream::poll_fn(move |cx| unrelated.poll_recv(cx)))).into_response())
}

async fn delete(State(server): State<Arc<Server>>, headers: HeaderMap) -> Result<(), Refusal> {
    let ended = server.find(&headers)?;
    server.sessions.lock().retain(|_, other| !Arc::ptr_eq(other, &ended));
    Ok(())
}

impl Server {
    async fn stateless(&self, message: Value, headers: &HeaderMap) -> Response {
        if let Err(why) = wire::check_modern_headers(&message, |name| headers.get(name)?.to_str().ok()) {
            let mismatch = wire::response(&message["id"], Err(wire::error(wire::HEADER_MISMATCH, why)));
            return json(StatusCode::BAD_REQUEST, &mismatch);
        }
        let session = Session::new(&*self.service, mpsc::unbounded_channel().0);
        let mut messages = start(&session, message);
        let first = messages.recv().await;
        let status = first.as_ref().and_then(|first| StatusCode::from_u16(wire::modern_status(first)).ok());
        // The session goes with the stream, so that a disconnect cancels the request.
        reply(status.unwrap_or_default(), first, messages, session)
    }

    async fn initialize(&self, request: Value) -> Response {
        let (outbox, unrelated) = mpsc::unbounded_channel();
        let session = Session::new(&*self.service, outbox);
        let mut messages = start(&session, request);
        let first = messages.recv().await;
        if let Some(refusal) = first.as_ref().filter(|first| !first["error"].is_null()) {
            return json(StatusCode::BAD_REQUEST, refusal);
        }
        let id = new_session_id();
        self.sessions.lock().insert(id.clone(), Arc::new(Legacy { session, unrelated: Arc::new(unrelated.into()) }));
        ([(SESSION_ID, id)], reply(StatusCode::OK, first, messages, ())).into_response()
    }

    fn find(&self, headers: &HeaderMap) -> Result<Arc<Legacy>, Refusal> {
        let id = headers.get(SESSION_ID).ok_or(Refusal(StatusCode::BAD_REQUEST, "send initialize first"))?;
        let session = self.sessions.lock().get(id.to_str().unwrap_or_default()).cloned();
        session.ok_or(Refusal(StatusCode::NOT_FOUND, "no such session"))
    }
}

fn start(session: &Session, message: Value) -> mpsc::UnboundedReceiver<Value> {
    let (stream, messages) = mpsc::unbounded_channel();
    session.receive(message, &stream);
    messages
}

/// JSON if the response comes first, and otherwise an event stream that owns `keep`.
fn reply(
    status: StatusCode,
    first: Option<Value>,
    mut rest: mpsc::UnboundedReceiver<Value>,
    keep: impl Send + 'static,
) -> Response {
    match first {
        None => StatusCode::ACCEPTED.into_response(),
        Some(response) if response.is_response() => json(status, &response),
        Some(first) => {
            let rest = stream::poll_fn(move |cx| {
                let _ = &keep;
                rest.poll_recv(cx)
            });
            Sse::new(events(stream::iter([first]).chain(rest))).into_response()
        }
    }
}

pub(super) fn events(messages: impl Stream<Item = Value>) -> impl Stream<Item = Result<Event, Infallible>> {
    messages.map(|message| Ok(Event::default().event("message").data(message.to_string())))
}

pub(super) fn json(status: StatusCode, message: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], message.to_string()).into_response()
}

pub(super) fn new_session_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

struct Refusal(StatusCode, &'static str);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        json(self.0, &wire::response(&Value::Null, Err(wire::error(wire::INVALID_REQUEST, self.1))))
    }
}

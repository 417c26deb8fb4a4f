//! The HTTP+SSE transport of 2024-11-05.

use super::Listening;
use super::http::{events, json, new_session_id};
use super::session::{Outbox, Service, Session, parse};
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures::{StreamExt, stream};
use mcp_protocol::Lock;
use std::sync::{Arc, Weak};
use std::{collections::HashMap, io, net::SocketAddr};
use tokio::sync::mpsc;

struct Server {
    service: Arc<dyn Service>,
    /// Each is owned by its event stream.
    sessions: Lock<HashMap<String, Weak<(Session, Outbox)>>>,
}

/// Serves at `/sse`.
pub(crate) async fn sse(service: Arc<dyn Service>, address: SocketAddr) -> io::Result<Listening> {
    let server = Arc::new(Server { service, sessions: Lock::default() });
    let routes = axum::Router::new().route("/sse", get(open)).route("/messages/{session}", post(receive));
    Listening::start(address, "/sse", routes.with_state(server)).await
}

async fn open(State(server): State<Arc<Server>>) -> Response {
    let (outbox, mut outgoing) = mpsc::unbounded_channel();
    let session = Arc::new((Session::new(&*server.service, outbox.clone()), outbox));
    let id = new_session_id();
    let endpoint = Event::default().event("endpoint").data(format!("/messages/{id}"));
    let mut sessions = server.sessions.lock();
    sessions.retain(|_, session| session.strong_count() > 0);
    sessions.insert(id, Arc::downgrade(&session));
    let messages = stream::poll_fn(move |cx| {
        let _ = &session;
        outgoing.poll_recv(cx)
    });
    Sse::new(stream::iter([Ok(endpoint)]).chain(events(messages))).into_response()
}

async fn receive(State(server): State<Arc<Server>>, Path(id): Path<String>, body: Bytes) -> Response {
    let session = server.sessions.lock().get(&id).and_then(Weak::upgrade);
    match (session.as_deref(), parse(&body)) {
        (None, _) => (StatusCode::NOT_FOUND, "no such session").into_response(),
        (_, Err(refusal)) => json(StatusCode::BAD_REQUEST, &refusal),
        (Some((session, outbox)), Ok(message)) => {
            session.receive(message, outbox);
            StatusCode::ACCEPTED.into_response()
        }
    }
}

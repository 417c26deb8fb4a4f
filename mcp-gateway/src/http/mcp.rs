//! The MCP endpoint, for both eras and for bare requests.

use super::mirror;
use super::reply::{Refusal, Response, empty, json, read_body};
use super::stream::Exchange;
use crate::inbound::{Frame, Inbound};
use crate::outbox;
use crate::peer::{Peer, Reply};
use crate::session::Session;
use crate::settings::Settings;
use crate::tenant::Tenant;
use bytes::Bytes;
use futures::FutureExt;
use hyper::body::Incoming;
use hyper::header::{ACCEPT, HeaderMap, HeaderName};
use hyper::{Method, Request, StatusCode};
use mcp_protocol::jsonrpc::{Message, RpcError};
use mcp_protocol::{ProtocolVersion, method};
use std::sync::Arc;

pub(super) static SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

pub(super) async fn serve(
    tenant: &Arc<Tenant>,
    settings: &Settings,
    request: Request<Incoming>,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let in_path = head.uri.path().strip_prefix("/mcp/").filter(|id| !id.is_empty());
    let session_id = in_path.or_else(|| Some(head.headers.get(&SESSION)?.to_str().unwrap_or_default()));
    if head.method != Method::POST {
        revision(&head.headers)?;
    }
    match (head.method, session_id) {
        (Method::POST, _) => {
            let post = Post { tenant, settings, headers: &head.headers, session_id };
            post.answer(read_body(body, settings.max_body_bytes).await?).await
        }
        (Method::GET, Some(id)) => {
            let (outbox, inbox) = outbox::channel();
            let stream = find(tenant, id)?.open_stream(outbox);
            let pending = tenant.closing.clone().run_until_cancelled_owned(stream).map(|_| None).boxed();
            Ok(Exchange::new(pending, Some(inbox), None).into_stream())
        }
        (Method::DELETE, Some(id)) if tenant.end_session(id) => Ok(empty(StatusCode::NO_CONTENT)),
        (Method::DELETE, Some(_)) => Err(no_session()),
        (_, Some(_)) => Err(Refusal::only("GET, POST, DELETE")),
        (_, None) => Err(Refusal::only("POST")),
    }
}

/// The revision that the header names. A single request gets a JSON-RPC error for an unknown one instead.
fn revision(headers: &HeaderMap) -> Result<Option<ProtocolVersion>, Refusal> {
    let named = headers.get(&mirror::VERSION).map(|date| date.to_str().unwrap_or_default().parse::<ProtocolVersion>());
    named.transpose().map_err(|unknown| Refusal::new(StatusCode::BAD_REQUEST, unknown.to_string()))
}

fn find(tenant: &Tenant, id: &str) -> Result<Arc<Session>, Refusal> {
    tenant.session(id).ok_or_else(no_session)
}

fn no_session() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "the session is unknown or has ended; send initialize again")
}

struct Post<'a> {
    tenant: &'a Arc<Tenant>,
    settings: &'a Settings,
    headers: &'a HeaderMap,
    session_id: Option<&'a str>,
}

impl Post<'_> {
    async fn answer(&self, body: Bytes) -> Result<Response, Refusal> {
        let malformed = |id, error: RpcError| Ok(json(StatusCode::BAD_REQUEST, Reply::failure(id, &error).frame));
        let request = match Frame::parse(body) {
            Ok(Frame::One(Message::Request(request))) => request,
            Ok(Frame::One(message)) => {
                revision(self.headers)?;
                self.peer(self.session()?).0.receive(message);
                return Ok(empty(StatusCode::ACCEPTED));
            }
            Ok(Frame::Batch(messages)) => return Box::pin(self.batch(messages)).await,
            Err(error) => return malformed(None, error),
        };
        let id = request.id().clone();
        let inbound = match self.read(request).await {
            Ok(inbound) => inbound,
            Err(error) => return malformed(Some(id), error),
        };
        let is_modern = inbound.modern.is_some();
        let opened = (!is_modern && inbound.request.method() == method::INITIALIZE).then(|| self.open()).transpose()?;
        let session = match &opened {
            Some((_, session)) => Some(session.clone()),
            None if is_modern => None,
            None => self.session()?,
        };

        let afterlife = session.as_ref().map(|_| self.tenant.common.abandoned.clone());
        let (peer, inbox) = self.peer(session);
        let (mut response, failed) =
            self.respond(Exchange::new(peer.begin(inbound), inbox, afterlife), is_modern).await;
        match opened {
            Some((id, _)) if failed => drop(self.tenant.end_session(&id)),
            Some((id, _)) => response.headers_mut().extend(id.try_into().ok().map(|id| (SESSION.clone(), id))),
            None => {}
        }
        Ok(response)
    }

    fn version(&self) -> Option<&str> {
        self.headers.get(&mirror::VERSION).map(|version| version.to_str().unwrap_or_default())
    }

    async fn read(&self, request: mcp_protocol::jsonrpc::Request) -> Result<Inbound, RpcError> {
        let inbound = Inbound::read(request, self.version())?;
        if inbound.modern.is_some() {
            mirror::check(self.headers, &inbound, &self.tenant.hub).await?;
        }
        Ok(inbound)
    }

    async fn batch(&self, messages: Vec<Message>) -> Result<Response, Refusal> {
        // One set of headers cannot vouch for several modern requests.
        let is_modern = |message: &Message| match message {
            Message::Request(request) => Inbound::read(request.clone(), None).is_ok_and(|it| it.modern.is_some()),
            _ => false,
        };
        if revision(self.headers)?.is_some_and(ProtocolVersion::is_modern) || messages.iter().any(is_modern) {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, "a batch can hold only legacy requests"));
        }
        let (peer, inbox) = self.peer(self.session()?);
        let afterlife = peer.session.as_ref().map(|_| self.tenant.common.abandoned.clone());
        Ok(match peer.receive_batch(messages) {
            Some(pending) => self.respond(Exchange::new(pending, inbox, afterlife), false).await.0,
            None => empty(StatusCode::ACCEPTED),
        })
    }

    /// Gives the response, and whether it is known to be an error.
    async fn respond(&self, mut exchange: Exchange, is_modern: bool) -> (Response, bool) {
        if self.accepts("text/event-stream") && !self.accepts("application/json") && !self.accepts("*/*") {
            return (exchange.into_stream(), false);
        }
        match exchange.plain_reply().await {
            Ok(Some(Reply { frame, error })) => {
                let status = match error.filter(|_| is_modern) {
                    Some(RpcError::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
                    Some(RpcError::MISSING_CAPABILITY) => StatusCode::BAD_REQUEST,
                    _ => StatusCode::OK,
                };
                (json(status, frame), error.is_some())
            }
            // A cancelled request gets no response, and an empty stream is the way to give none.
            Ok(None) if !self.accepts("text/event-stream") => (empty(StatusCode::ACCEPTED), false),
            Ok(None) | Err(()) => (exchange.into_stream(), false),
        }
    }

    fn accepts(&self, media_type: &str) -> bool {
        let ranges =
            self.headers.get_all(ACCEPT).into_iter().flat_map(|value| value.as_bytes().split(|&it| it == b','));
        let mut types = ranges.filter_map(|range| range.split(|&it| it == b';').next());
        types.any(|it| it.trim_ascii().eq_ignore_ascii_case(media_type.as_bytes()))
    }

    fn peer(&self, session: Option<Arc<Session>>) -> (Peer, Option<outbox::Inbox>) {
        let (outbox, inbox) = self.accepts("text/event-stream").then(outbox::channel).unzip();
        (Peer { tenant: self.tenant.clone(), session, outbox }, inbox)
    }

    fn session(&self) -> Result<Option<Arc<Session>>, Refusal> {
        self.session_id.map(|id| find(self.tenant, id)).transpose()
    }

    fn open(&self) -> Result<(String, Arc<Session>), Refusal> {
        let most = self.settings.max_sessions;
        let full = || format!("this token has {most} sessions in use (gateway.max_sessions)");
        self.tenant.open_session(most).ok_or_else(|| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, full()))
    }
}

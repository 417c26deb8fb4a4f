//! Reads the answer to a Streamable HTTP request: one JSON body, or an event stream that may have to be resumed.

use super::backoff;
use super::pending::{Item, Job};
use crate::events::{Bookmark, EventReader};
use crate::refusal::explain;
use bytes::Bytes;
use futures::Stream;
use http::StatusCode;
use mcp_protocol::jsonrpc::{Message, Response, RpcError};
use mcp_protocol::transport::{TransportError, TransportErrorKind as Kind};
use std::{collections::VecDeque, sync::Arc};

/// How many tries in a row may bring no new event before a broken stream is given up.
const MAX_FRUITLESS_RESUMES: u32 = 4;

/// Sends the job's request, and gives its related messages and then its response or an error.
pub(super) fn messages(job: Arc<Job>) -> impl Stream<Item = Item> + Send {
    let answer = Answer { job, related: VecDeque::new(), response: None, stream: None };
    futures::stream::unfold(answer, |mut answer| async { Some((answer.next().await, answer)) })
}

struct Answer {
    job: Arc<Job>,
    /// Messages that were read, and precede the response.
    related: VecDeque<Message>,
    response: Option<Response>,
    /// `None` until the request is sent, and if the reply is no stream.
    stream: Option<Box<Events>>,
}

struct Events {
    reader: EventReader,
    /// The id from which `reader` continues.
    resumed_from: String,
    fruitless_resumes: u32,
    /// An error that named no request, which may be why no response comes.
    stray_error: Option<RpcError>,
}

impl Answer {
    async fn next(&mut self) -> Item {
        loop {
            if let Some(message) = self.related.pop_front() {
                return Ok(message);
            }
            if let Some(response) = self.response.take() {
                if let Some(stream) = self.stream.take() {
                    stream.reader.discard();
                }
                return Ok(response.into());
            }
            let Some(stream) = &mut self.stream else {
                self.start().await?;
                continue;
            };
            match stream.reader.next().await {
                Ok(Some(event)) if event.is_message() => self.sort(event.data),
                Ok(Some(_)) => {}
                Ok(None) => {
                    let cause = TransportError::new(Kind::Interrupted, "the server ended the stream with no response");
                    Box::pin(stream.resume(&self.job, cause)).await?;
                }
                Err(cause) if cause.kind() == Kind::Interrupted => Box::pin(stream.resume(&self.job, cause)).await?,
                Err(error) => return Err(error),
            }
        }
    }

    async fn start(&mut self) -> Result<(), TransportError> {
        let Job { session, call, delivered } = &*self.job;
        let endpoint = &session.endpoint;
        let mut reply = match session.post(call, delivered).await? {
            Ok(reply) if reply.is_event_stream() => {
                let reader = EventReader::new(endpoint, *reply, Bookmark::default());
                self.stream = Some(Box::new(Events {
                    reader,
                    resumed_from: String::new(),
                    fruitless_resumes: 0,
                    stray_error: None,
                }));
                return Ok(());
            }
            // Servers mislabel JSON, so the body decides and not its type.
            Ok(reply) => reply,
            Err(response) => {
                self.response = Some(response);
                return Ok(());
            }
        };
        let body = reply.body.collect(endpoint.0.limits.max_message_bytes, &endpoint.0.spare).await?;
        self.sort(body.slice(if body.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }..));
        if self.response.is_some() {
            return Ok(());
        }
        let is_for_another = |message| matches!(message, Message::Response(response) if response.id().is_some());
        let (what, quoted) = match reply.status {
            // It may be another caller's result, so it is not quoted either.
            _ if Message::parse_all(body.clone()).any(is_for_another) => {
                ("the server answered with the id of another request", 0)
            }
            StatusCode::ACCEPTED => ("the server accepted the request without answering it", body.len()),
            _ => ("the reply is no JSON-RPC response; check that the URL is that of an MCP endpoint", body.len()),
        };
        let text = self.job.session.endpoint.mask(&body[..quoted.min(64 << 10)], reply.credentials.as_deref());
        Err(explain(Kind::Protocol, what, reply.status, &text))
    }

    /// Keeps the messages in `frame` that are for this request's caller.
    fn sort(&mut self, frame: Bytes) {
        for message in Message::parse_all(frame) {
            match (message, &mut self.stream) {
                (Message::Response(response), _) if response.answers(self.job.call.request.id()) => {
                    self.response.get_or_insert(response);
                }
                (Message::Response(response), Some(stream)) if response.id().is_none() => {
                    stream.stray_error = response.error()
                }
                (Message::Response(_), _) => tracing::debug!("dropped a response to another request"),
                (related, _) => self.related.push_back(related),
            }
        }
    }
}

impl Events {
    /// Continues a stream that ended for `cause`, if the server made that possible.
    async fn resume(&mut self, job: &Job, cause: TransportError) -> Result<(), TransportError> {
        let Job { session, call, .. } = job;
        if let Some(error) = self.stray_error.take() {
            return Err(TransportError::new(Kind::Protocol, format!("{cause}, after this error: {error}"))
                .with_rpc_error(error));
        }
        let bookmark = self.reader.bookmark();
        if bookmark.id.is_empty() || session.is_stateless(call.version) {
            return Err(cause);
        }
        if bookmark.id != self.resumed_from {
            (self.resumed_from, self.fruitless_resumes) = (bookmark.id.clone(), 0);
        }
        let mut why = "nothing more came".to_owned();
        while self.fruitless_resumes < MAX_FRUITLESS_RESUMES {
            tokio::time::sleep(backoff::delay(bookmark.retry, self.fruitless_resumes)).await;
            self.fruitless_resumes += 1;
            match session.get(call.version, &bookmark, false).await {
                Ok(reader) => {
                    self.reader = reader;
                    return Ok(());
                }
                Err(error) => {
                    why = error.to_string();
                    if !backoff::may_pass(&error) {
                        break;
                    }
                }
            }
        }
        // Whatever became of the GET, the request itself was delivered.
        Err(TransportError::new(Kind::Interrupted, format!("{cause}, and resuming it failed: {why}")))
    }
}

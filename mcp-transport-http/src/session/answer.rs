//! Reads the answer to a Streamable HTTP request: one JSON body, or an event stream that may have to be resumed.

use super::pending::{Job, Posted};
use super::reopen;
use crate::endpoint::Reply;
use crate::events::{Bookmark, EventReader};
use crate::refusal::explain;
use bytes::Bytes;
use http::StatusCode;
use mcp_protocol::jsonrpc::{Message, Response, RpcError};
use mcp_protocol::transport::{TransportError, TransportErrorKind as Kind};
use std::sync::Arc;

/// How many tries in a row may bring no new event before a broken stream is given up.
const MAX_FRUITLESS_RESUMES: u32 = 4;

/// Sends the job's request, passes on its related messages, and gives its response.
pub(super) async fn post(job: Arc<Job>) -> Posted {
    let endpoint = &job.session.endpoint;
    let mut reply = match job.session.post(&job.call, &job.delivered).await? {
        Ok(reply) => reply,
        Err(response) => return Ok(Some(response)),
    };
    if reply.is_event_stream {
        let reader = EventReader::new(endpoint, *reply, Bookmark::default());
        let mut events =
            Box::new(Events { reader, resumed_from: String::new(), fruitless_resumes: 0, stray_error: None });
        let response = events.response(&job).await?;
        events.reader.discard();
        return Ok(Some(response));
    }
    // Servers mislabel JSON, so the body decides and not its type.
    let body = reply.body.collect(endpoint.0.limits.max_message_bytes, &endpoint.0.spare).await?;
    let body = body.strip_prefix("\u{feff}".as_bytes()).map(|rest| body.slice_ref(rest)).unwrap_or(body);
    match sort(&job, &body, &mut None).await {
        Some(response) => Ok(Some(response)),
        None => Err(no_answer(&job, &reply, &body)),
    }
}

/// Passes on the messages in `frame` that are for the job's caller, and gives its response if that is among them.
async fn sort(job: &Job, frame: &Bytes, stray_error: &mut Option<Box<RpcError>>) -> Option<Response> {
    let mut answer = None;
    for message in Message::parse_all(frame.clone()) {
        match message {
            Message::Response(response) if response.answers(job.call.request.id()) => {
                _ = answer.get_or_insert(response)
            }
            Message::Response(response) if response.id().is_none() => *stray_error = response.error().map(Box::new),
            Message::Response(_) => tracing::debug!("dropped a response to another request"),
            related => Box::pin(job.pass_on(related)).await,
        }
    }
    answer
}

#[cold]
fn no_answer(job: &Job, reply: &Reply, body: &Bytes) -> TransportError {
    let is_for_another = |message| matches!(message, Message::Response(response) if response.id().is_some());
    let (what, quoted) = match reply.status {
        // It may be another caller's result, so it is not quoted either.
        _ if Message::parse_all(body.clone()).any(is_for_another) => {
            ("the server answered with the id of another request", 0)
        }
        StatusCode::ACCEPTED => ("the server accepted the request without answering it", body.len()),
        _ => ("the reply is no JSON-RPC response; check that the URL is that of an MCP endpoint", body.len()),
    };
    let text = job.session.endpoint.mask(&body[..quoted.min(64 << 10)], reply.credentials.as_deref());
    explain(Kind::Protocol, what, reply.status, &text)
}

struct Events {
    reader: EventReader,
    /// The id from which `reader` continues.
    resumed_from: String,
    fruitless_resumes: u32,
    /// An error that named no request, which may be why no response comes.
    stray_error: Option<Box<RpcError>>,
}

impl Events {
    async fn response(&mut self, job: &Job) -> Result<Response, TransportError> {
        loop {
            let cause = match self.reader.next().await {
                Ok(Some(event)) if event.is_message() => match sort(job, &event.data, &mut self.stray_error).await {
                    Some(response) => return Ok(response),
                    None => continue,
                },
                Ok(Some(_)) => continue,
                Ok(None) => TransportError::new(Kind::Interrupted, "the server ended the stream with no response"),
                Err(cause) if cause.kind() == Kind::Interrupted => cause,
                Err(error) => return Err(error),
            };
            Box::pin(self.resume(job, cause)).await?;
        }
    }

    /// Continues a stream that ended for `cause`, if the server made that possible.
    async fn resume(&mut self, job: &Job, cause: TransportError) -> Result<(), TransportError> {
        let Job { session, call, .. } = job;
        if let Some(error) = self.stray_error.take() {
            return Err(TransportError::new(Kind::Protocol, format!("{cause}, after this error: {error}"))
                .with_rpc_error(*error));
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
            tokio::time::sleep(reopen::delay(bookmark.retry, self.fruitless_resumes)).await;
            self.fruitless_resumes += 1;
            match session.get(call.version, &bookmark, false).await {
                Ok(reader) => {
                    self.reader = reader;
                    return Ok(());
                }
                Err(error) => {
                    why = error.to_string();
                    if !reopen::may_pass(&error) {
                        break;
                    }
                }
            }
        }
        // Whatever became of the GET, the request itself was delivered.
        Err(TransportError::new(Kind::Interrupted, format!("{cause}, and resuming it failed: {why}")))
    }
}

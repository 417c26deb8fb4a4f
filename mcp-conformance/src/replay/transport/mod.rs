//! Replay at the level of a transport: recorded requests go in verbatim, and both ends are checked.

mod inbox;

use super::diff::satisfies;
use super::failure::{At, Failure};
use super::far::{Far, Sent};
use crate::recording::{Action, Fault, INCOMING, Recording, Step};
use crate::session::belongs_to;
use crate::wire::{self, Rpc};
use futures::{TryStreamExt, future::ready};
use inbox::{Inbox, Place};
use mcp_protocol::transport::{Call, Connect, Transport, TransportError};
use mcp_protocol::{ProtocolVersion, jsonrpc::Message, method};
use serde_json::{Value, json};
use std::sync::Arc;

pub(super) async fn replay(recording: &Recording, connect: Arc<dyn Connect>, far: Far) -> Result<(), Failure> {
    let connected = far.deadline.wait("the transport to connect", connect.connect()).await.at(1)?;
    let (transport, incoming) = connected.map_err(|why| format!("the transport did not connect: {why}")).at(1)?;
    let mut inbox = Inbox::new(far.deadline);
    // Whether a stream reopens in time to report its gap is up to the clock.
    inbox.listen(INCOMING.into(), incoming.try_filter(|message| ready(message.method() != Some(method::MISSED))));
    let mut run = Run { transport, far, inbox, revision: recording.revision(), requests: Vec::new() };
    for step in &recording.steps {
        if !matches!(step.action, Action::Server(_) | Action::Raw(_) | Action::Receives(_)) {
            run.inbox.settle().await?;
        }
        run.step(step).await.at(step.line)?;
    }
    run.inbox.settle().await?;
    run.finish(connect).await.at(recording.last_line())
}

struct Run {
    transport: Box<dyn Transport>,
    far: Far,
    inbox: Inbox,
    revision: ProtocolVersion,
    requests: Vec<Value>,
}

impl Run {
    async fn step(&mut self, step: &Step) -> Result<(), String> {
        let options = &step.options;
        match &step.action {
            Action::Client(message) if options.unprompted && self.inbox.is_open(&message["id"]) => {
                self.far.expect(message, step, &[]).await?;
            }
            Action::Client(request) if options.drop_within.is_some() => self.drop_midway(request, step).await?,
            Action::Client(request) if request.is_request() => {
                self.request(request, step)?;
                self.far.expect(request, step, &[]).await?;
                self.inbox.pause(&request["id"], options.unread);
            }
            Action::Client(message) => self.send(message, step).await?,
            Action::Call(request) => self.request(request, step)?,
            Action::Server(message) => {
                if let Some(sent) = self.far.send(message, step).await? {
                    self.await_delivery(sent, step);
                }
            }
            Action::Raw(text) => self.far.send_raw(text, step).await?,
            Action::Receives(message) => {
                let owner = self.requests.iter().rfind(|request| belongs_to(message, request));
                let owner = options.on.clone().or(owner.map(|owner| owner["id"].clone()));
                self.await_delivery(Sent { message: message.clone(), owner }, step);
            }
            Action::Drop(id) => {
                self.inbox.drop_stream(id).await;
                self.far.expect_cancellation(id).await?;
            }
            Action::Read(id) => self.inbox.pause(id, false),
            Action::Fault(Fault::Disconnect) => {
                self.far.disconnect().await;
                for request in &self.requests {
                    self.inbox.await_end(&request["id"]).await?;
                }
            }
            Action::Fails(id) => {
                let error = self.inbox.failure(id).await?;
                satisfies("it failed in another way:", &options.with, &facts(&error))?;
            }
            // What a call returns is the client's business.
            Action::Returns(_) | Action::Handshake(_) => {}
        }
        Ok(())
    }

    fn request(&mut self, request: &Value, step: &Step) -> Result<(), String> {
        let Some(Message::Request(parsed)) = Message::parse(request.to_string().into()) else {
            return Err("this is not a JSON-RPC request".into());
        };
        let mut call = Call::verbatim(parsed, self.version_of(request));
        call.parameters = step.options.parameters.clone().into_iter().collect();
        self.inbox.listen(request["id"].clone(), self.transport.request(call));
        self.requests.push(request.clone());
        Ok(())
    }

    /// The recording's revision, unless `message` is part of finding it.
    fn version_of(&self, message: &Value) -> ProtocolVersion {
        let is_initialize = message.method() == Some("initialize");
        let own =
            if is_initialize { &message["params"]["protocolVersion"] } else { message.meta(wire::PROTOCOL_VERSION) };
        own.as_str().and_then(|own| own.parse().ok()).unwrap_or(self.revision)
    }

    async fn send(&mut self, message: &Value, step: &Step) -> Result<(), String> {
        let parsed = Message::parse(message.to_string().into()).ok_or("this is not a JSON-RPC message")?;
        let deadline = self.far.deadline;
        let sending = async {
            let sent = deadline.wait("send() to return", self.transport.send(parsed, self.revision)).await?;
            sent.map_err(|why| format!("send() failed: {why}"))
        };
        tokio::try_join!(self.far.expect(message, step, &[]), sending)?;
        if message.method() == Some("notifications/initialized") {
            deadline.wait("session_started() to return", self.transport.session_started(self.revision)).await?;
        }
        Ok(())
    }

    /// Drops a large request while the server has read only its start.
    async fn drop_midway(&mut self, request: &Value, step: &Step) -> Result<(), String> {
        let mut request = request.clone();
        request["params"]["arguments"]["fill"] = "x".repeat(step.options.drop_within.unwrap_or(0)).into();
        let connections = self.far.connections();
        let stall = connections.stall().await;
        self.request(&request, step)?;
        self.far.deadline.wait("the request's first bytes", connections.stalled()).await?;
        self.inbox.drop_stream(&request["id"]).await;
        drop(stall);
        self.far.expect(&request, step, &[]).await?;
        self.far.expect_cancellation(&request["id"]).await
    }

    fn await_delivery(&mut self, Sent { message, owner }: Sent, step: &Step) {
        let is_stale =
            message.method() == Some("notifications/progress") || !message.meta(wire::SUBSCRIPTION_ID).is_null();
        let place = match owner {
            _ if step.options.times.is_some() => Place::Optional,
            Some(id) => Place::Exchange(id),
            None if message.is_response() => return,
            None if is_stale => Place::Optional,
            None => Place::Either,
        };
        self.inbox.expect(step.line, message, place);
    }

    async fn finish(self, connect: Arc<dyn Connect>) -> Result<(), String> {
        let Self { transport, far, inbox, .. } = self;
        let deadline = far.deadline;
        inbox.check_no_failures()?;
        far.finish(async move {
            for _ in 0..2 {
                let closed = deadline.wait("close() to return", transport.close()).await?;
                closed.map_err(|why| format!("close() failed: {why}"))?;
            }
            inbox.drain().await?;
            drop((transport, connect));
            Ok(())
        })
        .await
    }
}

/// What a `fails` step can ask about.
fn facts(error: &TransportError) -> Value {
    json!({
        "kind": format!("{:?}", error.kind()),
        "message": error.to_string(),
        "may_have_run": error.may_have_run(),
        "status": error.status(),
        "code": error.rpc_error().map(|error| error.code),
        "challenge": error.challenge(),
        "retry_after": error.retry_after().map(|wait| wait.as_secs()),
    })
}

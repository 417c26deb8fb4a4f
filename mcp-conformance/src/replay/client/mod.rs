//! Replay at the level of the client: its API is called, and recorded ids are bound to the ones that it chooses.

mod api;
mod calls;
mod host;

use super::diff::{brief, satisfies};
use super::failure::{At, Failure};
use super::far::Far;
use crate::recording::{Action, CONNECT, Fault, Recording, Step};
use crate::wire::Rpc;
use calls::Calls;
use futures::FutureExt;
use mcp_client::{Client, Events};
use mcp_protocol::transport::Connect;
use serde_json::{Value, json};
use std::sync::Arc;

pub(super) async fn replay(recording: &Recording, connect: Arc<dyn Connect>, far: Far) -> Result<(), Failure> {
    let builder = Client::builder("server", connect).settings(host::settings(recording));
    let client = builder.host(host::host(recording)).start();
    let mut calls = Calls::new(far.deadline, &recording.steps);
    calls.start(json!({"id": CONNECT}), 1, |_| api::connect(client.clone()).boxed());
    let mut run = Run { events: client.events(), client, far, calls, phase: Phase::Connecting };
    for (index, step) in recording.steps.iter().enumerate() {
        if run.is_the_callers_turn(step) {
            run.await_connection().await.at(step.line)?;
            run.calls.settle().await?;
        }
        let outcome = run.step(step, &recording.steps[index + 1..]).await;
        outcome.map_err(|why| why + &run.calls.unexpected_failures()).at(step.line)?;
    }
    run.await_connection().await.at(recording.last_line())?;
    run.calls.settle().await?;
    let Run { client, far, calls, .. } = run;
    let deadline = far.deadline;
    let closing = async move {
        deadline.wait("close() to return", client.close()).await?;
        calls.abort().await;
        Ok(())
    };
    far.finish(closing).await.at(recording.last_line())
}

struct Run {
    client: Client,
    events: Events,
    far: Far,
    calls: Calls,
    phase: Phase,
}

#[derive(PartialEq)]
enum Phase {
    Connecting,
    /// `initialize` was refused, so the client may try `tools/list` by itself.
    Refused,
    Connected,
}

impl Run {
    async fn step(&mut self, step: &Step, later: &[Step]) -> Result<(), String> {
        match &step.action {
            Action::Client(message) => {
                if self.is_prompted(step) {
                    self.prompt(message, step.line, false).await;
                }
                self.far.expect(message, step, &later.iter().map_while(Step::sent).collect::<Vec<_>>()).await?;
                self.calls.sent(message);
                if message.method() == Some("notifications/initialized") {
                    self.phase = Phase::Connected;
                }
            }
            Action::Call(request) => self.prompt(request, step.line, true).await,
            Action::Server(message) => {
                let owner = self.far.send(message, step).await?.and_then(|sent| sent.owner);
                owner.inspect(|id| self.note(id, message));
            }
            Action::Raw(text) => self.far.send_raw(text, step).await?,
            Action::Drop(id) => {
                // What a recorded client dropped on its way out, ours drops when it is closed.
                let is_leaving = later.iter().all(|step| matches!(step.action, Action::Drop(_)));
                if self.calls.drop_call(id).await || !is_leaving {
                    self.far.expect_cancellation(id).await?;
                }
            }
            Action::Fault(Fault::Disconnect) => {
                self.phase = Phase::Connecting;
                self.far.disconnect().await;
            }
            Action::Receives(message) if message.method().is_some() => self.await_event(message).await?,
            Action::Returns(id) => match self.calls.outcome(id).await? {
                Some(Ok(value)) => satisfies("it returned something else:", &step.options.with, &value)?,
                Some(Err(error)) => return Err(format!("{id} failed: {error}")),
                None => return Err(format!("no call has the id {id}")),
            },
            Action::Fails(id) => match self.calls.outcome(id).await? {
                Some(Ok(value)) => return Err(format!("{id} did not fail, but returned {}", brief(&value))),
                Some(Err(error)) => satisfies("it failed in another way:", &step.options.with, &api::facts(&error))?,
                // The client made this request for itself, and deals with its failure.
                None => {}
            },
            Action::Receives(_) | Action::Read(_) | Action::Handshake(_) => {}
        }
        Ok(())
    }

    async fn await_connection(&mut self) -> Result<(), String> {
        if self.phase == Phase::Connected
            && let Some(Err(error)) = self.calls.outcome(&CONNECT.into()).await?
        {
            return Err(format!("the client did not connect: {error}"));
        }
        Ok(())
    }

    /// Whether the application acts in this step, and so must have what it was waiting for.
    fn is_the_callers_turn(&self, step: &Step) -> bool {
        matches!(step.action, Action::Call(_) | Action::Drop(_) | Action::Fault(_)) || self.is_prompted(step)
    }

    /// Whether an application asks for this step's message, as opposed to the client sending it by itself.
    fn is_prompted(&self, step: &Step) -> bool {
        let Some(message) = step.sent().filter(|_| !step.options.unprompted) else { return false };
        let params = &message["params"];
        match message.method().unwrap_or_default() {
            "initialize" | "tasks/get" | "tasks/result" | "tasks/update" | "tasks/cancel" => false,
            "server/discover" => self.phase == Phase::Connected,
            "tools/list" if self.phase == Phase::Refused => false,
            "subscriptions/listen" => api::followed(message).is_some(),
            "notifications/roots/list_changed" => true,
            _ => {
                message.is_request()
                    && ["cursor", "inputResponses", "requestState"].iter().all(|key| params[key].is_null())
            }
        }
    }

    async fn prompt(&mut self, message: &Value, line: usize, may_use_cache: bool) {
        if message.method() == Some("resources/unsubscribe") {
            return self.calls.unsubscribe(&message["params"]["uri"]).await;
        }
        self.calls.start(message.clone(), line, |probe| api::call(&self.client, message, probe, may_use_cache));
    }

    /// Takes note of a server's `message` about request `id`.
    fn note(&mut self, id: &Value, message: &Value) {
        self.calls.answered(id, message);
        match self.far.method_of(id) {
            Some("server/discover") if message["result"]["supportedVersions"].is_array() => {
                self.phase = Phase::Connected
            }
            Some("initialize") if self.phase == Phase::Connecting && !message["error"].is_null() => {
                self.phase = Phase::Refused
            }
            Some("tools/list") if self.phase == Phase::Refused && message["error"].is_null() => {
                self.phase = Phase::Connected
            }
            _ => {}
        }
    }

    async fn await_event(&mut self, expected: &Value) -> Result<(), String> {
        let finding = async {
            while let Some(event) = self.events.recv().await {
                if api::as_notification(event.kind).as_ref() == Some(expected) {
                    return Ok(());
                }
            }
            Err("the client's events ended".to_owned())
        };
        self.far.deadline.wait(&format!("the event {}", brief(expected)), finding).await?
    }
}

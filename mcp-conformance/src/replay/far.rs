//! The server's part in a replay, which is the same at both levels.

use super::diff::{brief, same, satisfies};
use super::failure::Deadline;
use crate::peer::{Arrival, Connections, Frame, Peer, Switchboard};
use crate::recording::{Level, Step};
use crate::session::{belongs_to, essence, rebind};
use crate::wire::{self, Rpc};
use serde_json::{Value, json};
use std::pin::pin;

pub(super) struct Far {
    pub(super) deadline: Deadline,
    peer: Box<dyn Peer>,
    switchboard: Switchboard,
    level: Level,
    /// Every request so far.
    requests: Vec<Request>,
    /// Messages that overtook the one before them.
    early: Vec<Arrival>,
}

struct Request {
    recorded: Value,
    live: Value,
    state: State,
}

#[derive(PartialEq, Clone, Copy)]
enum State {
    Pending,
    /// It failed with no response, so the client may still cancel it.
    Abandoned,
    Over,
}

/// A message that the server sent.
pub(super) struct Sent {
    pub(super) message: Value,
    /// The recorded id of the pending request that it belongs to.
    pub(super) owner: Option<Value>,
}

impl Far {
    pub(super) fn new(peer: Box<dyn Peer>, switchboard: Switchboard, level: Level, deadline: Deadline) -> Self {
        Self { deadline, peer, switchboard, level, requests: Vec::new(), early: Vec::new() }
    }

    pub(super) fn connections(&self) -> Connections {
        self.switchboard.connections.clone()
    }

    /// Waits for `message`. Any of `siblings` may come first, since they can travel on other connections.
    pub(super) async fn expect(&mut self, message: &Value, step: &Step, siblings: &[&Value]) -> Result<(), String> {
        let level = self.level;
        let view = |message: &Value| if level == Level::Client { essence(message) } else { message.clone() };
        let expected = view(message);
        let arrival = match self.early.iter().position(|early| view(&early.message) == expected) {
            Some(index) => self.early.remove(index),
            None => loop {
                let arrival = self.next(&format!("the server to receive {}", brief(message))).await?;
                let found = view(&arrival.message);
                if self.is_lookup(&arrival.message, message) {
                    self.answer_lookup(arrival).await?;
                    continue;
                }
                if found == expected || !siblings.iter().any(|sibling| view(sibling) == found) {
                    same("the server received another message:", &expected, &found)?;
                    break arrival;
                }
                self.early.push(arrival);
            },
        };
        satisfies("the server received the message, but:", &step.options.with, &arrival.message)?;
        for (name, expected) in &step.options.headers {
            let found = arrival.headers.as_ref().map(|headers| headers.get(&name.to_lowercase()));
            if let Some(found) = found.filter(|found| *found != expected.as_ref()) {
                let show = |value: Option<&String>| value.map_or("absent".into(), |value| format!("{value:?}"));
                return Err(format!("the header {name} is {}, and should be {}", show(found), show(expected.as_ref())));
            }
        }
        let reply = step.options.reply.as_ref();
        if message.is_request() {
            let state = if reply.is_some_and(|reply| reply.status != 202) { State::Abandoned } else { State::Pending };
            self.requests.push(Request { recorded: message.clone(), live: arrival.message.clone(), state });
        }
        self.deadline.wait("the client to take its reply", self.peer.accept(arrival, reply)).await?
    }

    /// Whether the client lists the tools only to learn about the `expected` call's, as it must on some transports.
    fn is_lookup(&self, found: &Value, expected: &Value) -> bool {
        let has_listed = self.requests.iter().any(|request| request.live.method() == Some("tools/list"));
        let is_lookup = (found.method(), expected.method()) == (Some("tools/list"), Some("tools/call"));
        self.level == Level::Client && is_lookup && !has_listed
    }

    async fn answer_lookup(&mut self, arrival: Arrival) -> Result<(), String> {
        let live = arrival.message.clone();
        let answer = wire::response(&live["id"], Ok(json!({"tools": []})));
        self.requests.push(Request { recorded: Value::Null, live, state: State::Over });
        self.peer.accept(arrival, None).await?;
        self.write(&answer.to_string(), &answer, Some(self.requests.len() - 1), 1).await.map(drop)
    }

    pub(super) fn method_of(&self, id: &Value) -> Option<&str> {
        self.requests[self.find(id)?].recorded.method()
    }

    /// The next message, other than one that cancels an abandoned request.
    async fn next(&mut self, what: &str) -> Result<Arrival, String> {
        loop {
            let arrival = self.deadline.wait(what, self.switchboard.arrivals.recv()).await?;
            if let Some(arrival) = self.screen(arrival.ok_or("the rig accepts no more connections")??).await? {
                return Ok(arrival);
            }
        }
    }

    async fn screen(&mut self, arrival: Arrival) -> Result<Option<Arrival>, String> {
        let is_meant = |request: &&mut Request| request.state == State::Abandoned && cancels(&arrival.message, request);
        let Some(request) = self.requests.iter_mut().find(is_meant) else { return Ok(Some(arrival)) };
        request.state = State::Over;
        self.peer.accept(arrival, None).await.map(|()| None)
    }

    /// Sends a recorded message. Returns `None` if the transport has no way to.
    pub(super) async fn send(&mut self, message: &Value, step: &Step) -> Result<Option<Sent>, String> {
        let owner = self.requests.iter().rposition(|request| belongs_to(message, &request.recorded));
        let live = owner.map(|owner| &self.requests[owner]).map(|owner| rebind(message, &owner.recorded, &owner.live));
        let (message, owner) = (live.as_ref().unwrap_or(message), owner.filter(|&owner| self.is_pending(owner)));
        let text = message.to_string();
        let was_sent =
            self.write(&text, message, self.carrier(step)?.or(owner), step.options.times.unwrap_or(1)).await?;
        let owner = owner.map(|owner| &mut self.requests[owner]).map(|owner| {
            owner.state = if message.is_response() { State::Over } else { owner.state };
            owner.recorded["id"].clone()
        });
        // Read back, as the client will: a long float need not survive the trip.
        Ok(was_sent.then(|| Sent { message: serde_json::from_str(&text).unwrap_or_default(), owner }))
    }

    /// Sends `text` as it is, but for `$id`.
    pub(super) async fn send_raw(&mut self, text: &str, step: &Step) -> Result<(), String> {
        let carrier = self.carrier(step)?;
        let id = carrier.map(|carrier| self.requests[carrier].live["id"].to_string());
        let text = id.map_or_else(|| text.to_owned(), |id| text.replace("$id", &id));
        self.write(&text, &Value::Null, carrier, 1).await.map(drop)
    }

    async fn write(&mut self, text: &str, message: &Value, on: Option<usize>, times: usize) -> Result<bool, String> {
        let latest = self.requests.iter().rfind(|request| request.state == State::Pending);
        let (on, latest) = (on.map(|on| &self.requests[on].live), latest.map(|latest| &latest.live));
        let frame = Frame { text, message, times, on, latest };
        self.deadline.wait("the client to open a stream and read it", self.peer.send(frame)).await?
    }

    fn carrier(&self, step: &Step) -> Result<Option<usize>, String> {
        step.options
            .on
            .as_ref()
            .map(|id| self.find(id).ok_or_else(|| format!("no request has the id {id}")))
            .transpose()
    }

    fn find(&self, id: &Value) -> Option<usize> {
        self.requests.iter().rposition(|request| request.recorded["id"] == *id)
    }

    fn is_pending(&self, index: usize) -> bool {
        self.requests[index].state == State::Pending
    }

    /// Waits to be told, in the transport's way, that the caller dropped request `id`.
    pub(super) async fn expect_cancellation(&mut self, id: &Value) -> Result<(), String> {
        let Some(index) = self.find(id).filter(|&index| self.is_pending(index)) else { return Ok(()) };
        self.requests[index].state = State::Over;
        if !may_be_cancelled(&self.requests[index]) {
            return Ok(());
        }
        let what = format!("request {id} to be cancelled");
        if self.deadline.wait(&what, self.peer.hung_up(&self.requests[index].live)).await? {
            return Ok(());
        }
        let arrival = self.next(&what).await?;
        if !cancels(&arrival.message, &self.requests[index]) {
            return Err(format!("expected {what}, but the server received {}", brief(&arrival.message)));
        }
        self.peer.accept(arrival, None).await
    }

    pub(super) async fn disconnect(&mut self) {
        self.abandon_pending();
        self.switchboard.connections.disconnect().await;
    }

    fn abandon_pending(&mut self) {
        let pending = self.requests.iter_mut().filter(|request| request.state == State::Pending);
        pending.for_each(|request| request.state = State::Abandoned);
    }

    /// Runs `closing`, which must close every connection and send nothing new.
    pub(super) async fn finish(mut self, closing: impl Future<Output = Result<(), String>>) -> Result<(), String> {
        self.abandon_pending();
        let (connections, deadline) = (self.connections(), self.deadline);
        let mut closing = pin!(async {
            closing.await?;
            deadline.wait("the client to close its connections", connections.closed()).await
        });
        let mut left_over = self.early.pop();
        let mut is_closed = false;
        while left_over.is_none() {
            tokio::select! {
                biased;
                Some(arrival) = self.switchboard.arrivals.recv() => left_over = self.screen(arrival?).await?,
                closed = &mut closing, if !is_closed => is_closed = closed.map(|()| true)?,
                () = async {}, if is_closed => return Ok(()),
            }
        }
        let message = left_over.map(|arrival| brief(&arrival.message)).unwrap_or_default();
        Err(format!("the server received a message that the recording does not have: {message}"))
    }
}

fn may_be_cancelled(request: &Request) -> bool {
    !matches!(request.live.method(), Some("initialize" | "server/discover"))
}

fn cancels(message: &Value, request: &Request) -> bool {
    let is_cancellation = message.method() == Some("notifications/cancelled");
    is_cancellation && message["params"]["requestId"] == request.live["id"] && may_be_cancelled(request)
}

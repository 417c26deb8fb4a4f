//! A server that answers from a recording.

use crate::record::REDACTED;
use crate::recording::{Action, Recording};
use crate::serve::{self, Caller, Conversation, Listening, Outbox, Service};
use crate::session::{belongs_to, essence, rebind};
use crate::wire::{self, Outcome, Rpc};
use async_trait::async_trait;
use mcp_protocol::{Lock, excerpt};
use serde_json::Value;
use std::{io, net::SocketAddr, sync::Arc};
use tokio::io::{AsyncRead, AsyncWrite};

/// Stands in for a recorded server, so that an agent can be tested with no real one.
///
/// A request is found by its method and parameters, in any order. One that was recorded several times gets each answer
/// in turn, and then the last again. One that was not recorded gets an error.
#[derive(Debug, Clone)]
pub struct Playback {
    scenes: Arc<[Scene]>,
    is_modern: bool,
    /// Which scenes were played since a client last connected.
    played: Arc<Lock<Vec<bool>>>,
}

/// A request, and what the server did about it.
#[derive(Debug)]
struct Scene {
    request: Value,
    key: Value,
    before: Vec<Value>,
    response: Option<Value>,
    /// What the server said, unasked, between this response and the next.
    after: Vec<Value>,
}

impl Playback {
    /// A server that answers as `recording`'s did.
    pub fn new(recording: &Recording) -> Self {
        let (mut scenes, mut pending, mut answered) = (Vec::<Scene>::new(), Vec::new(), None);
        for step in &recording.steps {
            match &step.action {
                Action::Client(request) if request.is_request() => {
                    pending.push(scenes.len());
                    let (request, key) = (request.clone(), essence(request));
                    scenes.push(Scene { request, key, before: Vec::new(), response: None, after: Vec::new() });
                }
                Action::Server(message) => {
                    let owner = pending.iter().position(|&scene| belongs_to(message, &scenes[scene].request));
                    match (owner.or(pending.len().checked_sub(1)), message.is_response()) {
                        (Some(index), true) if owner.is_some() => {
                            scenes[*answered.insert(pending.remove(index))].response = Some(message.clone());
                        }
                        (_, true) => {}
                        (Some(index), false) => scenes[pending[index]].before.push(message.clone()),
                        (None, false) => answered.iter().for_each(|&scene| scenes[scene].after.push(message.clone())),
                    }
                }
                Action::Drop(id) | Action::Fails(id) => pending.retain(|&scene| scenes[scene].request["id"] != *id),
                _ => {}
            }
        }
        let is_modern = recording.revision().is_modern();
        // A slow server of both eras answers both openings. Only the one that the session went on with is kept.
        let unused = if is_modern { "initialize" } else { "server/discover" };
        scenes.retain(|scene| scene.request.method() != Some(unused));
        let played = Arc::new(Lock::new(vec![false; scenes.len()]));
        Self { scenes: scenes.into(), is_modern, played }
    }

    /// Serves one client, a message to a line, until its input ends.
    pub async fn serve_lines(&self, read: impl AsyncRead + Unpin, write: impl AsyncWrite + Unpin) -> io::Result<()> {
        serve::lines(self, read, write).await
    }

    /// Serves Streamable HTTP at `address`, under `/mcp`.
    pub async fn http_on(&self, address: SocketAddr) -> io::Result<Listening> {
        serve::http(Arc::new(self.clone()), address).await
    }

    fn find(&self, request: &Value) -> Result<&Scene, Value> {
        let (wanted, mut played) = (essence(request), self.played.lock());
        if request.method() == Some(if self.is_modern { "server/discover" } else { "initialize" }) {
            played.fill(false);
        }
        let is_match = |index: &usize| self.scenes[*index].is_complete() && fits(&self.scenes[*index].key, &wanted);
        let mut matches = (0..self.scenes.len()).filter(is_match);
        let Some(index) = matches.clone().find(|&index| !played[index]).or_else(|| matches.next_back()) else {
            let is_known =
                self.scenes.iter().any(|scene| scene.is_complete() && scene.request["method"] == request["method"]);
            let code = if is_known { wire::INVALID_PARAMS } else { wire::METHOD_NOT_FOUND };
            let request = excerpt(format!("{} {}", request["method"], wanted["params"]).as_bytes());
            return Err(wire::error(code, format!("the recording has no answer to {request}")));
        };
        played[index] = true;
        Ok(&self.scenes[index])
    }
}

impl Scene {
    fn is_complete(&self) -> bool {
        self.response.is_some() || self.request.method() == Some("subscriptions/listen")
    }
}

/// Equality, except that a secret that was taken out stands for any.
fn fits(recorded: &Value, live: &Value) -> bool {
    match (recorded, live) {
        (Value::Object(recorded), Value::Object(live)) => {
            let has = |(name, recorded)| live.get(name).is_some_and(|live| fits(recorded, live));
            recorded.len() == live.len() && recorded.iter().all(has)
        }
        (Value::Array(recorded), Value::Array(live)) => {
            recorded.len() == live.len() && recorded.iter().zip(live).all(|(recorded, live)| fits(recorded, live))
        }
        (Value::String(recorded), Value::String(live)) => match recorded.split_once(REDACTED) {
            Some((start, rest)) => {
                live.starts_with(start) && live.ends_with(rest.rsplit(REDACTED).next().unwrap_or(""))
            }
            None => recorded == live,
        },
        _ => recorded == live,
    }
}

impl Service for Playback {
    fn speaks_modern(&self) -> bool {
        self.is_modern
    }

    fn open(&self, outbox: Outbox) -> Arc<dyn Conversation> {
        Arc::new(Performance { playback: self.clone(), outbox })
    }
}

struct Performance {
    playback: Playback,
    outbox: Outbox,
}

#[async_trait]
impl Conversation for Performance {
    async fn answer(&self, request: &Value, caller: &Caller) -> Outcome {
        let scene = self.playback.find(request)?;
        let wants_progress = !request.meta("progressToken").is_null();
        for message in &scene.before {
            match message.method() {
                Some(method) if message.is_request() => drop(caller.ask(method, message.get("params")).await),
                Some("notifications/progress") if !wants_progress => {}
                _ => caller.send(rebind(message, &scene.request, request)),
            }
        }
        let Some(response) = &scene.response else { return std::future::pending().await };
        let (outbox, after) = (self.outbox.clone(), scene.after.clone());
        tokio::spawn(async move { after.into_iter().try_for_each(|message| outbox.send(message)) });
        let mut response = rebind(response, &scene.request, request);
        if response["error"].is_null() { Ok(response["result"].take()) } else { Err(response["error"].take()) }
    }
}

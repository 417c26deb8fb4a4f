//! Checks what a transport hands its caller against what the server sent.

use crate::recording::INCOMING;
use crate::replay::diff::{brief, same};
use crate::replay::failure::{At, Deadline, Failure};
use futures::{Stream, StreamExt};
use mcp_protocol::{jsonrpc::Message, transport::TransportError};
use serde_json::Value;
use std::collections::HashMap;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

type Item = Result<Message, TransportError>;

/// Where a message must come out.
#[derive(PartialEq)]
pub(super) enum Place {
    /// On this request's exchange, in order.
    Exchange(Value),
    /// Once, on any stream.
    Either,
    /// On any stream, any number of times.
    Optional,
}

struct Expected {
    line: usize,
    message: Value,
    place: Place,
}

struct Reader {
    task: JoinSet<()>,
    paused: watch::Sender<bool>,
}

/// Streams are named by their request's id.
pub(super) struct Inbox {
    deadline: Deadline,
    /// The streams that have not ended.
    readers: HashMap<Value, Reader>,
    sender: mpsc::UnboundedSender<(Value, Item)>,
    items: mpsc::UnboundedReceiver<(Value, Item)>,
    expected: Vec<Expected>,
    /// Errors that no step has asked for yet.
    failures: HashMap<Value, TransportError>,
}

impl Inbox {
    pub(super) fn new(deadline: Deadline) -> Self {
        let (sender, items) = mpsc::unbounded_channel();
        Self { deadline, readers: HashMap::new(), sender, items, expected: Vec::new(), failures: HashMap::new() }
    }

    pub(super) fn listen(&mut self, id: Value, mut stream: impl Stream<Item = Item> + Unpin + Send + 'static) {
        let ((paused, mut pause), mut task) = (watch::channel(false), JoinSet::new());
        let (sender, name) = (self.sender.clone(), id.clone());
        task.spawn(async move {
            loop {
                let is_paused = *pause.borrow_and_update();
                tokio::select! {
                    biased;
                    Ok(()) = pause.changed() => {}
                    Some(item) = stream.next(), if !is_paused => drop(sender.send((name.clone(), item))),
                    else => return,
                }
            }
        });
        self.readers.insert(id, Reader { task, paused });
    }

    pub(super) fn is_open(&self, id: &Value) -> bool {
        self.readers.contains_key(id)
    }

    pub(super) fn pause(&self, id: &Value, paused: bool) {
        self.readers.get(id).map(|reader| reader.paused.send_replace(paused));
    }

    pub(super) async fn drop_stream(&mut self, id: &Value) {
        if let Some(mut reader) = self.readers.remove(id) {
            reader.task.shutdown().await;
        }
    }

    pub(super) fn expect(&mut self, line: usize, message: Value, place: Place) {
        self.expected.push(Expected { line, message, place });
    }

    /// Waits for every message that is due.
    pub(super) async fn settle(&mut self) -> Result<(), Failure> {
        while let Some(due) = self.expected.iter().find(|expected| self.is_due(expected)) {
            let (line, what) = (due.line, format!("the caller to receive {}", brief(&due.message)));
            self.take(&what).await.at(line)?;
        }
        Ok(())
    }

    fn is_due(&self, expected: &Expected) -> bool {
        match &expected.place {
            Place::Exchange(id) => !self.readers.get(id).is_some_and(|reader| *reader.paused.borrow()),
            Place::Either => true,
            Place::Optional => false,
        }
    }

    /// Waits for stream `id` to end, if it is being read.
    pub(super) async fn await_end(&mut self, id: &Value) -> Result<(), String> {
        while self.readers.get(id).is_some_and(|reader| !*reader.paused.borrow()) {
            self.take(&format!("{id} to fail")).await?;
        }
        Ok(())
    }

    /// Waits for stream `id` to end with an error.
    pub(super) async fn failure(&mut self, id: &Value) -> Result<TransportError, String> {
        self.await_end(id).await?;
        self.failures.remove(id).ok_or_else(|| format!("{id} did not fail"))
    }

    pub(super) fn check_no_failures(&self) -> Result<(), String> {
        let failure = self.failures.iter().find(|(id, _)| *id != INCOMING);
        failure.map_or(Ok(()), |(id, why)| Err(format!("request {id} failed, and no step expects that: {why}")))
    }

    /// Waits for every stream to end, as it must once the transport is closed.
    pub(super) async fn drain(mut self) -> Result<(), String> {
        while let Some(id) = self.readers.keys().next().cloned() {
            self.pause(&id, false);
            self.take(&format!("{id} to end after close()")).await?;
        }
        Ok(())
    }

    async fn take(&mut self, what: &str) -> Result<(), String> {
        let Some((id, item)) = self.deadline.wait(what, self.items.recv()).await? else { return Ok(()) };
        if matches!(item, Ok(Message::Response(_)) | Err(_)) {
            self.readers.remove(&id);
        }
        let place = Place::Exchange(id.clone());
        let next = self.expected.iter().position(|expected| expected.place == place);
        let found = match (item, next) {
            (Ok(message), _) => serde_json::from_slice(message.frame()).map_err(|why| format!("not JSON: {why}"))?,
            (Err(error), None) => {
                self.failures.insert(id, error);
                return Ok(());
            }
            (Err(error), Some(next)) => {
                // An error response that comes with an HTTP failure may be handed over as either.
                let rpc = error.rpc_error().ok_or_else(|| format!("expected {what}, but {id} failed: {error}"))?;
                let mut found = self.expected[next].message.clone();
                found["error"] = serde_json::to_value(rpc).unwrap_or_default();
                found
            }
        };
        let is_free = |expected: &Expected| !matches!(expected.place, Place::Exchange(_)) && expected.message == found;
        let index = match (self.expected.iter().position(is_free), next) {
            (Some(index), _) => index,
            (None, Some(next)) => {
                same(&format!("request {id} received another message:"), &self.expected[next].message, &found)?;
                next
            }
            (None, None) => return Err(format!("{id} received a message that is not meant for it: {}", brief(&found))),
        };
        if self.expected[index].place != Place::Optional {
            self.expected.remove(index);
        }
        Ok(())
    }
}

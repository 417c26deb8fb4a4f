//! One client's requests in flight, whatever carries them.

use crate::wire::{self, Outcome, Rpc};
use async_trait::async_trait;
use mcp_protocol::Lock;
use serde_json::{Value, json};
use std::{collections::HashMap, sync::Arc};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::AbortHandle;

/// Where messages to the client go.
pub(crate) type Outbox = mpsc::UnboundedSender<Value>;

/// A server, apart from its transport.
pub(crate) trait Service: Send + Sync + 'static {
    /// Whether a request may come with no session.
    fn speaks_modern(&self) -> bool;

    /// Meets a client. Messages that belong to none of its requests go to `outbox`.
    fn open(&self, outbox: Outbox) -> Arc<dyn Conversation>;
}

/// What a server remembers of one client.
#[async_trait]
pub(crate) trait Conversation: Send + Sync + 'static {
    /// The future is dropped if the request is cancelled.
    async fn answer(&self, request: &Value, caller: &Caller) -> Outcome;
}

/// The way back to the client while one of its requests is being answered.
pub(crate) struct Caller {
    stream: Outbox,
    table: Arc<Lock<Table>>,
}

impl Caller {
    pub(crate) fn send(&self, message: Value) {
        let _ = self.stream.send(message);
    }

    /// Sends a request, as only a legacy server may, and returns the whole response.
    pub(crate) async fn ask(&self, method: &str, params: Option<&Value>) -> Value {
        let (answer, answered) = oneshot::channel();
        let id = {
            let mut table = self.table.lock();
            table.last_id += 1;
            let id = table.last_id;
            table.asked.insert(id, answer);
            id
        };
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params.unwrap_or(&json!({}))}));
        answered.await.unwrap_or_default()
    }
}

#[derive(Default)]
struct Table {
    /// By the JSON text of the request's id.
    running: HashMap<String, AbortHandle>,
    asked: HashMap<u64, oneshot::Sender<Value>>,
    last_id: u64,
}

/// Runs a client's requests side by side. Dropping it cancels them.
pub(super) struct Session {
    conversation: Arc<dyn Conversation>,
    table: Arc<Lock<Table>>,
    /// Each running request holds a receiver.
    busy: watch::Sender<()>,
}

impl Session {
    pub(super) fn new(service: &dyn Service, outbox: Outbox) -> Self {
        Self { conversation: service.open(outbox), table: Arc::default(), busy: watch::Sender::default() }
    }

    /// Waits until no request is running.
    pub(super) async fn idle(&self) {
        self.busy.closed().await;
    }

    /// Takes a message. If it is a request, related messages and then the response go to `stream`.
    pub(super) fn receive(&self, message: Value, stream: &Outbox) {
        let mut table = self.table.lock();
        if message.is_request() {
            let conversation = self.conversation.clone();
            let caller = Caller { stream: stream.clone(), table: self.table.clone() };
            let key = message["id"].to_string();
            let busy = self.busy.subscribe();
            let task = tokio::spawn(async move {
                let _until_done = busy;
                let outcome = conversation.answer(&message, &caller).await;
                caller.table.lock().running.remove(&message["id"].to_string());
                caller.send(wire::response(&message["id"], outcome));
            });
            table.running.insert(key, task.abort_handle());
        } else if message.method() == Some("notifications/cancelled") {
            table.running.remove(&message["params"]["requestId"].to_string()).inspect(AbortHandle::abort);
        } else if message.is_response()
            && let Some(asker) = message["id"].as_u64().and_then(|id| table.asked.remove(&id))
        {
            let _ = asker.send(message);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let running = std::mem::take(&mut self.table.lock().running);
        running.values().for_each(AbortHandle::abort);
    }
}

/// Reads a message, or gives the response that refuses it.
pub(super) fn parse(frame: &[u8]) -> Result<Value, Value> {
    let refuse = |code, why: String| wire::response(&Value::Null, Err(wire::error(code, why)));
    match serde_json::from_slice::<Value>(frame) {
        Ok(message) if message.is_object() => Ok(message),
        Ok(_) => Err(refuse(wire::INVALID_REQUEST, "a message is a JSON object".into())),
        Err(error) => Err(refuse(wire::PARSE_ERROR, format!("not JSON: {error}"))),
    }
}

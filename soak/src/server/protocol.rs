//! What a server says, on any transport. Its one tool is `run`.

use super::faults::{Dice, Fault};
use super::{Flood, Kind};
use crate::ledger::Ledger;
use clap::ValueEnum;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{thread, time::Duration};

/// The ledger's entry for a new process.
pub(crate) const STARTED: &str = "started";
/// Its entry for a request in a session whose handshake was never finished.
pub(crate) const UNINITIALIZED: &str = "uninitialized";
const MODERN: &str = "2026-07-28";

/// The text that call `number` must get, with `size` bytes of filling.
pub(crate) fn answer_to(number: u64, size: usize) -> String {
    format!("{number}:{}:{number}", "x".repeat(size))
}

pub(super) enum Reply {
    /// To a notification.
    Nothing,
    /// Any progress, and then the response.
    Messages(Vec<String>),
    /// The tool ran, and failed with this response.
    Raised(String),
    /// The request was not acted on.
    Refused(String),
    /// A subscription's acknowledgement, after which it stays open.
    Subscribed(String),
    Flood(Flood),
}

pub(super) struct Server {
    pub(super) kind: Kind,
    pub(super) ledger: &'static Ledger,
    pub(super) dice: Dice,
}

impl Server {
    /// Acts on `message`, in a session that is `initialized` or not.
    pub(super) fn reply(&self, message: &Value, initialized: &AtomicBool) -> Reply {
        let (id, params) = (&message["id"], &message["params"]);
        let method = message["method"].as_str().unwrap_or_default();
        if id.is_null() {
            initialized.fetch_or(method == "notifications/initialized", SeqCst);
            return Reply::Nothing;
        }
        let is_modern = self.kind.is_modern();
        let result = match method {
            _ if is_modern && params["_meta"]["io.modelcontextprotocol/protocolVersion"] != MODERN => {
                return Reply::Refused(failure(id, -32022, "only 2026-07-28 is spoken here"));
            }
            "server/discover" if is_modern => {
                json!({ "supportedVersions": [MODERN], "capabilities": { "tools": { "listChanged": true } } })
            }
            "subscriptions/listen" if is_modern => {
                let meta = json!({ "io.modelcontextprotocol/subscriptionId": id });
                let params = json!({ "notifications": params["notifications"], "_meta": meta });
                return Reply::Subscribed(notification("notifications/subscriptions/acknowledged", &params));
            }
            "initialize" => json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} } }),
            "tools/list" | "tools/call" if !is_modern && !initialized.load(SeqCst) => {
                self.ledger.record(UNINITIALIZED);
                return Reply::Refused(failure(id, -32602, "the handshake is not over"));
            }
            "tools/list" => json!({ "tools": [{ "name": "run", "inputSchema": { "type": "object" } }] }),
            "tools/call" => return self.run(id, params),
            _ => return Reply::Refused(failure(id, -32601, "no such method")),
        };
        Reply::Messages(vec![json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string()])
    }

    fn run(&self, id: &Value, params: &Value) -> Reply {
        let argument = |name: &str| params["arguments"][name].as_u64().unwrap_or(0);
        let number = argument("number");
        self.dice.maybe_die();
        self.ledger.record(number);
        thread::sleep(Duration::from_micros(argument("micros")));
        self.dice.maybe_die();
        if let Some(flood) = params["arguments"]["flood"].as_str().and_then(|name| Flood::from_str(name, false).ok()) {
            return Reply::Flood(flood);
        }
        if self.dice.strikes(Fault::Raise) {
            // Before 2026-07-28, the last two were free for any use.
            let codes = [-32700, -32600, -32601, -32602, -32603, -32002, -32020, -32022];
            let code = self.dice.pick(&codes[..if self.kind.is_modern() { 6 } else { 8 }]);
            return Reply::Raised(failure(id, code, &answer_to(number, 0)));
        }
        let token = &params["_meta"]["progressToken"];
        let progress = |step| json!({ "progressToken": token, "progress": step, "message": answer_to(number, 0) });
        let mut messages: Vec<_> =
            (0..argument("steps")).map(|step| notification("notifications/progress", &progress(step))).collect();
        // Written as text, so that the time for a large result is the client's. SDKs differ in where they put the id.
        let text = answer_to(number, argument("size") as usize);
        let envelope = format!(r#""jsonrpc":"2.0","id":{id}"#);
        messages.push(match number % 2 {
            0 => format!(r#"{{{envelope},"result":{{"content":[{{"type":"text","text":"{text}"}}]}}}}"#),
            _ => format!(r#"{{"result":{{"content":[{{"type":"text","text":"{text}"}}]}},{envelope}}}"#),
        });
        if self.dice.strikes(Fault::AnswerTwice) {
            messages.extend(messages.last().cloned());
        }
        Reply::Messages(messages)
    }
}

impl Reply {
    /// What goes on a stream that all requests share.
    pub(super) fn into_messages(self) -> Vec<String> {
        match self {
            Self::Messages(messages) => messages,
            Self::Raised(message) | Self::Refused(message) | Self::Subscribed(message) => vec![message],
            Self::Nothing | Self::Flood(_) => Vec::new(),
        }
    }
}

pub(super) fn failure(id: &Value, code: i32, message: &str) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }).to_string()
}

fn notification(method: &str, params: &Value) -> String {
    json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string()
}

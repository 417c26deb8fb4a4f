//! One line of a recording, after the header.

use crate::wire::Rpc;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// What `returns` and `fails` steps call the client's start.
pub(crate) const CONNECT: &str = "connect";
/// What a `fails` step calls the stream of messages that belong to no request.
pub(crate) const INCOMING: &str = "incoming";

/// Keeps a mistyped `times` or `drop_within` from exhausting memory.
const MAX_GENERATED_BYTES: usize = 256 << 20;

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub(crate) line: usize,
    pub(crate) action: Action,
    pub(crate) options: Options,
}

/// What happens. A request is named by its recorded id.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    /// The client sends this message, and the server must receive it.
    Client(Value),
    /// The server sends this message, and the client must receive it.
    Server(Value),
    /// The server sends this text where a message should be.
    Raw(String),
    /// The revision's usual opening, with these server capabilities.
    Handshake(Value),
    /// The caller makes this request, and nothing need reach the server.
    Call(Value),
    /// The caller gives up on this request.
    Drop(Value),
    /// The caller catches up on this `unread` request.
    Read(Value),
    Fault(Fault),
    /// The caller gets this message.
    Receives(Value),
    /// This call succeeds.
    Returns(Value),
    /// This request or call fails.
    Fails(Value),
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fault {
    /// The server closes every connection, as when its process dies.
    Disconnect,
}

impl Action {
    const NAMES: [&str; 11] =
        ["client", "server", "raw", "handshake", "call", "drop", "read", "fault", "receives", "returns", "fails"];
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Options {
    #[serde(rename = "note")]
    _note: String,
    /// The request whose stream carries a server's message, where the message does not say.
    pub(crate) on: Option<Value>,
    /// How many times a server's message is sent.
    pub(crate) times: Option<usize>,
    /// What must stand at each JSON pointer. Null means absent.
    pub(crate) with: Map<String, Value>,
    /// The HTTP headers that a client's message must have, if it comes by HTTP. Null means absent.
    pub(crate) headers: BTreeMap<String, Option<String>>,
    /// The `Mcp-Param-*` values that the transport is given.
    pub(crate) parameters: BTreeMap<String, String>,
    /// The HTTP response to a client's message.
    pub(crate) reply: Option<Reply>,
    /// The message is sent with no word from the caller, as a retry is.
    pub(crate) unprompted: bool,
    /// The caller reads nothing of this request until a `read` step.
    pub(crate) unread: bool,
    /// The request gets an argument of this many bytes, and is dropped as its first bytes arrive.
    pub(crate) drop_within: Option<usize>,
}

/// An HTTP response. In its body `$id` stands for the request's id, and in its headers `$port` for the server's port.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) body: String,
    /// A body that is not text.
    pub(crate) base64: Option<String>,
}

impl Step {
    pub(crate) fn new(line: usize, action: Action) -> Self {
        Self { line, action, options: Options::default() }
    }

    pub(super) fn parse(line: usize, step: Value) -> Result<Self, String> {
        let Value::Object(members) = step else { return Err("a step is a JSON object".into()) };
        let (action, options): (Map<_, _>, Map<_, _>) =
            members.into_iter().partition(|(name, _)| Action::NAMES.contains(&name.as_str()));
        if action.len() != 1 {
            return Err(format!("a step has exactly one of: {}", Action::NAMES.join(", ")));
        }
        let action = serde_json::from_value(action.into()).map_err(|why| why.to_string())?;
        let options = serde_json::from_value(options.into()).map_err(|why| why.to_string())?;
        let step = Self { line, action, options };
        step.check().map(|()| step).map_err(String::from)
    }

    fn check(&self) -> Result<(), &'static str> {
        let Options { times, drop_within, .. } = self.options;
        let generated = match &self.action {
            Action::Client(message) | Action::Server(message) | Action::Receives(message) if !message.is_object() => {
                return Err("a message is a JSON object");
            }
            Action::Call(request) if !request.is_request() => return Err("a call has an id and a method"),
            Action::Client(request) if drop_within.is_some() && !request["params"]["arguments"].is_object() => {
                return Err("drop_within needs a request with arguments");
            }
            Action::Server(message) => times.map(|times| times.saturating_mul(message.to_string().len())),
            _ => drop_within,
        };
        if generated.is_some_and(|bytes| bytes > MAX_GENERATED_BYTES) {
            return Err("a step may generate at most 256 MiB");
        }
        Ok(())
    }

    /// The message, if the client sends one.
    pub(crate) fn sent(&self) -> Option<&Value> {
        if let Action::Client(message) = &self.action { Some(message) } else { None }
    }
}

//! The sample server's methods, in each era.

use super::state::{Era, State};
use super::{changes, library, tools};
use crate::serve::{Caller, Conversation, Outbox};
use crate::wire::{self, Outcome, Rpc, error};
use async_trait::async_trait;
use mcp_protocol::Lock;
use serde_json::{Value, json};
use std::sync::{Arc, OnceLock};
use tokio::task::JoinSet;

const INSTRUCTIONS: &str = "A sample server. Try the add tool.";

/// One client's stay.
pub(super) struct Visit {
    state: Arc<State>,
    outbox: Outbox,
    /// What a legacy client said that it can do.
    capabilities: OnceLock<Value>,
    /// The tasks that tell a legacy client of changes.
    tool_watch: Lock<JoinSet<()>>,
    clock_watch: Lock<JoinSet<()>>,
}

#[async_trait]
impl Conversation for Visit {
    async fn answer(&self, request: &Value, caller: &Caller) -> Outcome {
        match self.state.era {
            Era::Modern => self.modern(request, caller).await,
            Era::Both if request.is_modern() => self.modern(request, caller).await,
            _ => self.legacy(request, caller).await,
        }
    }
}

impl Visit {
    pub(super) fn new(state: Arc<State>, outbox: Outbox) -> Self {
        let (tool_watch, clock_watch) = Default::default();
        Self { state, outbox, capabilities: OnceLock::new(), tool_watch, clock_watch }
    }

    async fn modern(&self, request: &Value, caller: &Caller) -> Outcome {
        let version = request.meta(wire::PROTOCOL_VERSION);
        if version != wire::MODERN {
            let requested = version.as_str().or(request["params"]["protocolVersion"].as_str()).unwrap_or_default();
            let mut refusal = error(wire::UNSUPPORTED_VERSION, "Unsupported protocol version");
            refusal["data"] = json!({"supported": self.versions(), "requested": requested});
            return Err(refusal);
        }
        let method = request.method().unwrap_or_default();
        let mut result = match method {
            "server/discover" => {
                json!({"supportedVersions": self.versions(), "capabilities": capabilities(), "instructions": INSTRUCTIONS})
            }
            "subscriptions/listen" => return changes::listen(&self.state, request, caller).await,
            _ => self.feature(request, request.meta(wire::CLIENT_CAPABILITIES), caller).await?,
        };
        if result["resultType"].is_null() {
            result["resultType"] = "complete".into();
        }
        if method.ends_with("/list") || matches!(method, "server/discover" | "resources/read") {
            (result["ttlMs"], result["cacheScope"]) = (0.into(), "public".into());
        }
        result["_meta"][wire::SERVER_INFO] = server_info();
        Ok(result)
    }

    async fn legacy(&self, request: &Value, caller: &Caller) -> Outcome {
        let is_clock = request["params"]["uri"] == library::CLOCK;
        match (request.method().unwrap_or_default(), self.capabilities.get()) {
            ("initialize", _) => return Ok(self.initialize(&request["params"])),
            ("ping", _) | ("logging/setLevel", Some(_)) => {}
            (method, None) => return Err(error(wire::METHOD_NOT_FOUND, format!("Not before initialize: {method}"))),
            ("resources/subscribe", _) if is_clock => self.forward(&self.clock_watch, changes::of_clock()),
            ("resources/unsubscribe", _) if is_clock => self.clock_watch.lock().abort_all(),
            ("resources/subscribe" | "resources/unsubscribe", _) => {}
            (_, Some(capabilities)) => return self.feature(request, capabilities, caller).await,
        }
        Ok(json!({}))
    }

    fn initialize(&self, params: &Value) -> Value {
        let _ = self.capabilities.set(params["capabilities"].clone());
        self.forward(&self.tool_watch, changes::of_tools(&self.state));
        let [.., latest] = wire::LEGACY;
        let version = wire::LEGACY.into_iter().find(|known| params["protocolVersion"] == *known).unwrap_or(latest);
        json!({
            "protocolVersion": version,
            "capabilities": capabilities(),
            "serverInfo": server_info(),
            "instructions": INSTRUCTIONS,
        })
    }

    /// Sends `changes` to a legacy client, in place of whatever `watch` was sending.
    fn forward(&self, watch: &Lock<JoinSet<()>>, changes: changes::Changes) {
        let (outbox, mut task) = (self.outbox.clone(), JoinSet::new());
        task.spawn(futures::StreamExt::for_each(changes, move |change| {
            let _ = outbox.send(change);
            async {}
        }));
        *watch.lock() = task;
    }

    /// The methods that are the same in both eras.
    async fn feature(&self, request: &Value, capabilities: &Value, caller: &Caller) -> Outcome {
        let params = &request["params"];
        match request.method().unwrap_or_default() {
            "tools/list" => Ok(tools::list(&self.state)),
            "tools/call" => tools::Call { state: &self.state, request, capabilities, caller }.run().await,
            "resources/list" => Ok(library::resources()),
            "resources/templates/list" => Ok(library::templates()),
            "resources/read" => library::read(params["uri"].as_str().unwrap_or_default()).ok_or_else(|| {
                let code = if request.is_modern() { wire::INVALID_PARAMS } else { wire::RESOURCE_NOT_FOUND };
                error(code, format!("Resource not found: {}", params["uri"]))
            }),
            "prompts/list" => Ok(library::prompts()),
            "prompts/get" => library::prompt(params),
            "completion/complete" => Ok(library::complete(&params["argument"])),
            method => Err(error(wire::METHOD_NOT_FOUND, format!("Method not found: {method}"))),
        }
    }

    fn versions(&self) -> Vec<&'static str> {
        let legacy = wire::LEGACY.into_iter().rev().filter(|_| self.state.era == Era::Both);
        [wire::MODERN].into_iter().chain(legacy).collect()
    }
}

fn capabilities() -> Value {
    json!({"tools": {"listChanged": true}, "resources": {"subscribe": true}, "prompts": {}, "completions": {}})
}

fn server_info() -> Value {
    json!({"name": "weft-sample", "version": env!("CARGO_PKG_VERSION")})
}

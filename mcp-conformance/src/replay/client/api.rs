//! Turns a recorded request into the call that an application would make, and what comes back into JSON.

use crate::wire::{Rpc, notification};
use futures::future::{BoxFuture, FutureExt, TryFutureExt};
use mcp_client::{Client, Error, ErrorKind, EventKind, Listing, Operation, Subscription, ToolOutput};
use mcp_protocol::Lock;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::sync::Arc;

/// What a call returned. Null if it returns nothing.
pub(super) type Outcome = Result<Value, Error>;

/// What a call leaves with the application besides its outcome.
#[derive(Clone, Default)]
pub(super) struct Probe {
    progress: Arc<Lock<Vec<f64>>>,
    subscription: Arc<Lock<Option<Subscription>>>,
}

impl Probe {
    pub(super) fn progress(&self) -> Vec<f64> {
        self.progress.lock().clone()
    }

    pub(super) fn release(&self) {
        self.subscription.lock().take();
    }
}

pub(super) async fn connect(client: Client) -> Outcome {
    let ready = client.ready().await;
    if ready.is_err() {
        client.close().await;
    }
    ready.map(|info| json!({"revision": info.revision, "instructions": info.instructions}))
}

/// The resource that `request` subscribes to, in either era.
pub(super) fn followed(request: &Value) -> Option<&str> {
    match request.method()? {
        "resources/subscribe" => request["params"]["uri"].as_str(),
        _ => request["params"]["notifications"]["resourceSubscriptions"][0].as_str(),
    }
}

pub(super) fn call(client: &Client, request: &Value, probe: Probe, may_use_cache: bool) -> BoxFuture<'static, Outcome> {
    let (method, params) = (request.method().unwrap_or_default(), &request["params"]);
    let how = How { wants_progress: !request.meta("progressToken").is_null(), may_use_cache, probe: probe.clone() };
    let name = text(&params["name"]);
    if let Some(uri) = followed(request) {
        return how.run(client.subscribe(uri), move |held| {
            *probe.subscription.lock() = Some(held);
            Value::Null
        });
    }
    match method {
        "tools/call" => how.run(client.call(name, &params["arguments"]), output),
        "tools/list" => how.run(client.list_tools(), |tools| list("tools", &tools, |tool| json!(**tool))),
        "resources/list" => how.list(client.list_resources(), "resources"),
        "resources/templates/list" => how.list(client.list_resource_templates(), "resourceTemplates"),
        "prompts/list" => how.list(client.list_prompts(), "prompts"),
        "skills/list" => how.list(client.list_skills(), "skills"),
        "skills/get" => how.run(client.get_skill(text(&params["uri"])), |skill| json!({"skill": skill})),
        "resources/read" => how.plain(client.read_resource(text(&params["uri"]))),
        "prompts/get" => how.plain(client.get_prompt(name, &pairs(&params["arguments"]))),
        "completion/complete" => with(&params["ref"], |of| {
            let (argument, others) = (&params["argument"], pairs(&params["context"]["arguments"]));
            let completing = client.complete(of, text(&argument["name"]), text(&argument["value"]), &others);
            how.run(completing, |completion| json!({"completion": completion}))
        }),
        "ping" | "server/discover" => how.plain(client.ping()),
        "logging/setLevel" => with(&params["level"], |level| how.plain(client.set_log_level(level))),
        "notifications/roots/list_changed" => {
            let client = client.clone();
            async move { client.roots_changed().await.map(|()| Value::Null) }.boxed()
        }
        _ => how.plain(client.request(method, params)),
    }
}

/// The options that any call takes.
struct How {
    wants_progress: bool,
    may_use_cache: bool,
    probe: Probe,
}

impl How {
    fn run<T: Send + 'static>(
        self,
        mut operation: Operation<T>,
        render: impl FnOnce(T) -> Value + Send + 'static,
    ) -> BoxFuture<'static, Outcome> {
        if self.wants_progress {
            operation = operation.on_progress(move |progress| self.probe.progress.lock().push(progress.progress));
        }
        if self.may_use_cache { operation } else { operation.uncached() }.into_future().map_ok(render).boxed()
    }

    fn plain<T: Serialize + Send + 'static>(self, operation: Operation<T>) -> BoxFuture<'static, Outcome> {
        self.run(operation, |value| json!(value))
    }

    fn list<T>(self, operation: Operation<Listing<T>>, member: &'static str) -> BoxFuture<'static, Outcome>
    where
        T: Serialize + Send + Sync + 'static,
    {
        self.run(operation, move |items| list(member, &items, |item| json!(item)))
    }
}

fn with<T: DeserializeOwned>(
    parameter: &Value,
    call: impl FnOnce(T) -> BoxFuture<'static, Outcome>,
) -> BoxFuture<'static, Outcome> {
    let refuse = |why| std::future::ready(Err(Error::new(ErrorKind::InvalidArguments, why))).boxed();
    serde_json::from_str(&parameter.to_string()).map_or_else(refuse, call)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn pairs(arguments: &Value) -> Vec<(&str, &str)> {
    arguments.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), text(value))).collect()
}

fn list<T>(member: &str, listing: &Listing<T>, render: impl Fn(&T) -> Value) -> Value {
    let set_aside: Vec<_> = listing.set_aside().iter().map(ToString::to_string).collect();
    json!({member: listing.iter().map(render).collect::<Vec<_>>(), "set_aside": set_aside})
}

fn output(output: ToolOutput) -> Value {
    let violation = output.schema_violation();
    let mut result = json!(output.into_result());
    result["schema_violation"] = violation.into();
    result
}

/// What a `fails` step can ask about.
pub(super) fn facts(error: &Error) -> Value {
    json!({
        "kind": format!("{:?}", error.kind()),
        "message": error.to_string(),
        "may_have_run": error.may_have_run(),
        "status": error.http_status(),
        "code": error.rpc_error().map(|error| error.code),
        "retry_after": error.retry_after().map(|wait| wait.as_secs()),
    })
}

/// The legacy notification that says what `event` does, which is how a `receives` step names it.
pub(super) fn as_notification(event: EventKind) -> Option<Value> {
    let changed = |list| json!({"jsonrpc": "2.0", "method": format!("notifications/{list}/list_changed")});
    Some(match event {
        EventKind::ToolsChanged => changed("tools"),
        EventKind::PromptsChanged => changed("prompts"),
        EventKind::ResourcesChanged => changed("resources"),
        EventKind::ResourceUpdated(uri) => notification("notifications/resources/updated", json!({"uri": uri})),
        EventKind::Log(log) => notification("notifications/message", json!(log)),
        EventKind::Notification(unknown) => serde_json::from_slice(unknown.frame()).ok()?,
        _ => return None,
    })
}

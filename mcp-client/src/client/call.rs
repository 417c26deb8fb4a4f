//! Calls a tool.

use super::task::Started;
use super::{Client, flight::Flight};
use crate::link::Outbound;
use crate::operation::Options;
use crate::{Error, ErrorKind, Operation, Result, ToolOutput, ToolSpec};
use mcp_protocol::jsonrpc::RpcError;
use mcp_protocol::model::{CallToolResult, ResultType, ServerCapabilities, Task};
use mcp_protocol::{Json, Object, method};
use serde::Serialize;
use std::{pin::pin, sync::Arc};

/// A call, as a caller or a hub hands it over.
#[derive(Clone)]
pub(crate) struct ToolCall {
    pub(crate) name: Arc<str>,
    pub(crate) arguments: Json,
    /// The tool, if the caller has it at hand.
    pub(crate) tool: Option<ToolSpec>,
    /// Whether a task is handed to the caller rather than waited for.
    pub(crate) detach: bool,
}

impl ToolCall {
    /// `arguments` as the object that servers insist on. `()` and `null` are the empty one.
    pub(crate) fn arguments(arguments: &impl Serialize) -> Result<Json> {
        let invalid = |why| Error::new(ErrorKind::InvalidArguments, why);
        match Json::new(arguments).map_err(|why| invalid(format!("the arguments are no JSON: {why}")))? {
            json if json.is_object() => Ok(json),
            json if json.is_null() => Ok(Json::of(&Object::new())),
            _ => Err(invalid("the arguments must be a JSON object".into())),
        }
    }
}

impl Client {
    /// Calls the tool `name`, at most once. If the server runs it as a task, this waits for the task.
    ///
    /// `arguments` is anything that serializes as an object, or `()`.
    pub fn call(&self, name: &str, arguments: impl Serialize) -> Operation<ToolOutput> {
        self.call_operation(name, ToolCall::arguments(&arguments), false, Started::into_output)
    }

    /// Calls the tool `name`, and if the server runs it as a task, returns the handle without waiting.
    pub fn start_call(&self, name: &str, arguments: impl Serialize) -> Operation<Started> {
        self.call_operation(name, ToolCall::arguments(&arguments), true, Ok)
    }

    fn call_operation<T: 'static>(
        &self,
        name: &str,
        arguments: Result<Json>,
        detach: bool,
        finish: fn(Started) -> Result<T>,
    ) -> Operation<T> {
        let (client, name) = (self.clone(), Arc::<str>::from(name));
        Operation::new(async move |options| {
            let arguments =
                arguments.map_err(|error| client.link.context.explain(error, format_args!("calling {name}")))?;
            finish(client.run_call(ToolCall { name, arguments, tool: None, detach }, options).await?)
        })
    }

    pub(crate) async fn run_call(self, call: ToolCall, options: Options) -> Result<Started> {
        let ToolCall { name, arguments, tool, detach } = call;
        let flight = Flight::new(self.link, options);
        let (name, arguments) = (Some(name), Some(arguments));
        let mut outbound = Outbound {
            method: method::CALL_TOOL.into(),
            name,
            arguments,
            tool,
            is_interactive: true,
            ..Outbound::default()
        };
        let result = flight.guard(pin!(flight.call(&mut outbound, detach))).await;
        result.map_err(|error| flight.explain(error, format_args!("calling {}", outbound.name.unwrap_or_default())))
    }
}

impl Flight {
    async fn call(&self, outbound: &mut Outbound, detach: bool) -> Result<Started> {
        if outbound.tool.as_ref().is_none_or(|tool| tool.execution.is_some()) && !self.prepare_at_once(outbound, detach)
        {
            Box::pin(self.prepare(outbound, detach)).await?;
        }
        let mut may_relist = true;
        let reply = loop {
            match self.converse::<CallToolResult>(outbound).await {
                Err(error) if is_header_mismatch(&error) && std::mem::take(&mut may_relist) => {
                    let tools = Box::pin(self.list_tools(true)).await.map_err(|_| error)?;
                    outbound.tool = outbound.name.as_deref().and_then(|name| tools.find(name)).cloned();
                }
                reply => break reply?,
            }
        };
        let task: Task =
            match (&reply.value.result_type, outbound.params.get("task").and(reply.value.extra.get("task"))) {
                (Some(ResultType::Task), _) => reply.response.result()?,
                (_, Some(legacy)) => legacy.decode().map_err(|why| Error::new(ErrorKind::Protocol, why))?,
                _ => return Ok(Started::Done(ToolOutput::new(reply.value, outbound.tool.take()))),
            };
        drop(reply);
        Box::pin(self.follow_task(task, outbound, detach)).await
    }

    /// Finds the tool, on which the headers and a 2025-11-25 task depend. Returns `false` if that takes waiting.
    fn prepare_at_once(&self, outbound: &mut Outbound, detach: bool) -> bool {
        let Some(session) = self.link.current() else { return false };
        let is_modern = session.version().is_modern();
        let has_legacy_tasks = !is_modern && session.offers(runs_calls_as_tasks);
        if outbound.tool.is_none() {
            match (&*session.tools.lock(), &outbound.name) {
                (Some(tools), Some(name)) => outbound.tool = tools.find(name).cloned(),
                _ if has_legacy_tasks || (is_modern && session.transport.mirrors_headers()) => return false,
                _ => {}
            }
        }
        let support = outbound.tool.as_ref().filter(|_| has_legacy_tasks).and_then(|tool| tool.task_support());
        if support.is_some_and(|support| support == "required" || (support == "optional" && detach)) {
            outbound.params.insert("task", Json::of(&Object::new()));
        }
        true
    }

    async fn prepare(&self, outbound: &mut Outbound, detach: bool) -> Result<()> {
        let session = self.link.session().await?;
        if !self.prepare_at_once(outbound, detach) {
            // A server that cannot list its tools may still run them, and is not asked before every call.
            if self.list_tools(false).await.is_err() {
                session.tools.lock().get_or_insert_default();
            }
            self.prepare_at_once(outbound, detach);
        }
        Ok(())
    }
}

fn runs_calls_as_tasks(offers: &ServerCapabilities) -> bool {
    let requests = offers.tasks.as_ref().and_then(|tasks| tasks.read::<Object>("requests"));
    requests.and_then(|requests| requests.read::<Object>("tools")).is_some_and(|tools| tools.get("call").is_some())
}

fn is_header_mismatch(error: &Error) -> bool {
    error.rpc_error().is_some_and(|rpc| rpc.code == RpcError::HEADER_MISMATCH) && !error.may_have_run()
}

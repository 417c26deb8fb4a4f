//! Calls a tool.

use super::{Client, flight::Flight, send::read_into, task::Started};
use crate::link::Outbound;
use crate::operation::Options;
use crate::tool::Arguments;
use crate::{Error, Operation, Result, ToolOutput};
use futures::future::BoxFuture;
use mcp_protocol::jsonrpc::RpcError;
use mcp_protocol::model::{CallToolResult, ServerCapabilities};
use mcp_protocol::{Json, Object};
use serde::Serialize;
use std::{pin::pin, sync::Arc};

/// A call that is ready to run.
pub(crate) struct ToolCall {
    flight: Flight,
    outbound: Outbound,
    /// Whether a task is handed to the caller rather than waited for.
    detach: bool,
}

impl ToolCall {
    #[inline]
    pub(crate) async fn run(&mut self) -> Result<Started> {
        let Self { flight, outbound, detach } = self;
        let outcome = flight.guard(pin!(flight.call(outbound, *detach))).await;
        outcome
            .map_err(|error| flight.explain(error, format_args!("calling {}", outbound.name.as_deref().unwrap_or(""))))
    }
}

impl Client {
    /// Calls the tool `name`, at most once. If the server runs it as a task, this waits for the task.
    ///
    /// `arguments` is anything that serializes as an object, or `()`.
    pub fn call(&self, name: &str, arguments: impl Serialize) -> Operation<ToolOutput> {
        self.call_operation(name, Arguments::new(&arguments), false, Started::into_output)
    }

    /// Calls the tool `name`, and if the server runs it as a task, returns the handle without waiting.
    pub fn start_call(&self, name: &str, arguments: impl Serialize) -> Operation<Started> {
        self.call_operation(name, Arguments::new(&arguments), true, Ok)
    }

    fn call_operation<T: 'static>(
        &self,
        name: &str,
        arguments: Result<Arguments>,
        detach: bool,
        finish: fn(Started) -> Result<T>,
    ) -> Operation<T> {
        let (client, name) = (self.clone(), Arc::<str>::from(name));
        Operation::new(async move |options| {
            let arguments =
                arguments.map_err(|error| client.link.context.explain(error, format_args!("calling {name}")))?;
            let mut call = client.tool_call(Outbound::call(name, arguments, None), options, detach);
            finish(call.run().await?)
        })
    }

    pub(crate) fn tool_call(&self, outbound: Outbound, options: Options, detach: bool) -> ToolCall {
        ToolCall { flight: Flight::new(self.link.clone(), options), outbound, detach }
    }
}

impl Flight {
    #[inline]
    async fn call(&self, outbound: &mut Outbound, detach: bool) -> Result<Started> {
        if outbound.tool.as_ref().is_none_or(|tool| tool.execution.is_some()) && !self.prepare_at_once(outbound, detach)
        {
            self.prepare(outbound, detach).await?;
        }
        let (mut result, mut may_relist) = (CallToolResult::default(), true);
        let interim = loop {
            let outcome = self.converse(outbound, &mut read_into(&mut result)).await;
            match outcome {
                Err(error) if is_header_mismatch(&error) && std::mem::take(&mut may_relist) => {
                    let tools = self.list_tools(true).await.map_err(|_| error)?;
                    outbound.tool = outbound.name.as_deref().and_then(|name| tools.find(name)).cloned();
                }
                outcome => break outcome?,
            }
        };
        if interim.is_none() && outbound.params.get("task").and_then(|_| result.extra.get("task")).is_none() {
            return Ok(Started::Done(ToolOutput::new(result, outbound.tool.take())));
        }
        let task = match interim {
            Some(modern) => modern.response.result()?,
            None => result.extra.remove("task").unwrap_or_default(),
        };
        self.follow_task(task, outbound, detach).await
    }

    /// Finds the tool, on which the headers and a 2025-11-25 task depend. Returns `false` if that takes waiting.
    #[inline(never)]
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

    #[cold]
    fn prepare<'a>(&'a self, outbound: &'a mut Outbound, detach: bool) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let session = self.link.session().await?;
            if !self.prepare_at_once(outbound, detach) {
                // A server that cannot list its tools may still run them, and is not asked before every call.
                if self.list_tools(false).await.is_err() {
                    session.tools.lock().get_or_insert_default();
                }
                self.prepare_at_once(outbound, detach);
            }
            Ok(())
        })
    }
}

fn runs_calls_as_tasks(offers: &ServerCapabilities) -> bool {
    let requests = offers.tasks.as_ref().and_then(|tasks| tasks.read::<Object>("requests"));
    requests.and_then(|requests| requests.read::<Object>("tools")).is_some_and(|tools| tools.get("call").is_some())
}

fn is_header_mismatch(error: &Error) -> bool {
    error.rpc_error().is_some_and(|rpc| rpc.code == RpcError::HEADER_MISMATCH) && !error.may_have_run()
}

//! Routes a tool call, through defaults, checks, approval and quota.

use super::{Hub, PendingCall, member::Member, registry::Route};
use crate::client::ToolCall;
use crate::config::SoftErrors;
use crate::link::Outbound;
use crate::operation::Options;
use crate::tool::Arguments;
use crate::{Client, Error, ErrorKind, Operation, Result, Server, Started, TaskHandle, ToolOutput, ToolSpec};
use futures::future::BoxFuture;
use mcp_protocol::model::Task;
use mcp_protocol::wait::{after, backoff};
use mcp_protocol::{Json, Object};
use serde::Serialize;
use std::sync::Arc;
use tokio::time::Instant;

impl Hub {
    /// Calls the tool that is exposed as `name`, at most once. A server that is restarting is waited for.
    ///
    /// `arguments` is anything that serializes as an object, or `()`.
    pub fn call(&self, name: &str, arguments: impl Serialize) -> Operation<ToolOutput> {
        self.call_operation(name, Arguments::new(&arguments), false, Started::into_output)
    }

    /// As [`call`](Self::call), but if the server runs it as a task, returns the handle without waiting.
    pub fn start_call(&self, name: &str, arguments: impl Serialize) -> Operation<Started> {
        self.call_operation(name, Arguments::new(&arguments), true, Ok)
    }

    /// As [`Client::task`], on the task's server.
    #[inline]
    pub fn task(&self, handle: &TaskHandle) -> Operation<Task> {
        self.task_operation(handle, Client::task)
    }

    /// As [`Client::resume_task`], on the task's server.
    #[inline]
    pub fn resume_task(&self, handle: &TaskHandle) -> Operation<ToolOutput> {
        self.task_operation(handle, Client::resume_task)
    }

    /// As [`Client::cancel_task`], on the task's server.
    #[inline]
    pub fn cancel_task(&self, handle: &TaskHandle) -> Operation<()> {
        self.task_operation(handle, Client::cancel_task)
    }

    fn task_operation<T: Send + 'static>(
        &self,
        handle: &TaskHandle,
        operation: fn(&Client, &TaskHandle) -> Operation<T>,
    ) -> Operation<T> {
        let (hub, handle) = (self.clone(), handle.clone());
        Operation::new(async move |options| {
            if !hub.catalog().iter().any(|tool| *tool.server == handle.server && tool.item.name == handle.tool) {
                hub.check_whole()?;
            }
            let connection = hub.member(&handle.server)?.connection()?.clone();
            operation(&connection.client, &handle).run(options).await
        })
    }

    fn call_operation<T: 'static>(
        &self,
        name: &str,
        arguments: Result<Arguments>,
        detach: bool,
        finish: fn(Started) -> Result<T>,
    ) -> Operation<T> {
        let (hub, name) = (self.clone(), name.to_owned());
        Operation::new(move |options| async move {
            let Some(route) = hub.route(&name).filter(|route| hub.is_plain(route) && arguments.is_ok()) else {
                return finish(hub.call_with_policies(name, arguments, options, detach).await?);
            };
            let (mut call, _held_open) = route.into_call(arguments?, options, detach)?;
            finish(call.run().await?)
        })
    }

    #[cold]
    fn call_with_policies(
        self,
        name: String,
        arguments: Result<Arguments>,
        mut options: Options,
        detach: bool,
    ) -> BoxFuture<'static, Result<Started>> {
        Box::pin(async move {
            let arguments = arguments.map_err(|error| error.during(format_args!("calling {name}")))?;
            let (route, arguments) = options.before_sending(self.prepare(&name, arguments)).await?;
            match route.member.clone().server.soft_errors.as_ref() {
                Some(policy) => route.call_through_soft_errors(arguments, options, detach, policy).await,
                None => route.run(arguments, options, detach).await,
            }
        })
    }

    /// Whether a call goes as it is and once, unchecked and unapproved.
    fn is_plain(&self, route: &Route) -> bool {
        let (policy, server) = (&self.shared.policy, &route.member.server);
        policy.approve.is_none()
            && !policy.checks_arguments
            && server.default_args.is_empty()
            && server.tool_defaults.is_empty()
            && server.soft_errors.is_none()
    }

    async fn prepare(&self, name: &str, arguments: Arguments) -> Result<(Route, Arguments)> {
        let (policy, route) = (&self.shared.policy, self.resolve(name).await?);
        let Route { member, tool, .. } = &route;
        let explain = |error: Error| {
            error
                .with_server(member.name.clone())
                .during(format_args!("calling {}", tool.name))
                .masked(&member.server.all_secrets())
        };
        let completed = with_defaults(&arguments, &member.server, tool);
        #[cfg(feature = "schema")]
        if policy.checks_arguments {
            tool.check_arguments(&completed.as_ref().unwrap_or(&arguments).json()).map_err(explain)?;
        }
        let Some(approve) = &policy.approve else { return Ok((route, completed.unwrap_or(arguments))) };
        let call = PendingCall {
            name: name.to_owned(),
            server: member.name.clone(),
            tool: tool.clone(),
            arguments: arguments.json(),
        };
        approve(call).await.map_err(|why| explain(Error::new(ErrorKind::Refused, format!("it was refused: {why}"))))?;
        // A person may take minutes, in which the server may be replaced or the tool be filtered out.
        Ok((self.resolve(name).await?, completed.unwrap_or(arguments)))
    }
}

/// `arguments` with the server's defaults for what they leave out, if there are any.
fn with_defaults(arguments: &Arguments, server: &Server, tool: &ToolSpec) -> Option<Arguments> {
    let own = server.tool_defaults.get(&tool.name);
    if own.is_none() && server.default_args.is_empty() {
        return None;
    }
    let schema: Object = tool.input_schema.as_ref().and_then(|schema| schema.to().ok()).unwrap_or_default();
    let only_these = schema
        .read::<Object>("properties")
        .or(Some(Object::new()))
        .filter(|_| schema.read("additionalProperties") == Some(false));
    // A default for all tools must not break the one that forbids it.
    let shared =
        server.default_args.iter().filter(|(key, _)| only_these.as_ref().is_none_or(|known| known.get(key).is_some()));
    let mut arguments = arguments.members();
    for (key, value) in own.into_iter().flatten().chain(shared) {
        if arguments.get(key).is_none() {
            arguments.insert(key, Json::of(value));
        }
    }
    Arguments::new(&arguments).ok()
}

impl Route {
    /// The call, and the member to hold while it runs, so that a change to the hub lets it finish.
    #[inline]
    fn into_call(self, arguments: Arguments, mut options: Options, detach: bool) -> Result<(ToolCall, Arc<Member>)> {
        let Self { member, tool, name } = self;
        if let Some(quota) = &member.quota {
            options.rare().gate = Some(quota.clone());
        }
        let call = member.connection()?.client.tool_call(Outbound::call(name, arguments, Some(tool)), options, detach);
        Ok((call, member))
    }

    fn run(self, arguments: Arguments, options: Options, detach: bool) -> BoxFuture<'static, Result<Started>> {
        Box::pin(async move {
            let (mut call, _held_open) = self.into_call(arguments, options, detach)?;
            call.run().await
        })
    }

    async fn call_through_soft_errors(
        self,
        arguments: Arguments,
        mut options: Options,
        detach: bool,
        policy: &SoftErrors,
    ) -> Result<Started> {
        let started = options.begin();
        let deadline =
            options.timeout.or(self.member.server.settings.call_timeout).map(|timeout| after(started, timeout));
        let attempt = || self.clone().run(arguments.clone(), options.clone(), detach);
        let mut outcome = attempt().await?;
        for retry in 1.. {
            let Started::Done(output) = &mut outcome else { break };
            let members: Object = output.structured_json().and_then(|json| json.to().ok()).unwrap_or_default();
            if !policy.keys.iter().any(|key| {
                members.get(key).is_some_and(|it| it.to::<String>().is_ok_and(|text| !text.trim().is_empty()))
            }) {
                break;
            }
            output.result.is_error = Some(true);
            let pause = backoff(retry, policy.initial_backoff, policy.max_backoff);
            if retry > policy.max_retries || deadline.is_some_and(|deadline| after(Instant::now(), pause) >= deadline) {
                break;
            }
            tokio::time::sleep(pause).await;
            match attempt().await {
                Ok(next) => outcome = next,
                // The first answer stands, and says more than "the quota is used up".
                Err(error) if !error.may_have_run() => break,
                Err(error) => return Err(error),
            }
        }
        Ok(outcome)
    }
}

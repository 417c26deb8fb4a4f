//! Calls that the server runs as tasks, by the tasks extension or by 2025-11-25.

use super::{Client, flight::Flight};
use crate::link::{Link, Outbound};
use crate::{Error, ErrorKind, Operation, Result, ToolOutput, concurrent};
use foldhash::HashSet;
use futures::future::BoxFuture;
use mcp_protocol::model::{CallToolResult, Task, TaskStatus};
use mcp_protocol::{Json, Object, excerpt, method};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// The version of a stored [`TaskHandle`].
const FORMAT: u64 = 1;
const DEFAULT_POLL_MS: u64 = 500;
/// A server that asks for no pause between polls still gets one.
const SHORTEST_POLL_MS: u64 = 20;
/// How long the cancellation of an abandoned task is waited for.
const CANCEL_WAIT: Duration = Duration::from_secs(2);

/// How a call began.
#[derive(Debug, Clone)]
pub enum Started {
    /// It is done already.
    Done(ToolOutput),
    /// It runs as a task.
    Task(TaskHandle),
}

impl Started {
    pub(crate) fn into_output(self) -> Result<ToolOutput> {
        match self {
            Self::Done(output) => Ok(output),
            Self::Task(task) => Err(Error::new(ErrorKind::Protocol, format!("task {} was not waited for", task.id))),
        }
    }
}

/// Names a task. Store it with serde to resume or cancel the task later, from any process.
///
/// A 2025-11-25 task may live no longer than its session.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskHandle {
    /// The server's name.
    pub server: String,
    /// The server's name for the tool.
    pub tool: String,
    /// The server's id for the task.
    pub id: String,
}

impl Serialize for TaskHandle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { server, tool, id } = self;
        serde_json::json!({ "version": FORMAT, "server": server, "tool": tool, "id": id }).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for TaskHandle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = serde_json::Value::deserialize(deserializer)?;
        if stored["version"] != FORMAT {
            return Err(D::Error::custom(format_args!(
                "a task handle has version {FORMAT}, not {}",
                stored["version"]
            )));
        }
        let field = |name| stored[name].as_str().map(str::to_owned).ok_or_else(|| D::Error::missing_field(name));
        Ok(Self { server: field("server")?, tool: field("tool")?, id: field("id")? })
    }
}

impl Client {
    /// Where a task stands.
    #[inline]
    pub fn task(&self, handle: &TaskHandle) -> Operation<Task> {
        self.fetch(format!("reading task {}", handle.id), about(method::GET_TASK, &handle.id))
    }

    /// Waits for a task's result, and answers its questions. Dropping this, or a timeout, leaves the task running.
    #[inline]
    pub fn resume_task(&self, handle: &TaskHandle) -> Operation<ToolOutput> {
        let handle = handle.clone();
        self.operation(format!("waiting for task {}", handle.id), |flight| {
            Box::pin(async move {
                flight.may_have_run.store(true, Relaxed);
                let task = Box::new(flight.fetch(about(method::GET_TASK, &handle.id)).await?);
                flight.wait_for(task, &Some(handle.tool.into()), CancelOnDrop(None)).await.map(ToolOutput::from)
            })
        })
    }

    /// Asks the server to stop a task. It may finish all the same.
    #[inline]
    pub fn cancel_task(&self, handle: &TaskHandle) -> Operation<()> {
        self.command(format!("cancelling task {}", handle.id), about(method::CANCEL_TASK, &handle.id))
    }
}

impl Flight {
    /// Takes over from the `call` that became `task`.
    #[cold]
    pub(super) fn follow_task<'a>(
        &'a self,
        task: Json,
        call: &'a Outbound,
        detach: bool,
    ) -> BoxFuture<'a, Result<Started>> {
        Box::pin(async move {
            let task: Box<Task> = task.decode().map_err(|why| Error::new(ErrorKind::Protocol, why))?;
            if task.task_id.is_empty() {
                return Err(Error::new(ErrorKind::Protocol, "the server started a task, and gave no id"));
            }
            if detach {
                let (server, tool) =
                    (self.context().name.to_string(), call.name.as_deref().unwrap_or_default().to_owned());
                return Ok(Started::Task(TaskHandle { server, tool, id: task.task_id }));
            }
            let abandoned = CancelOnDrop(Some((self.link.clone(), task.task_id.clone())));
            let result = self.wait_for(task, &call.name, abandoned).await?;
            Ok(Started::Done(ToolOutput::new(result, call.tool.clone())))
        })
    }

    async fn wait_for(
        &self,
        mut task: Box<Task>,
        tool: &Option<Arc<str>>,
        mut abandoned: CancelOnDrop,
    ) -> Result<CallToolResult> {
        let id = task.task_id.clone();
        let (mut answered, mut is_seed) =
            (HashSet::default(), task.result_type.as_ref().is_some_and(|it| it.as_str() == "task"));
        let is_modern = self.link.session().await?.version().is_modern();
        loop {
            if matches!(task.status, TaskStatus::Completed | TaskStatus::Failed | TaskStatus::Cancelled) {
                abandoned.0 = None;
            }
            let stopped = |what| {
                let why = task.status_message.as_deref().map(|why| format!(": {}", excerpt(why.as_bytes())));
                Error::new(ErrorKind::Server, format!("the task {what}{}", why.unwrap_or_default()))
            };
            match (&task.status, task.result.take(), task.error.take()) {
                (TaskStatus::Cancelled, ..) => return Err(stopped("was cancelled")),
                // This waits for the end, and carries the task's questions meanwhile.
                (TaskStatus::Completed | TaskStatus::Failed | TaskStatus::InputRequired, ..) if !is_modern => {
                    let outbound = Outbound { name: tool.clone(), ..about(method::TASK_RESULT, &id).interactive() };
                    let mut waiting = std::pin::pin!(self.fetch(outbound));
                    // As with polling, only the total timeout ends the wait.
                    let result = loop {
                        self.progress();
                        if let Ok(result) = timeout(self.longest_pause(), waiting.as_mut()).await {
                            break result?;
                        }
                    };
                    abandoned.0 = None;
                    return Ok(result);
                }
                (TaskStatus::Completed, Some(result), _) => {
                    return result.decode().map_err(|why| Error::new(ErrorKind::Protocol, why));
                }
                (TaskStatus::Failed, _, Some(error)) => return Err(error.into()),
                // Only `tasks/get` need carry the outcome.
                (TaskStatus::Completed | TaskStatus::Failed, ..) if is_seed => {}
                (TaskStatus::Completed | TaskStatus::Failed, ..) => return Err(stopped("ended with no result")),
                _ => {
                    let questions = task.input_requests.take().into_iter().flatten();
                    let new: Object = questions.filter(|(key, _)| answered.insert(key.clone())).collect();
                    if !new.is_empty() {
                        let answers = self.answer_all(new, tool).await?;
                        let params = Object::new().with("taskId", &id).with("inputResponses", &answers);
                        self.fetch::<Object>(Outbound::read(method::UPDATE_TASK, params)).await?;
                    }
                    let pause =
                        task.poll_interval_ms.or(task.poll_interval).unwrap_or(DEFAULT_POLL_MS).max(SHORTEST_POLL_MS);
                    sleep(Duration::from_millis(pause).min(self.longest_pause())).await;
                }
            }
            *task = self.poll(&id).await?;
            is_seed = false;
            self.progress();
        }
    }

    /// A server that is briefly out of reach is no reason to give up its task. The idle timeout bounds the tries.
    async fn poll(&self, id: &str) -> Result<Task> {
        loop {
            match self.fetch(about(method::GET_TASK, id)).await {
                Err(error)
                    if error.kind() == ErrorKind::Unreachable && error.http_status().is_none_or(|it| it >= 500) =>
                {
                    sleep(Duration::from_secs(1)).await;
                }
                outcome => return outcome,
            }
        }
    }

    fn longest_pause(&self) -> Duration {
        self.context().settings.idle_timeout / 2
    }
}

fn about(method: &'static str, task_id: &str) -> Outbound {
    Outbound::read(method, Object::new().with("taskId", task_id))
}

/// Cancels a task whose caller has gone.
struct CancelOnDrop(Option<(Arc<Link>, String)>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let (Some((link, id)), Ok(_)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            concurrent::spawn(async move {
                let Some(session) = link.current() else { return };
                let _ = timeout(CANCEL_WAIT, session.ask::<Json>(about(method::CANCEL_TASK, &id))).await;
            });
        }
    }
}

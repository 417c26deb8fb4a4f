//! The application's calls, and what the recording says that they must return.

use super::api::{self, Outcome, Probe};
use crate::recording::{Action, Step};
use crate::replay::diff::{leaves, same, satisfies};
use crate::replay::failure::{At, Deadline, Failure};
use crate::wire::{self, Rpc};
use futures::future::BoxFuture;
use serde_json::{Map, Value};
use tokio::task::JoinSet;

/// The members of a result that steer the client, and that no caller need see.
const PLUMBING: [&str; 5] = ["resultType", "nextCursor", "ttlMs", "cacheScope", "_meta"];

pub(super) struct Calls {
    deadline: Deadline,
    calls: Vec<Call>,
    /// The ids that a `returns` or `fails` step speaks of.
    spelled_out: Vec<Value>,
}

struct Call {
    line: usize,
    /// The recorded request that it stands for.
    request: Value,
    /// That request's id, and those of its pages, rounds, retries and polls.
    ids: Vec<Value>,
    task: JoinSet<Outcome>,
    probe: Probe,
    outcome: Option<Outcome>,
    /// What the server has said so far.
    progress: Vec<Value>,
    pages: Map<String, Value>,
    answer: Option<wire::Outcome>,
    is_over: bool,
}

impl Calls {
    pub(super) fn new(deadline: Deadline, steps: &[Step]) -> Self {
        let subject = |step: &Step| match &step.action {
            Action::Returns(id) | Action::Fails(id) => Some(id.clone()),
            _ => None,
        };
        Self { deadline, calls: Vec::new(), spelled_out: steps.iter().filter_map(subject).collect() }
    }

    pub(super) fn start(
        &mut self,
        request: Value,
        line: usize,
        call: impl FnOnce(Probe) -> BoxFuture<'static, Outcome>,
    ) {
        let (mut task, probe, ids) = (JoinSet::new(), Probe::default(), vec![request["id"].clone()]);
        task.spawn(call(probe.clone()));
        let (progress, pages) = Default::default();
        self.calls.push(Call {
            line,
            request,
            ids,
            task,
            probe,
            outcome: None,
            progress,
            pages,
            answer: None,
            is_over: false,
        });
    }

    /// Ties a request that the client sent by itself to the call that it continues.
    pub(super) fn sent(&mut self, request: &Value) {
        if !request.is_request() || self.calls.last().is_some_and(|call| call.request["id"] == request["id"]) {
            return;
        }
        let is_about_task = request.method().is_some_and(|method| method.starts_with("tasks/"));
        let continues = |call: &&mut Call| {
            let is_same = |pointer| call.request.pointer(pointer) == request.pointer(pointer);
            let is_akin = ["/method", "/params/name", "/params/uri"].into_iter().all(is_same);
            !call.is_over && (is_akin || is_about_task && call.request.method() == Some("tools/call"))
        };
        if let Some(call) = self.calls.iter_mut().rfind(continues) {
            call.ids.push(request["id"].clone());
            call.answer = None;
        }
    }

    /// Takes note of a server's `message` about request `id`.
    pub(super) fn answered(&mut self, id: &Value, message: &Value) {
        let Some(call) = self.calls.iter_mut().rfind(|call| !call.is_over && call.ids.contains(id)) else { return };
        let result = &message["result"];
        match message.method() {
            Some("notifications/progress") => call.progress.push(message["params"]["progress"].as_f64().into()),
            Some("notifications/subscriptions/acknowledged") => call.answer = Some(Ok(Value::Null)),
            Some(_) => {}
            None if !message["error"].is_null() => call.answer = Some(Err(message["error"].clone())),
            None if result["status"] == "completed" && result["result"].is_object() => call.add(&result["result"]),
            None if result["resultType"] == "input_required"
                || result.get("taskId").or(result.get("task")).is_some() => {}
            None => call.add(result),
        }
    }

    /// Checks each call that has its answer.
    pub(super) async fn settle(&mut self) -> Result<(), Failure> {
        for call in self.calls.iter_mut().filter(|call| !call.is_over && !self.spelled_out.contains(&call.ids[0])) {
            if let Some(answer) = call.answer.take() {
                call.check(answer, self.deadline).await.at(call.line)?;
            }
        }
        Ok(())
    }

    /// Waits for call `id`, if there is one.
    pub(super) async fn outcome(&mut self, id: &Value) -> Result<Option<Outcome>, String> {
        let Some(call) = self.calls.iter_mut().rfind(|call| call.ids[0] == *id) else { return Ok(None) };
        call.wait(self.deadline).await.map(Some)
    }

    /// Returns whether request `id` belongs to a call.
    pub(super) async fn drop_call(&mut self, id: &Value) -> bool {
        let Some(call) = self.calls.iter_mut().rfind(|call| call.ids.contains(id)) else { return false };
        call.abort().await;
        true
    }

    pub(super) async fn unsubscribe(&mut self, uri: &Value) {
        for call in self.calls.iter_mut().filter(|call| api::followed(&call.request) == uri.as_str()) {
            call.abort().await;
        }
    }

    pub(super) async fn abort(mut self) {
        for call in &mut self.calls {
            call.abort().await;
        }
    }

    /// A line for each call that has failed unasked, which is often why a message never came.
    pub(super) fn unexpected_failures(&mut self) -> String {
        let failure =
            |call: &mut Call| Some(format!("\n  {} failed: {}", call.ids[0], call.task.try_join_next()?.ok()?.err()?));
        self.calls.iter_mut().filter_map(failure).collect()
    }
}

impl Call {
    /// Adds a result, or a page of one.
    fn add(&mut self, result: &Value) {
        let members = result.as_object().into_iter().flatten();
        for (name, value) in members.filter(|(name, _)| !PLUMBING.contains(&name.as_str())) {
            match (self.pages.get_mut(name), value) {
                (Some(Value::Array(items)), Value::Array(more)) => items.extend_from_slice(more),
                _ => drop(self.pages.insert(name.clone(), value.clone())),
            }
        }
        self.answer = result["nextCursor"].is_null().then(|| Ok(self.pages.clone().into()));
    }

    async fn wait(&mut self, deadline: Deadline) -> Result<Outcome, String> {
        if let Some(ended) = deadline.wait(&format!("call {} to end", self.ids[0]), self.task.join_next()).await? {
            self.outcome = Some(ended.map_err(|why| format!("the call panicked: {why}"))?);
        }
        self.is_over = true;
        same("the call saw other progress:", &self.progress.clone().into(), &self.probe.progress().into())?;
        self.outcome.clone().ok_or_else(|| format!("call {} was dropped", self.ids[0]))
    }

    async fn check(&mut self, answer: wire::Outcome, deadline: Deadline) -> Result<(), String> {
        match (answer, self.wait(deadline).await?) {
            (Ok(_), Ok(Value::Null)) => Ok(()),
            (Ok(result), Ok(returned)) => satisfies("the call returned something else:", &leaves(&result), &returned),
            (Ok(_), Err(error)) => Err(format!("the call failed: {error}")),
            (Err(error), Err(found)) => {
                same("the call failed with another code:", &error["code"], &api::facts(&found)["code"])
            }
            // A list that the server lacks is an empty one.
            (Err(error), Ok(_))
                if error["code"] == wire::METHOD_NOT_FOUND && self.request["method"] != "tools/call" =>
            {
                Ok(())
            }
            (Err(error), Ok(_)) => {
                Err(format!("the call succeeded, though the server answered with error {}", error["code"]))
            }
        }
    }

    async fn abort(&mut self) {
        self.is_over = true;
        self.task.shutdown().await;
        self.probe.release();
    }
}

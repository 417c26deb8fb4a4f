//! Sets the client up as the recorded one must have been.

use super::api::followed;
use crate::recording::{Action, CONNECT, Recording, Step};
use crate::wire::Rpc;
use mcp_client::{Handlers, Host, Revision, Settings};
use mcp_protocol::{Json, Lock, jsonrpc::RpcError};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::future::{Ready, ready};
use std::sync::Arc;

pub(super) fn settings(recording: &Recording) -> Settings {
    let mut sent = recording.steps.iter().filter_map(Step::sent).peekable();
    let mut settings = Settings::default();
    if sent.peek().is_some_and(|first| first.method() == Some("initialize")) {
        settings.revision = Revision::Legacy;
    }
    let is_about_eras = |step: &Step| match &step.action {
        Action::Returns(id) | Action::Fails(id) => id == CONNECT,
        Action::Client(message) => message.method() == Some("initialize"),
        _ => false,
    };
    // Otherwise a slow machine would make the client try `initialize` too.
    if recording.revision().is_modern() && !recording.steps.iter().any(is_about_eras) {
        settings.revision = Revision::Pinned(recording.revision());
    }
    settings.follow_changes =
        sent.any(|sent| sent.method() == Some("subscriptions/listen") && followed(sent).is_none());
    settings.max_list_pages = recording.header.setup.max_list_pages.unwrap_or(settings.max_list_pages);
    settings.max_input_rounds = recording.header.setup.max_input_rounds.unwrap_or(settings.max_input_rounds);
    settings
}

/// An application with a handler for each kind of question that the recorded one answered, and the same answers.
pub(super) fn host(recording: &Recording) -> Host {
    let answers = recording.header.setup.answers.clone().unwrap_or_else(|| recorded_answers(&recording.steps));
    let mut handlers = Handlers::default();
    for (method, answers) in answers {
        let queue = Queue(Arc::new(Lock::new(answers.into())));
        let same = queue.clone();
        handlers = match method.as_str() {
            "elicitation/create" => handlers.on_form(move |_, _| queue.next("")).on_url(move |_, _| same.next("")),
            "sampling/createMessage" => handlers.on_sampling(move |_, _| queue.next("")),
            "roots/list" => handlers.on_roots(move |_| queue.next("/roots")),
            _ => handlers,
        };
    }
    Host::default().handlers(handlers)
}

/// By method, in order.
fn recorded_answers(steps: &[Step]) -> BTreeMap<String, Vec<Value>> {
    // A question is known by its id in one era, and by its key in the other.
    let mut methods = HashMap::<Value, &str>::new();
    let mut answers = BTreeMap::<_, Vec<_>>::new();
    let members =
        |object| Value::as_object(object).into_iter().flatten().map(|(key, value)| (key.as_str().into(), value));
    for step in steps {
        match &step.action {
            Action::Server(message) => {
                let questions = members(&message["result"]["inputRequests"]).chain([(message["id"].clone(), message)]);
                methods.extend(questions.filter_map(|(key, question)| Some((key, question.method()?))));
            }
            Action::Client(message) => {
                let result = message.get("result").map(|result| (message["id"].clone(), result));
                for (key, answer) in members(&message["params"]["inputResponses"]).chain(result) {
                    methods
                        .get(&key)
                        .inspect(|&&method| answers.entry(method.to_owned()).or_default().push(answer.clone()));
                }
            }
            _ => {}
        }
    }
    answers
}

#[derive(Clone)]
struct Queue(Arc<Lock<VecDeque<Value>>>);

impl Queue {
    /// The part of the next answer that is at `pointer`.
    fn next<T: DeserializeOwned>(&self, pointer: &str) -> Ready<Result<T, RpcError>> {
        let answer = self.0.lock().pop_front().and_then(|answer| Json::of(answer.pointer(pointer)?).to().ok());
        ready(answer.ok_or_else(|| RpcError::new(RpcError::INTERNAL_ERROR, "the recording has no answer to this")))
    }
}

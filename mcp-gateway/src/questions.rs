//! A server's questions, on their way to a client.

use crate::secret::unguessable;
use futures::TryFutureExt;
use mcp_client::Handlers;
use mcp_protocol::jsonrpc::RpcError;
use mcp_protocol::model::{
    ClientCapabilities, ElicitMode, ElicitRequest, ElicitResult, ListRootsResult, SamplingRequest,
};
use mcp_protocol::{Decode, Json, Object, ProtocolVersion, meta, method};
use serde::Serialize;
use std::time::Duration;

/// How long a client has to answer. Meanwhile the call holds its server, and no timeout runs.
pub(crate) const PATIENCE: Duration = Duration::from_secs(600);

/// The client's result, or why there is none.
pub(crate) type Answer = Result<Json, RpcError>;

/// What a server can ask.
pub(crate) enum Question {
    User(ElicitRequest),
    Model(SamplingRequest),
    Roots,
}

impl Question {
    /// The method and its parameters, as a client of `version` takes them.
    pub(crate) fn render(&self, version: ProtocolVersion) -> (&'static str, Json) {
        match self {
            Self::User(request) if request.mode == Some(ElicitMode::Url) => {
                // 2025-11-25 requires an id for each visit, and 2026-07-28 has none.
                let mut request = request.clone();
                let id = request.elicitation_id.take();
                request.elicitation_id = (!version.is_modern()).then(|| id.unwrap_or_else(unguessable));
                (method::ELICIT, without_task(&request))
            }
            Self::User(request) => (method::ELICIT, without_task(request)),
            Self::Model(request) => (method::CREATE_MESSAGE, without_task(request)),
            Self::Roots => (method::LIST_ROOTS, Json::of(&Object::new())),
        }
    }

    /// What the server is told when no client can be asked.
    pub(crate) fn decline(&self) -> Answer {
        match self {
            Self::User(_) => Ok(Json::of(&ElicitResult::decline())),
            _ => Err(RpcError::new(RpcError::INTERNAL_ERROR, "declined: the gateway has no client to ask this of")),
        }
    }
}

/// The gateway waits for a server's task itself, and names it in the answer. The client has never heard of it.
fn without_task(request: &impl Serialize) -> Json {
    let mut params: Object = Json::of(request).to().unwrap_or_default();
    let mut meta: Object = params.remove("_meta").and_then(|meta| meta.to().ok()).unwrap_or_default();
    meta.remove(meta::RELATED_TASK);
    Json::of(&if meta.is_empty() { params } else { params.with("_meta", &meta) })
}

/// The questions that a client has said it takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Abilities {
    form: bool,
    url: bool,
    sampling: bool,
    sampling_tools: bool,
    pub(crate) roots: bool,
}

impl Abilities {
    pub(crate) const NONE: Self =
        Self { form: false, url: false, sampling: false, sampling_tools: false, roots: false };
    pub(crate) const ALL: Self = Self { form: true, url: true, sampling: true, sampling_tools: true, roots: true };

    pub(crate) fn of(capabilities: &ClientCapabilities) -> Self {
        let ClientCapabilities { elicitation, sampling, roots, .. } = capabilities;
        let has = |capability: &Option<Object>, key| capability.as_ref().is_some_and(|it| it.get(key).is_some());
        let url = has(elicitation, "url");
        Self {
            // Naming no mode means forms.
            form: has(elicitation, "form") || (elicitation.is_some() && !url),
            url,
            sampling: sampling.is_some(),
            sampling_tools: has(sampling, "tools"),
            roots: roots.is_some(),
        }
    }

    pub(crate) fn cover(self, question: &Question) -> bool {
        match question {
            Question::User(request) if request.mode == Some(ElicitMode::Url) => self.url,
            Question::User(_) => self.form,
            Question::Model(request) if request.tools.is_some() => self.sampling_tools,
            Question::Model(_) => self.sampling,
            Question::Roots => self.roots,
        }
    }

    /// Handlers for exactly these abilities, which all hand their question to `ask`.
    pub(crate) fn handlers<F>(self, ask: impl Fn(Question) -> F + Clone + Send + Sync + 'static) -> Handlers
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let mut handlers = Handlers::default();
        let ask_user = || {
            let ask = ask.clone();
            move |_, request| decoded(ask(Question::User(request)))
        };
        if self.form {
            handlers = handlers.on_form(ask_user());
        }
        if self.url {
            handlers = handlers.on_url(ask_user());
        }
        if self.sampling {
            let ask = ask.clone();
            handlers = handlers.on_sampling(move |_, request| decoded(ask(Question::Model(request))));
        }
        if self.sampling_tools {
            handlers = handlers.sampling_takes_tools();
        }
        if self.roots {
            handlers = handlers.on_roots(move |_| decoded(ask(Question::Roots)).map_ok(|it: ListRootsResult| it.roots));
        }
        handlers
    }
}

async fn decoded<T: Decode>(answer: impl Future<Output = Answer>) -> Result<T, RpcError> {
    let malformed = |why| RpcError::new(RpcError::INTERNAL_ERROR, format!("the client's answer is malformed: {why}"));
    answer.await?.decode().map_err(malformed)
}

//! The application's answers to a server's questions.

use futures::future::{BoxFuture, FutureExt};
use mcp_protocol::jsonrpc::RpcError;
use mcp_protocol::model::{
    ClientCapabilities, ElicitAction, ElicitMode, ElicitRequest, ElicitResult, Root, SamplingRequest, SamplingResult,
};
use mcp_protocol::{Decode, Json, Object, ProtocolVersion, meta, method};
use std::{fmt, sync::Arc};

type Handler<Q, A> = Arc<dyn Fn(Asker, Q) -> BoxFuture<'static, Result<A, RpcError>> + Send + Sync>;

/// Who is asking.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Asker {
    /// The server's name.
    pub server: Arc<str>,
    /// The server's name for the tool, prompt or resource whose request raised the question. A legacy server on a pipe
    /// does not say, so this is `None` while it has several requests under way.
    pub call: Option<Arc<str>>,
}

/// Answers for what a server may ask: the user, the model, or the roots. They serve both eras.
///
/// A server is told only of the capabilities that have a handler.
///
/// ```
/// use mcp_client::Handlers;
/// use mcp_client::protocol::{Object, model::ElicitResult};
///
/// let handlers = Handlers::default().on_form(|asker, form| async move {
///     println!("{} asks: {:?}", asker.server, form.message);
///     Ok(ElicitResult::accept(Object::new().with("name", "Ada")))
/// });
/// ```
#[derive(Clone, Default)]
pub struct Handlers {
    form: Option<Handler<ElicitRequest, ElicitResult>>,
    url: Option<Handler<ElicitRequest, ElicitResult>>,
    sampling: Option<Handler<SamplingRequest, SamplingResult>>,
    sampling_takes_tools: bool,
    roots: Option<Handler<(), Vec<Root>>>,
}

impl Handlers {
    /// Shows a form to the user. Fields that an accepted answer leaves out take the schema's defaults.
    #[must_use]
    pub fn on_form<F>(self, handler: impl Fn(Asker, ElicitRequest) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<ElicitResult, RpcError>> + Send + 'static,
    {
        Self { form: Some(erase(handler)), ..self }
    }

    /// Asks the user to visit a page. Accept once they have finished there, since the request is then sent again.
    #[must_use]
    pub fn on_url<F>(self, handler: impl Fn(Asker, ElicitRequest) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<ElicitResult, RpcError>> + Send + 'static,
    {
        Self { url: Some(erase(handler)), ..self }
    }

    /// Runs the application's model for the server.
    #[must_use]
    pub fn on_sampling<F>(self, handler: impl Fn(Asker, SamplingRequest) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<SamplingResult, RpcError>> + Send + 'static,
    {
        Self { sampling: Some(erase(handler)), ..self }
    }

    /// Says that the sampling handler passes the request's `tools` to the model.
    #[must_use]
    pub fn sampling_takes_tools(self) -> Self {
        Self { sampling_takes_tools: true, ..self }
    }

    /// Lists the folders that the server may work in.
    #[must_use]
    pub fn on_roots<F>(self, handler: impl Fn(Asker) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<Root>, RpcError>> + Send + 'static,
    {
        Self { roots: Some(erase(move |asker, ()| handler(asker))), ..self }
    }

    /// What to declare to a server of `version`. Some legacy servers reject members that they do not know.
    pub(crate) fn capabilities(&self, version: ProtocolVersion) -> ClientCapabilities {
        let flags = |flags: &[(&str, bool)]| -> Object {
            flags.iter().filter(|(_, on)| *on).map(|(name, _)| ((*name).to_owned(), Json::of(&Object::new()))).collect()
        };
        let has_modes = version >= ProtocolVersion::V2025_11_25;
        let (form, url) = (self.form.is_some(), self.url.is_some() && has_modes);
        let mut capabilities = ClientCapabilities::default();
        if (form || url) && version >= ProtocolVersion::V2025_06_18 {
            // An empty object means forms.
            capabilities.elicitation = Some(flags(&[("form", form && (url || version.is_modern())), ("url", url)]));
        }
        capabilities.sampling =
            self.sampling.as_ref().map(|_| flags(&[("tools", self.sampling_takes_tools && has_modes)]));
        capabilities.roots = self.roots.as_ref().map(|_| match version.is_modern() {
            true => Object::new(),
            false => Object::new().with("listChanged", &true),
        });
        capabilities.extensions = version.is_modern().then(|| flags(&[(meta::TASKS_EXTENSION, true)]));
        capabilities
    }

    /// Answers one question with its result.
    pub(crate) async fn answer(&self, asker: Asker, method: &str, params: Json) -> Result<Json, RpcError> {
        let unhandled = || RpcError::method_not_found(method);
        match method {
            method::ELICIT => self.elicit(asker, decode(&params)?).await.map(|answer| Json::of(&answer)),
            method::CREATE_MESSAGE => {
                let answer = self.sampling.as_ref().ok_or_else(unhandled)?(asker, decode(&params)?).await?;
                Ok(Json::of(&answer))
            }
            method::LIST_ROOTS => {
                let roots = self.roots.as_ref().ok_or_else(unhandled)?(asker, ()).await?;
                Ok(Json::of(&Object::new().with("roots", &roots)))
            }
            _ => Err(unhandled()),
        }
    }

    pub(crate) async fn elicit(&self, asker: Asker, request: ElicitRequest) -> Result<ElicitResult, RpcError> {
        let mode = request.mode.clone().unwrap_or_default();
        let handler = match mode {
            ElicitMode::Form => self.form.as_ref(),
            ElicitMode::Url => self.url.as_ref(),
            _ => None,
        };
        let unhandled = || RpcError::new(RpcError::INVALID_PARAMS, format!("this client has no {mode} elicitation"));
        let fields = request.fields();
        let mut answer = handler.ok_or_else(unhandled)?(asker, request).await?;
        let given = answer.content.take().unwrap_or_default();
        if mode == ElicitMode::Form && answer.action == ElicitAction::Accept {
            answer.content = Some(with_defaults(given, fields));
        }
        Ok(answer)
    }
}

fn with_defaults(given: Object, fields: Object) -> Object {
    let given: Object = given.into_iter().filter(|(_, value)| !value.is_null()).collect();
    let missing = fields.into_iter().filter(|(name, _)| given.get(name).is_none());
    let defaults =
        missing.filter_map(|(name, schema)| Some((name, schema.decode::<Object>().ok()?.remove("default")?)));
    given.clone().into_iter().chain(defaults.filter(|(_, value)| !value.is_null())).collect()
}

fn decode<T: Decode>(params: &Json) -> Result<T, RpcError> {
    params.decode().map_err(|why| RpcError::new(RpcError::INVALID_PARAMS, why.to_string()))
}

fn erase<Q, A, F>(handler: impl Fn(Asker, Q) -> F + Send + Sync + 'static) -> Handler<Q, A>
where
    F: Future<Output = Result<A, RpcError>> + Send + 'static,
{
    Arc::new(move |asker, question| handler(asker, question).boxed())
}

impl fmt::Debug for Handlers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handlers").field(&Json::of(&self.capabilities(ProtocolVersion::LATEST))).finish()
    }
}

//! The requests that are one question and one answer.

use super::{Client, input::took_input, list::is_unknown_method, send::read_into};
use crate::link::{Freshness, Outbound};
use crate::tool::Arguments;
use crate::{Error, ErrorKind, Operation, Result};
use mcp_protocol::model::{
    CompleteResult, Completion, GetPromptResult, LogLevel, Outcome, ReadResourceResult, Reference,
};
use mcp_protocol::{Json, Object, method};
use serde::Serialize;

impl Client {
    /// Reads a resource, from the cache if the server allowed that.
    #[inline]
    pub fn read_resource(&self, uri: &str) -> Operation<ReadResourceResult> {
        let uri = uri.to_owned();
        self.operation(format!("reading {uri}"), |flight| {
            Box::pin(async move {
                let session = flight.link.session().await?;
                let access = flight.cache_access(&session, method::READ_RESOURCE, &uri);
                if let Some(cached) = session.cache.get(&access).filter(|_| !flight.options().uncached) {
                    return Ok(cached);
                }
                let mut outbound = Outbound::read(method::READ_RESOURCE, Object::new().with("uri", &uri)).interactive();
                let mut read = ReadResourceResult::default();
                let size = flight.converse_apart(&mut outbound, &mut read_into(&mut read)).await?;
                let ttl_ms = read.ttl_ms.filter(|_| !took_input(&outbound));
                let freshness = Freshness::new(ttl_ms, read.cache_scope.as_ref(), size);
                session.cache.put(access, &read, freshness);
                Ok(read)
            })
        })
    }

    /// Fills in the prompt `name`.
    #[inline]
    pub fn get_prompt(&self, name: &str, arguments: &[(&str, &str)]) -> Operation<GetPromptResult> {
        let params = Object::new().with("name", name).with("arguments", &strings(arguments));
        self.fetch(format!("getting the prompt {name}"), Outbound::read(method::GET_PROMPT, params).interactive())
    }

    /// Suggests values for the `argument` of a prompt or template that start as `typed` does, given the `others`
    /// that are filled in already. A server that cannot has no suggestions.
    #[inline]
    pub fn complete(
        &self,
        of: Reference,
        argument: &str,
        typed: &str,
        others: &[(&str, &str)],
    ) -> Operation<Completion> {
        let mut params =
            Object::new().with("ref", &of).with("argument", &strings(&[("name", argument), ("value", typed)]));
        if !others.is_empty() {
            params = params.with("context", &Object::new().with("arguments", &strings(others)));
        }
        self.operation(format!("completing {argument}"), |flight| {
            Box::pin(async move {
                let session = flight.link.session().await?;
                // The first revision has the method, but no capability for it.
                if !session.offers(|it| it.completions.is_some())
                    && session.version() > mcp_protocol::ProtocolVersion::V2024_11_05
                {
                    return Ok(Completion::default());
                }
                match flight.fetch::<CompleteResult>(Outbound::read(method::COMPLETE, params)).await {
                    Err(error) if is_unknown_method(&error) => Ok(Completion::default()),
                    result => Ok(result?.completion),
                }
            })
        })
    }

    /// Checks that the server answers: with `ping`, or `server/discover` if it is modern.
    #[inline]
    pub fn ping(&self) -> Operation<()> {
        self.operation("checking that it answers".into(), |flight| {
            Box::pin(async move {
                let is_modern = flight.link.session().await?.version().is_modern();
                let outbound = Outbound::read(if is_modern { method::DISCOVER } else { method::PING }, Object::new());
                flight.tell(outbound).await.or_else(|error| is_unknown_method(&error).then_some(()).ok_or(error))
            })
        })
    }

    /// Asks for log messages of `level` and above from now on, also after a restart. They arrive as events.
    #[inline]
    pub fn set_log_level(&self, level: LogLevel) -> Operation<()> {
        self.operation("setting the log level".into(), |flight| {
            Box::pin(async move {
                *flight.context().log_level.lock() = Some(level);
                match flight.link.session().await?.log_level_request() {
                    Some(outbound) => flight.tell(outbound).await,
                    None => Ok(()),
                }
            })
        })
    }

    /// Tells a legacy server that the roots have changed. A modern one asks each time it needs them.
    pub async fn roots_changed(&self) -> Result<()> {
        let context = &self.link.context;
        let Some(session) = self.link.current().filter(|session| !session.version().is_modern()) else { return Ok(()) };
        let sent = tokio::time::timeout(context.settings.idle_timeout, session.notify(method::ROOTS_CHANGED)).await;
        let sent = sent.map_or_else(|_| Err(Error::new(ErrorKind::Timeout, "it is not reading")), |sent| Ok(sent?));
        sent.map_err(|error| context.explain(error, "announcing new roots"))
    }

    /// Sends a request that has no method of its own here, and returns its result. Like a tool call, it is never sent
    /// again once it may have run. `params` is anything that serializes as an object, or `()`.
    pub fn request(&self, method: &str, params: impl Serialize) -> Operation<Json> {
        let (method, params) = (method.to_owned(), Arguments::new(&params));
        let client = self.clone();
        Operation::new(async move |mut options| {
            let action = format!("sending {method}");
            let mut params: Object = params.map_err(|error| client.link.context.explain(error, &action))?.members();
            for (key, value) in params.remove("_meta").and_then(|meta| meta.to::<Object>().ok()).unwrap_or_default() {
                options.rare().meta.insert(&key, value);
            }
            client.fetch(action, Outbound::write(method, params).interactive()).run(options).await
        })
    }

    pub(super) fn fetch<T: Outcome + Send + 'static>(&self, action: String, outbound: Outbound) -> Operation<T> {
        self.operation(action, |flight| Box::pin(flight.fetch(outbound)))
    }

    /// A request whose result says nothing.
    pub(super) fn command(&self, action: String, outbound: Outbound) -> Operation<()> {
        self.operation(action, |flight| flight.tell(outbound))
    }
}

fn strings(pairs: &[(&str, &str)]) -> Object {
    pairs.iter().map(|(key, value)| ((*key).to_owned(), Json::of(value))).collect()
}

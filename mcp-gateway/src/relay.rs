//! Runs a tool call, a prompt or a read on its server, and carries what the two sides say meanwhile.

use crate::call_log::CallLog;
use crate::inbound::{Inbound, Profile, invalid_params, pairs, strings};
use crate::outbox::Outbox;
use crate::questions::Abilities;
use crate::secret::unguessable;
use crate::session::{Session, new_caller};
use crate::tenant::Tenant;
use crate::translate::{Finished, Responder};
use crate::waiting::{Asked, Audience, Live, Work};
use futures::future::{FutureExt, TryFutureExt};
use mcp_client::{Handlers, Operation};
use mcp_protocol::jsonrpc::{Response, RpcError};
use mcp_protocol::model::{InputRequired, ResultType};
use mcp_protocol::{Json, Lock, Object, meta, method};
use std::sync::Arc;
use tokio::sync::{mpsc, oneshot};

/// One request of a client, with all that is needed to answer it.
pub(crate) struct Relay<'a> {
    pub(crate) tenant: &'a Tenant,
    pub(crate) session: Option<&'a Arc<Session>>,
    pub(crate) inbound: &'a Inbound,
    pub(crate) profile: &'a Profile,
    /// `None` if the client takes nothing but the response.
    pub(crate) outbox: Option<&'a Outbox>,
}

impl Relay<'_> {
    pub(crate) fn responder(&self) -> Responder<'_> {
        Responder {
            id: self.inbound.request.id(),
            version: self.profile.version,
            is_restricted: self.tenant.token.allow.is_some(),
        }
    }

    pub(crate) fn caller(&self) -> u64 {
        // Two stateless clients may share a token and a connection, so each request is a party of its own.
        self.session.map_or_else(new_caller, |session| session.caller)
    }

    pub(crate) async fn run(&self) -> Result<Response, RpcError> {
        let (method, subject) = (self.inbound.request.method(), self.inbound.subject()?);
        let log = CallLog::begin(&self.tenant.name, method, subject);
        let (outcome, response) = match self.converse(subject).await {
            Ok(Turn::Ended(Ok(finished))) => {
                let is_error = matches!(&finished, Finished::Call(result) if result.is_error == Some(true));
                (if is_error { "tool_error" } else { "ok" }, self.responder().finished(finished))
            }
            Ok(Turn::Ended(Err(error))) => match error.input_required() {
                Some(interim) => ("input_required", self.pass_on(interim.clone(), subject)),
                None => (error.kind().as_str(), self.responder().failed(&error, method, subject)),
            },
            Ok(Turn::Parked(interim)) => ("input_required", self.interim(&interim)),
            Err(error) => ("invalid", Err(error)),
        };
        log.end(outcome);
        response
    }

    async fn converse(&self, subject: &str) -> Result<Turn, RpcError> {
        if self.inbound.modern.is_none() {
            return Ok(Turn::Ended(self.start_for_legacy_client(subject)?.await));
        }
        let mut retry = Object::new();
        if let Some(answers) = &self.inbound.params.input_responses {
            retry.insert("inputResponses", answers.clone());
        }
        if let Some(state) = &self.inbound.params.request_state {
            let binding = self.binding(subject);
            if let Some(call) = self.tenant.waiting.resume(state, &binding) {
                return Ok(self.drive(self.hand_over_answers(call), subject).await);
            }
            let state = self.tenant.seal.open(state, &binding);
            let state = state.ok_or_else(|| invalid_params("the requestState is unknown, used or expired"))?;
            retry = retry.with("requestState", &state);
        }
        if self.profile.abilities == Abilities::NONE {
            return Ok(Turn::Ended(self.start(subject, Handlers::default(), None, Some(retry))?.await));
        }

        let (asker, questions) = mpsc::unbounded_channel::<Asked>();
        let handlers = self.profile.abilities.handlers(move |question| {
            let ((sender, answer), declined) = (oneshot::channel(), question.decline());
            let _ = asker.send((question, sender));
            answer.map(|answer| answer.unwrap_or(declined))
        });
        let audience = self.audience();
        let work = self.start(subject, handlers, Some(audience.clone()), Some(retry))?;
        Ok(self.drive(Live { work, audience, questions, open: Vec::new() }, subject).await)
    }

    fn start_for_legacy_client(&self, subject: &str) -> Result<Work, RpcError> {
        let handlers = match (self.session, self.outbox) {
            (Some(session), Some(outbox)) => {
                let (session, outbox) = (session.clone(), outbox.clone());
                self.profile.abilities.handlers(move |question| session.clone().ask(question, outbox.clone()))
            }
            _ => Handlers::default(),
        };
        self.start(subject, handlers, None, None)
    }

    /// Sends the request to its server. `audience` is given if later requests may take over the call's reports.
    fn start(
        &self,
        subject: &str,
        handlers: Handlers,
        audience: Option<Arc<Lock<Audience>>>,
        retry: Option<Object>,
    ) -> Result<Work, RpcError> {
        let (hub, arguments) = (&self.tenant.hub, &self.inbound.params.arguments);
        let options = Options { relay: self, handlers, audience, retry };
        Ok(match self.inbound.request.method() {
            method::CALL_TOOL if arguments.as_ref().is_some_and(|arguments| !arguments.is_object()) => {
                return Err(invalid_params("the arguments must be an object"));
            }
            method::CALL_TOOL => options.apply(hub.call(subject, arguments), |it| Finished::Call(it.into_result())),
            method::GET_PROMPT => {
                let arguments = strings(arguments.as_ref())?;
                options.apply(hub.get_prompt(subject, &pairs(&arguments)), Finished::Prompt)
            }
            _ => options.apply(hub.read_resource(subject), Finished::Read),
        })
    }

    fn audience(&self) -> Arc<Lock<Audience>> {
        Arc::new(Lock::new(Audience {
            outbox: self.outbox.cloned(),
            progress_token: self.inbound.progress_token.clone(),
            log_level: self.profile.log_level.clone(),
        }))
    }

    /// What a `requestState` is good for.
    fn binding(&self, subject: &str) -> String {
        format!("{} {subject}", self.inbound.request.method())
    }

    /// Runs `call` until it ends, or has a question for the client and is parked.
    async fn drive(&self, mut call: Live, subject: &str) -> Turn {
        while call.open.is_empty() {
            tokio::select! {
                biased;
                result = &mut call.work => return Turn::Ended(result),
                // With no room to wait, the question is dropped, which declines it.
                Some(asked) = call.questions.recv() => if !self.tenant.waiting.is_full() {
                    call.open.push((unguessable(), asked));
                },
            }
        }
        let requests = call.open.iter().map(|(key, (question, _))| {
            let (method, params) = question.render(self.profile.version);
            (key.clone(), Json::of(&Object::new().with("method", method).with("params", &params)))
        });
        let mut interim = InputRequired::default();
        interim.input_requests = Some(requests.collect());
        *call.audience.lock() = Audience::default();
        interim.request_state = Some(self.tenant.waiting.park(self.binding(subject), call));
        Turn::Parked(interim)
    }

    /// Questions that the client left out stay open, and are asked again.
    fn hand_over_answers(&self, mut call: Live) -> Live {
        *call.audience.lock() = std::mem::take(&mut *self.audience().lock());
        let answers = self.inbound.params.input_responses.as_ref().and_then(|answers| answers.to::<Object>().ok());
        for (key, (question, asker)) in std::mem::take(&mut call.open) {
            match answers.as_ref().and_then(|answers| answers.get(&key)).filter(|answer| answer.is_object()) {
                Some(answer) => drop(asker.send(Ok(answer.clone()))),
                None if asker.is_closed() => {}
                None => call.open.push((key, (question, asker))),
            }
        }
        call
    }

    /// A modern server's own interim result goes to the client, and the gateway keeps nothing.
    fn pass_on(&self, mut interim: InputRequired, subject: &str) -> Result<Response, RpcError> {
        if let Some(state) = &mut interim.request_state {
            let sealed = self.tenant.seal.close(state, &self.binding(subject));
            *state = sealed.ok_or_else(|| RpcError::new(RpcError::INTERNAL_ERROR, "the requestState is too large"))?;
        }
        self.interim(&interim)
    }

    fn interim(&self, interim: &InputRequired) -> Result<Response, RpcError> {
        let members: Object = Json::of(interim).to().unwrap_or_default();
        self.responder().own(members.with("resultType", &ResultType::InputRequired))
    }
}

/// How one request of the client ends.
enum Turn {
    Ended(mcp_client::Result<Finished>),
    Parked(InputRequired),
}

struct Options<'a> {
    relay: &'a Relay<'a>,
    handlers: Handlers,
    audience: Option<Arc<Lock<Audience>>>,
    retry: Option<Object>,
}

impl Options<'_> {
    fn apply<T: 'static>(self, operation: Operation<T>, finish: fn(T) -> Finished) -> Work {
        let Self { relay, handlers, audience, retry } = self;
        let mut operation = operation.handlers(handlers).caller(relay.caller());
        if let Some(retry) = retry {
            operation = operation.relay_input(retry);
        }
        for (key, value) in relay.inbound.params.meta.iter().flat_map(Object::iter) {
            operation = operation.meta(key, value.clone());
        }
        let wants_reports = relay.inbound.progress_token.is_some() || relay.profile.log_level.is_some();
        if let Some(audience) = audience.or_else(|| wants_reports.then(|| relay.audience())) {
            operation = report(operation, relay.profile, audience);
        }
        operation.into_future().map_ok(finish).boxed()
    }
}

fn report<T>(mut operation: Operation<T>, profile: &Profile, audience: Arc<Lock<Audience>>) -> Operation<T> {
    if let Some(level) = profile.log_level.clone() {
        let audience = audience.clone();
        operation = operation.on_log(level, move |log| {
            if let Audience { outbox: Some(outbox), log_level: Some(level), .. } = &*audience.lock()
                && log.level >= *level
            {
                outbox.notify(method::LOG, &log);
            }
        });
    }
    operation.on_progress(move |progress| {
        if let Audience { outbox: Some(outbox), progress_token: Some(token), .. } = &*audience.lock() {
            let params: Object = Json::of(&progress).to().unwrap_or_default();
            outbox.notify(method::PROGRESS, &params.with(meta::PROGRESS_TOKEN, token));
        }
    })
}

//! Rounds of `input_required`: the server asks, and the request is sent again with the answers.

use super::flight::Flight;
use super::send::{Interim, Reader, read_into};
use crate::link::Outbound;
use crate::{Asker, Error, ErrorKind, Handlers, Result};
use futures::future::BoxFuture;
use mcp_protocol::jsonrpc::{Response, RpcError};
use mcp_protocol::model::{ElicitAction, ElicitRequest, InputRequest, InputRequired, Outcome, ResultType};
use mcp_protocol::{Json, Object, ProtocolVersion, method};
use std::{sync::Arc, time::Duration};

const ANSWERS: &str = "inputResponses";
const STATE: &str = "requestState";
/// The pause before a round that asks nothing, which a server uses to say "not yet".
const EMPTY_ROUND_PAUSE: Duration = Duration::from_millis(100);

impl Flight {
    /// The final result of `outbound`.
    pub(super) async fn fetch<T: Outcome + Send>(&self, mut outbound: Outbound) -> Result<T> {
        let mut result = T::default();
        self.converse_apart(&mut outbound, &mut read_into(&mut result)).await?;
        Ok(result)
    }

    /// [`converse`](Self::converse) in an allocation of its own, which only a tool call is too hurried for. Gives the
    /// size of the last response.
    pub(super) fn converse_apart<'a>(
        &'a self,
        outbound: &'a mut Outbound,
        read: &'a mut Reader<'_>,
    ) -> BoxFuture<'a, Result<usize>> {
        Box::pin(async move {
            let mut size = 0;
            let mut read = |response: &Response| {
                size = response.frame().len();
                read(response)
            };
            self.converse(outbound, &mut read).await?;
            Ok(size)
        })
    }

    /// Sends `outbound` until its result is final, or for a tool call, a task, whose response it gives.
    pub(super) async fn converse(
        &self,
        outbound: &mut Outbound,
        read: &mut Reader<'_>,
    ) -> Result<Option<Box<Interim>>> {
        let mut round = 0;
        if let Some(retry) = self.relay(outbound) {
            retry.iter().for_each(|(key, value)| outbound.params.insert(key, value.clone()));
        }
        loop {
            let Some(outcome) = self.send(outbound, read).await.transpose() else { return Ok(None) };
            if outbound.is_tool_call() && outcome.as_ref().is_ok_and(|it| it.result_type == ResultType::Task) {
                return outcome.map(Some);
            }
            self.next_round(outbound, outcome, round).await?;
            round += 1;
        }
    }

    /// What a proxy's own client answered, if questions about `outbound` are passed on to it.
    fn relay(&self, outbound: &Outbound) -> Option<&Object> {
        self.options().relay.as_ref().filter(|_| may_ask(outbound))
    }

    /// Gets `outbound` ready to be sent again, if `outcome` invites that.
    #[cold]
    fn next_round<'a>(
        &'a self,
        outbound: &'a mut Outbound,
        outcome: Result<Box<Interim>>,
        rounds_before: usize,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let interim = match outcome {
                Ok(interim) if interim.result_type != ResultType::InputRequired => {
                    let cause = format!("unknown resultType {:?}", interim.result_type.as_str());
                    return Err(Error::new(ErrorKind::Protocol, cause));
                }
                Ok(interim) if self.relay(outbound).is_some() => {
                    return Err(Error::relaying(interim.response.result()?));
                }
                Ok(interim) => Ok(interim.response),
                Err(error) if may_ask(outbound) && self.demands_pages(&error) => Err(error),
                Err(error) => return Err(error),
            };
            let most = self.context().settings.max_input_rounds;
            if rounds_before >= most {
                let error = Error::new(ErrorKind::Limit, format!("the server still wants input after {most} rounds"));
                return Err(error.with_hint("raise max_input_rounds if that is expected"));
            }
            match interim {
                Ok(response) => self.give_input(outbound, response.result()?).await,
                Err(error) => self.visit_pages(outbound, error).await,
            }
        })
    }

    /// Only a 2025-11-25 server's own answer to the request is an invitation to send it again.
    fn demands_pages(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::Server
            && error.rpc_error().is_some_and(|rpc| rpc.code == RpcError::URL_ELICITATION_REQUIRED)
            && self.link.info().is_some_and(|info| info.revision == ProtocolVersion::V2025_11_25)
    }

    async fn give_input(&self, outbound: &mut Outbound, interim: InputRequired) -> Result<()> {
        outbound.params.remove(ANSWERS);
        outbound.params.remove(STATE);
        match (interim.input_requests.filter(|questions| !questions.is_empty()), &interim.request_state) {
            (Some(questions), _) => {
                outbound.params.insert(ANSWERS, Json::of(&self.answer_all(questions, &outbound.name).await?))
            }
            (None, Some(_)) => tokio::time::sleep(EMPTY_ROUND_PAUSE).await,
            // Sending the very same request again would be running it twice.
            (None, None) => {
                return Err(Error::new(ErrorKind::Protocol, "the server wants input, and does not say what"));
            }
        }
        if let Some(state) = interim.request_state {
            outbound.params.insert(STATE, Json::of(&state));
        }
        self.progress();
        Ok(())
    }

    /// Answers the questions one after another, since they may all be for one person.
    pub(super) async fn answer_all(&self, questions: Object, call: &Option<Arc<str>>) -> Result<Object> {
        let _clock_stopped = self.pauses().pause();
        let mut answers = Vec::new();
        for (key, question) in questions {
            let InputRequest { method, params, .. } =
                question.decode().map_err(|why| Error::new(ErrorKind::Protocol, why))?;
            let answer = self.handlers().answer(self.asker(call), &method, params.unwrap_or_default()).await;
            answers.push((key, answer.map_err(|why| unanswered(&method, &why))?));
        }
        Ok(answers.into_iter().collect())
    }

    /// A 2025-11-25 server asks for visits to pages with an `error`, and expects the request again afterwards.
    async fn visit_pages(&self, outbound: &Outbound, error: Error) -> Result<()> {
        let data = error.rpc_error().and_then(|rpc| rpc.data.as_ref()?.decode::<Object>().ok());
        let pages: Vec<ElicitRequest> = data.and_then(|data| data.read("elicitations")).unwrap_or_default();
        let _clock_stopped = self.pauses().pause();
        for page in &pages {
            let answer = self.handlers().elicit(self.asker(&outbound.name), page.clone()).await;
            if !answer.is_ok_and(|answer| answer.action == ElicitAction::Accept) {
                return Err(error.with_hint(format_args!("visit {}", page.url.as_deref().unwrap_or_default())));
            }
        }
        if pages.is_empty() { Err(error) } else { Ok(()) }
    }

    fn handlers(&self) -> &Handlers {
        self.options().handlers.as_ref().unwrap_or(&self.context().host.handlers)
    }

    fn asker(&self, call: &Option<Arc<str>>) -> Asker {
        Asker { server: self.context().name.clone(), call: call.clone() }
    }
}

fn may_ask(outbound: &Outbound) -> bool {
    matches!(&*outbound.method, method::CALL_TOOL | method::GET_PROMPT | method::READ_RESOURCE)
}

/// Whether `outbound` was sent again with answers, so that its result must not be cached.
pub(super) fn took_input(outbound: &Outbound) -> bool {
    outbound.params.get(ANSWERS).or(outbound.params.get(STATE)).is_some()
}

fn unanswered(method: &str, why: &RpcError) -> Error {
    let has_no_handler = [RpcError::METHOD_NOT_FOUND, RpcError::INVALID_PARAMS].contains(&why.code);
    let kind = if has_no_handler { ErrorKind::Unsupported } else { ErrorKind::Refused };
    Error::new(kind, format!("the server asked for {method}, which got no answer: {}", why.message))
}

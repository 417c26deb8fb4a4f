//! Sends one request until it is answered, and never twice if it may have run.

use super::flight::Flight;
use crate::link::{Outbound, Questions, Session, on_notification};
use crate::{Error, ErrorKind, Repeat, Result, ToolSpec};
use futures::{StreamExt, future::BoxFuture};
use mcp_protocol::jsonrpc::{Message, Notification, Response, ResponseError};
use mcp_protocol::model::{LogMessage, Outcome, ResultType};
use mcp_protocol::transport::{TransportError, TransportErrorKind};
use mcp_protocol::wait::{after, backoff};
use mcp_protocol::{Json, method};
use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// How often one request is sent before a broken connection or an expired session counts as lasting.
const MOST_TRIES: u32 = 4;
/// The same, for a server that asks for pauses.
const MOST_THROTTLED_TRIES: u32 = 6;

/// Decodes a response into a place of the caller's, and says whether it is final. The loops that send requests are
/// long, and this keeps them from being compiled once for each type of result.
pub(super) type Reader<'a> = dyn FnMut(&Response) -> Result<ResultType, ResponseError> + Send + 'a;

/// A response whose result is not final.
pub(super) struct Interim {
    pub(super) response: Response,
    pub(super) result_type: ResultType,
}

/// A reader that leaves the result in `place`.
pub(super) fn read_into<T: Outcome + Send>(
    place: &mut T,
) -> impl FnMut(&Response) -> Result<ResultType, ResponseError> {
    |response| {
        *place = response.result()?;
        Ok(place.result_type())
    }
}

impl Flight {
    /// Sends a request whose result says nothing.
    pub(super) fn tell(&self, outbound: Outbound) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move { self.send(&outbound, &mut read_into(&mut Json::default())).await.map(drop) })
    }

    /// Gives the response only if its result is not final.
    pub(super) async fn send(&self, outbound: &Outbound, read: &mut Reader<'_>) -> Result<Option<Box<Interim>>> {
        let mut tries = 0;
        loop {
            let session = self.link.session().await?;
            let mut admitted = None;
            if let Some(gate) = self.options().gate.as_ref().filter(|_| outbound.is_tool_call()) {
                gate.admit(self.deadline()).await?;
                admitted = Some(Instant::now());
                self.progress();
            }
            // From here a timeout or a drop finds the request possibly sent. A read along the way is no run.
            let ran_before = self.may_have_run.load(Relaxed);
            self.settle(outbound, ran_before, true);
            let error = match self.exchange(&session, outbound).await {
                Ok(response) => {
                    if outbound.is_interactive && !session.was_useful.load(Relaxed) {
                        session.was_useful.store(true, Relaxed);
                    }
                    return match read(&response) {
                        Ok(ResultType::Complete) => Ok(None),
                        Ok(result_type) => Ok(Some(Box::new(Interim { response, result_type }))),
                        Err(error) => Err(self.answered_with(error, &session, outbound, ran_before)),
                    };
                }
                Err(error) => error,
            };
            self.settle(outbound, ran_before, error.may_have_run());
            session.note(&error);
            drop(session);
            tries += 1;
            self.before_resending(outbound, error, tries, admitted).await?;
        }
    }

    /// Records what is known of the latest try.
    fn settle(&self, outbound: &Outbound, ran_before: bool, may_have_run: bool) {
        self.may_have_run.store(ran_before || (may_have_run && !outbound.is_read), Relaxed);
    }

    #[cold]
    fn answered_with(&self, error: ResponseError, session: &Session, outbound: &Outbound, ran_before: bool) -> Error {
        let error = Error::from(error);
        // The codes that mean a refusal were free for a tool's own use before 2026-07-28.
        let may_have_run = error.may_have_run() || !session.version().is_modern();
        self.settle(outbound, ran_before, may_have_run);
        error.with_may_have_run(may_have_run)
    }

    #[cold]
    fn before_resending<'a>(
        &'a self,
        outbound: &'a Outbound,
        error: TransportError,
        tries: u32,
        admitted: Option<Instant>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let never_left = matches!(error.kind(), TransportErrorKind::Connect | TransportErrorKind::Closed);
            if let Some((gate, at)) =
                self.options().gate.as_ref().zip(admitted).filter(|_| never_left && !error.may_have_run())
            {
                gate.refund(at).await;
            }
            sleep(self.pause_before_resending(outbound, error, tries)?).await;
            self.progress();
            Ok(())
        })
    }

    async fn exchange(&self, session: &Arc<Session>, outbound: &Outbound) -> Result<Response, TransportError> {
        let mut exchange = session.request(outbound, session.version(), self.options());
        let mut questions = Questions::default();
        loop {
            match exchange.next().await.unwrap_or_else(|| Err(TransportError::closed("no response came")))? {
                Message::Response(response) => {
                    questions.keep_open();
                    return Ok(response);
                }
                Message::Notification(notification) => self.on_notification(session, notification),
                Message::Request(request) => {
                    let (call, handlers) = (outbound.name.clone(), self.options().handlers.as_ref());
                    questions.answer(session, request, call, handlers, self.pauses().clone());
                }
            }
            // A flood of messages must not keep the timeout from being seen.
            tokio::task::coop::consume_budget().await;
        }
    }

    #[inline(never)]
    fn on_notification(&self, session: &Session, notification: Notification) {
        if notification.method() == method::PROGRESS {
            self.progress();
            if let Some((report, Ok(progress))) =
                self.options().on_progress.as_ref().map(|f| (f, notification.params()))
            {
                report(progress);
            }
            return;
        }
        if let Some((level, report)) = self.options().on_log.as_ref().filter(|_| notification.method() == method::LOG)
            && let Ok(mut log) = notification.params::<LogMessage>()
            && log.level >= *level
        {
            log.data = self.context().secrets.mask_json(log.data);
            report(log);
        }
        on_notification(session, notification);
    }

    /// How long to wait before sending `outbound` again, or the error if it must not be.
    #[cold]
    fn pause_before_resending(&self, outbound: &Outbound, error: TransportError, tries: u32) -> Result<Duration> {
        use TransportErrorKind::{Closed, Interrupted, SessionExpired, Throttled};
        let may_repeat = match self.options().repeat.unwrap_or(self.context().settings.repeat) {
            _ if outbound.is_read => true,
            Repeat::Never => false,
            Repeat::Idempotent => outbound.tool.as_ref().is_some_and(ToolSpec::is_idempotent),
            Repeat::Always => true,
        };
        if self.link.is_closed() {
            return Err(Error::new(ErrorKind::Closed, "the client was closed"));
        }
        match error.kind() {
            _ if error.may_have_run() && !may_repeat => Err(error.into()),
            Closed | SessionExpired | Interrupted if tries < MOST_TRIES => Ok(Duration::from_millis(20) * (tries - 1)),
            Throttled => {
                let pause = backoff(tries, Duration::from_millis(250), Duration::from_secs(8));
                let pause = error.retry_after().map_or(pause, |asked| asked.max(pause / 8));
                let is_in_time = after(Instant::now(), pause) < self.deadline() && tries < MOST_THROTTLED_TRIES;
                is_in_time.then_some(pause).ok_or_else(|| {
                    Error::from(error).with_retry_after(pause).with_hint(format_args!("try again in {pause:.1?}"))
                })
            }
            _ => Err(error.into()),
        }
    }
}

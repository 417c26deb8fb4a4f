//! Keeps a modern `subscriptions/listen` stream open.

use super::{Outbound, Session, announce_all, on_notification};
use crate::{Error, ErrorKind, Result, operation::Options};
use futures::StreamExt;
use mcp_protocol::jsonrpc::{Message, RpcError};
use mcp_protocol::model::SubscriptionFilter;
use mcp_protocol::wait::backoff;
use mcp_protocol::{Object, method};
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};

/// How long a new session waits for its subscription, so that no change falls between that and the first listing.
const ACKNOWLEDGEMENT_WAIT: Duration = Duration::from_secs(1);
/// A stream that lasted this long is opened again at once.
const STABLE: Duration = Duration::from_secs(5);

/// Asks a modern server for the changes to its lists that it says it announces.
pub(super) async fn follow_lists(session: &Arc<Session>) {
    let filter = session.announced_lists();
    if session.version().is_modern()
        && session.context.settings.follow_changes
        && filter != SubscriptionFilter::default()
    {
        let (opened, acknowledged) = oneshot::channel();
        session.spawn(listen(Arc::downgrade(session), filter, Some(opened)));
        let _ = timeout(ACKNOWLEDGEMENT_WAIT, acknowledged).await;
    }
}

/// Listens until the session ends or the server refuses. `first` gets the outcome of the first attempt.
///
/// Whenever the stream opens with nobody waiting for that, changes may have been missed, so all are announced.
pub(crate) async fn listen(
    session: Weak<Session>,
    filter: SubscriptionFilter,
    mut first: Option<oneshot::Sender<Result<SubscriptionFilter>>>,
) {
    let mut failures = 0;
    loop {
        let began = Instant::now();
        let Some(error) = listen_once(&session, &filter, &mut first).await else { return };
        let refusals = [RpcError::METHOD_NOT_FOUND, RpcError::INVALID_PARAMS];
        let is_final = error.rpc_error().is_some_and(|rpc| refusals.contains(&rpc.code));
        if let Some(first) = first.take() {
            let _ = first.send(Err(error));
        }
        if is_final {
            return;
        }
        failures = if began.elapsed() < STABLE { failures + 1 } else { 1 };
        sleep(backoff(failures, Duration::from_millis(100), Duration::from_secs(30))).await;
    }
}

/// Returns why the stream ended, or `None` if the session has.
async fn listen_once(
    session: &Weak<Session>,
    filter: &SubscriptionFilter,
    first: &mut Option<oneshot::Sender<Result<SubscriptionFilter>>>,
) -> Option<Error> {
    let live = || session.upgrade().filter(|session| !session.has_ended());
    let outbound = Outbound::read(method::LISTEN, Object::new().with("notifications", filter));
    let mut exchange = live().map(|session| session.request(&outbound, session.version(), Options::default().get()))?;
    loop {
        let (message, session) = (exchange.next().await?, live()?);
        match message {
            Ok(Message::Notification(notification)) if notification.method() == method::ACKNOWLEDGED => {
                let agreed = notification.params::<Object>().ok().and_then(|params| params.read("notifications"));
                if first.take().is_none_or(|first| first.send(Ok(agreed.unwrap_or_else(|| filter.clone()))).is_err()) {
                    announce_all(&session, filter);
                }
            }
            Ok(Message::Notification(notification)) => on_notification(&session, notification),
            Ok(Message::Request(_)) => {}
            Ok(Message::Response(response)) => {
                let ended = || Error::new(ErrorKind::Unreachable, "the server ended the subscription");
                return Some(response.error().map_or_else(ended, Error::from));
            }
            Err(error) => return Some(error.into()),
        }
    }
}

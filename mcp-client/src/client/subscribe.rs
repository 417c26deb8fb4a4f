//! Follows single resources, across restarts.

use super::Client;
use crate::concurrent;
use crate::link::{Link, Outbound, Session, announce_all, listen};
use crate::{Error, ErrorKind, EventKind, Events, Operation, Result};
use futures::future::select;
use futures::{Stream, StreamExt};
use mcp_protocol::model::SubscriptionFilter;
use mcp_protocol::wait::backoff;
use mcp_protocol::{Json, Object, method};
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::{sync::Arc, time::Duration};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

/// How long the server's answer to an unsubscription is waited for.
const UNSUBSCRIBE_WAIT: Duration = Duration::from_secs(2);

type First = Option<oneshot::Sender<Result<SubscriptionFilter>>>;

/// A stream of the URIs that changed: the followed resource's, or a part of it. Dropping it unsubscribes.
///
/// It outlives restarts of the server and gaps in its stream, and reports a change after each, since one may have
/// been missed.
#[derive(Debug)]
#[must_use = "dropping a subscription ends it"]
pub struct Subscription {
    uri: String,
    /// What a hub puts before the server's own URIs.
    qualifier: String,
    events: Events,
    /// Shared by all subscriptions to this URI. The task that follows it stops when the last is dropped.
    _interest: Arc<oneshot::Sender<()>>,
}

impl Subscription {
    /// As a hub gives it: with `qualifier` before each URI, and silent about the parts that are not visible.
    pub(crate) fn exposed(mut self, qualifier: &str, is_visible: impl Fn(&str) -> bool + Send + 'static) -> Self {
        self.events = self.events.keep(move |event| match &event.kind {
            EventKind::ResourceUpdated(part) => is_visible(part),
            _ => true,
        });
        Self { qualifier: qualifier.to_owned(), ..self }
    }

    /// Waits for the next change. `None` once the client is closed.
    pub async fn changed(&mut self) -> Option<String> {
        self.next().await
    }
}

impl Stream for Subscription {
    type Item = String;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<String>> {
        self.events.poll_next_unpin(cx).map(|event| match event?.kind {
            EventKind::ResourceUpdated(uri) => Some(self.qualifier.clone() + &uri),
            _ => Some(self.qualifier.clone() + &self.uri),
        })
    }
}

impl Client {
    /// Follows the resource at `uri`. Changes also arrive as events.
    #[inline]
    pub fn subscribe(&self, uri: &str) -> Operation<Subscription> {
        let uri = uri.to_owned();
        self.operation(format!("subscribing to {uri}"), |flight| {
            Box::pin(async move {
                let whole = uri.clone();
                let events = flight.context().events.listen().keep(move |event| match &event.kind {
                    EventKind::ResourceUpdated(changed) => is_within(changed, &whole),
                    other => matches!(other, EventKind::Lagged(_)),
                });
                Ok(Subscription {
                    _interest: interest(&flight.link, &uri).await?,
                    uri,
                    qualifier: String::new(),
                    events,
                })
            })
        })
    }
}

fn is_within(part: &str, whole: &str) -> bool {
    part.strip_prefix(whole)
        .is_some_and(|rest| rest.is_empty() || whole.ends_with('/') || rest.starts_with(['/', '?', '#']))
}

async fn interest(link: &Arc<Link>, uri: &str) -> Result<Arc<oneshot::Sender<()>>> {
    let unsupported = || Error::new(ErrorKind::Unsupported, "the server does not announce changes to this resource");
    if !link.session().await?.offers(|offers| offers.resources.as_ref().is_some_and(|it| it.subscribe == Some(true))) {
        return Err(unsupported());
    }
    let mut followed = link.followed.lock().await;
    if let Some(interest) = followed.get(uri).and_then(|interest| interest.upgrade()) {
        return Ok(interest);
    }
    let ((interest, lost), (first, outcome)) = (oneshot::channel(), oneshot::channel());
    concurrent::spawn(follow(link.clone(), uri.to_owned(), first, lost));
    let agreed = outcome.await.map_err(|_| Error::new(ErrorKind::Unreachable, "the connection ended"))??;
    if agreed.resource_subscriptions.is_none_or(|uris| uris.is_empty()) {
        return Err(unsupported());
    }
    let interest = Arc::new(interest);
    followed.insert(uri.to_owned(), Arc::downgrade(&interest));
    Ok(interest)
}

async fn follow(
    link: Arc<Link>,
    uri: String,
    first: oneshot::Sender<Result<SubscriptionFilter>>,
    lost: oneshot::Receiver<()>,
) {
    let mut first = Some(first);
    let on_every_session = async {
        while let Some(session) = link.next_session().await {
            select(pin!(follow_on(&session, &uri, first.take())), pin!(session.ended())).await;
            session.ended().await;
        }
    };
    select(pin!(on_every_session), lost).await;
    let mut followed = link.followed.lock().await;
    if followed.get(&uri).is_none_or(|interest| interest.strong_count() == 0) {
        followed.remove(&uri);
        if let Some(session) = link.current().filter(|session| !session.version().is_modern()) {
            let _ = timeout(UNSUBSCRIBE_WAIT, session.ask::<Json>(about(method::UNSUBSCRIBE, &uri))).await;
        }
    }
}

async fn follow_on(session: &Arc<Session>, uri: &str, first: First) {
    let mut filter = SubscriptionFilter::default();
    filter.resource_subscriptions = Some(vec![uri.to_owned()]);
    if session.version().is_modern() {
        return listen(Arc::downgrade(session), filter, first).await;
    }
    let subscribe = || session.ask::<Json>(about(method::SUBSCRIBE, uri));
    if let Some(first) = first {
        let missed = session.missed.notified();
        let _ = first.send(subscribe().await.map(|_| filter.clone()));
        missed.await;
    } else {
        let mut failures = 0;
        while subscribe().await.is_err() {
            failures += 1;
            sleep(backoff(failures, Duration::from_millis(250), Duration::from_secs(60))).await;
        }
    }
    loop {
        let missed = session.missed.notified();
        announce_all(session, &filter);
        missed.await;
    }
}

fn about(method: &'static str, uri: &str) -> Outbound {
    Outbound::read(method, Object::new().with("uri", uri))
}

//! What the sample server announces.

use super::{library::CLOCK, state::State};
use crate::serve::Caller;
use crate::wire::{self, Outcome, notification};
use futures::stream::{self, BoxStream, StreamExt};
use serde_json::{Value, json};
use std::time::Duration;

/// Notifications, as things change.
pub(super) type Changes = BoxStream<'static, Value>;

pub(super) fn of_tools(state: &State) -> Changes {
    stream::unfold(state.toggled.subscribe(), |mut toggled| async {
        toggled.changed().await.ok()?;
        Some((notification("notifications/tools/list_changed", json!({})), toggled))
    })
    .boxed()
}

pub(super) fn of_clock() -> Changes {
    stream::repeat(notification("notifications/resources/updated", json!({"uri": CLOCK})))
        .then(|update| async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            update
        })
        .boxed()
}

/// Serves `subscriptions/listen` until it is cancelled.
pub(super) async fn listen(state: &State, request: &Value, caller: &Caller) -> Outcome {
    let wanted = &request["params"]["notifications"];
    let (mut granted, mut sources) = (json!({}), vec![stream::pending().boxed()]);
    if wanted["toolsListChanged"] == true {
        granted["toolsListChanged"] = true.into();
        sources.push(of_tools(state));
    }
    if let Some(uris) = wanted["resourceSubscriptions"].as_array() {
        granted["resourceSubscriptions"] = uris.clone().into();
        sources.extend(uris.iter().any(|uri| uri == CLOCK).then(of_clock));
    }
    let acknowledged = notification("notifications/subscriptions/acknowledged", json!({"notifications": granted}));
    let meta = json!({wire::SUBSCRIPTION_ID: request["id"]});
    let mut messages = stream::iter([acknowledged]).chain(stream::select_all(sources));
    while let Some(mut message) = messages.next().await {
        message["params"]["_meta"] = meta.clone();
        caller.send(message);
    }
    Ok(json!({"resultType": "complete", "_meta": meta}))
}

//! Answers each method that is not simply relayed.

use crate::changes::NOTIFICATIONS;
use crate::inbound::{invalid_params, invalid_request, log_level, pairs, strings, supported_versions};
use crate::questions::Abilities;
use crate::relay::Relay;
use crate::session::{MOST_SUBSCRIPTIONS, Session};
use crate::translate::{self, IDENTITY, Responder};
use futures::future::join_all;
use futures::stream::{StreamExt, select_all};
use mcp_client::{Exposed, Merged, Operation};
use mcp_protocol::jsonrpc::{Response, RpcError};
use mcp_protocol::model::{Implementation, InitializeParams, Listed, LogLevel, SubscriptionFilter};
use mcp_protocol::{Json, Object, ProtocolVersion, meta, method};
use serde_json::json;
use std::{collections::BTreeSet, sync::Arc, time::Duration};

/// How long a handshake waits for the instructions of servers that are starting. Clients allow it little time.
const HANDSHAKE_WAIT: Duration = Duration::from_secs(5);
/// A server that takes longer to list is left out, so that the client still hears of the others in time.
const LIST_WAIT: Duration = Duration::from_secs(20);

type Outcome = Result<Response, RpcError>;

pub(crate) async fn answer(relay: &Relay<'_>) -> Outcome {
    let (hub, is_modern) = (&relay.tenant.hub, relay.inbound.modern.is_some());
    match relay.inbound.request.method() {
        method::LIST_TOOLS => {
            before_listing(relay).await?;
            let (catalog, version) = (hub.catalog(), relay.profile.version);
            let tools: Vec<_> = catalog.iter().map(|tool| translate::tool(&tool.name, &tool.item, version)).collect();
            relay.responder().cacheable(Object::new().with("tools", &tools))
        }
        method::LIST_PROMPTS => list(relay, hub.prompts(), |prompt| &mut prompt.name).await,
        method::LIST_RESOURCES => list(relay, hub.resources(), |resource| &mut resource.uri).await,
        method::LIST_RESOURCE_TEMPLATES => list(relay, hub.resource_templates(), |it| &mut it.uri_template).await,
        method::COMPLETE => complete(relay).await,
        method::DISCOVER => {
            let client = relay.inbound.client_info.as_ref().and_then(|info| info.decode().ok()).unwrap_or_default();
            let result = introduction(relay, &client).await;
            relay.responder().cacheable(result.with("supportedVersions", &supported_versions()))
        }
        method::LISTEN if is_modern => listen(relay).await,
        other if is_modern => Err(RpcError::method_not_found(other)),

        method::INITIALIZE => initialize(relay).await,
        method::PING => done(relay),
        method::SET_LOG_LEVEL => {
            let level = log_level(&relay.inbound.param("level")?)?;
            session(relay)?.edit_profile(|profile| profile.log_level = Some(level));
            relay.tenant.common.ask_for_logs().await;
            done(relay)
        }
        method::SUBSCRIBE => {
            let (session, uri) = (session(relay)?, relay.inbound.subject()?);
            match hub.subscribe(uri).await {
                Ok(updates) => session.subscribe(uri, updates).and_then(|()| done(relay)),
                Err(error) => relay.responder().failed(&error, method::SUBSCRIBE, uri),
            }
        }
        method::UNSUBSCRIBE => {
            session(relay)?.unsubscribe(relay.inbound.subject()?);
            done(relay)
        }
        other => Err(RpcError::method_not_found(other)),
    }
}

fn done(relay: &Relay<'_>) -> Outcome {
    relay.responder().own(Object::new())
}

fn session<'a>(relay: &Relay<'a>) -> Result<&'a Arc<Session>, RpcError> {
    relay.session.ok_or_else(|| invalid_request("this needs a session; send initialize first, on its own"))
}

async fn initialize(relay: &Relay<'_>) -> Outcome {
    let params: InitializeParams = relay.inbound.request.params().map_err(invalid_params)?;
    let wanted = params.protocol_version.parse().ok().filter(|version: &ProtocolVersion| !version.is_modern());
    let version = wanted.unwrap_or(ProtocolVersion::LATEST_LEGACY);
    session(relay)?.edit_profile(|profile| {
        (profile.version, profile.abilities) = (version, Abilities::of(&params.capabilities));
        profile.log_level = Some(LogLevel::Info);
    });
    let result = introduction(relay, &params.client_info).await;
    let result = result.with("protocolVersion", &version).with("serverInfo", &*IDENTITY);
    session(relay)?.skip_changes();
    Responder { version, ..relay.responder() }.own(result)
}

/// The capabilities are all there are, since a server that has any of them may join later.
async fn introduction(relay: &Relay<'_>, client: &Implementation) -> Object {
    // A URL that leads back here would make every listing endless. An error would have the client try another way in.
    if client.version == relay.tenant.common.own_version {
        tracing::warn!("a server's URL leads back to this gateway, so that server offers nothing");
        return Object::new().with("capabilities", &Object::new());
    }
    let capabilities = json!({
        "tools": { "listChanged": true },
        "prompts": { "listChanged": true },
        "resources": { "listChanged": true, "subscribe": true },
        "completions": {},
        "logging": {},
    });
    let result = Object::new().with("capabilities", &capabilities);
    // Instructions speak of all of a server's tools, also those that a token must not know of.
    if relay.tenant.token.allow.is_some() {
        return result;
    }
    relay.tenant.settle(HANDSHAKE_WAIT).await;
    let sections: Vec<_> = (relay.tenant.hub.status().iter())
        .filter_map(|server| Some(format!("# {}\n\n{}", server.name, server.info.as_ref()?.instructions.as_ref()?)))
        .collect();
    if sections.is_empty() { result } else { result.with("instructions", &sections.join("\n\n")) }
}

async fn before_listing(relay: &Relay<'_>) -> Result<(), RpcError> {
    if relay.inbound.params.cursor.as_ref().is_some_and(|cursor| !cursor.is_empty()) {
        return Err(invalid_params("the cursor is unknown: every list is one page"));
    }
    relay.tenant.settle(Duration::MAX).await;
    Ok(())
}

async fn list<T: Listed>(relay: &Relay<'_>, merged: Operation<Merged<T>>, key: fn(&mut T) -> &mut String) -> Outcome {
    before_listing(relay).await?;
    let merged = match merged.caller(relay.caller()).timeout(LIST_WAIT).await {
        Ok(merged) => merged,
        Err(error) => return relay.responder().failed(&error, T::METHOD, ""),
    };
    merged.errors.iter().for_each(|error| tracing::warn!("{error}"));
    let expose = |mut exposed: Exposed<T>| {
        *key(&mut exposed.item) = exposed.name.to_string();
        exposed.item
    };
    let items: Vec<_> = merged.items.into_iter().map(expose).collect();
    relay.responder().cacheable(Object::new().with(T::MEMBER, &items))
}

async fn complete(relay: &Relay<'_>) -> Outcome {
    let inbound = relay.inbound;
    let argument: Object = inbound.param("argument")?;
    let [name, typed] = ["name", "value"].map(|key| argument.read::<String>(key).unwrap_or_default());
    let others = strings(inbound.param::<Object>("context").unwrap_or_default().get("arguments"))?;
    let operation = relay.tenant.hub.complete(inbound.param("ref")?, &name, &typed, &pairs(&others));
    match operation.caller(relay.caller()).await {
        Ok(completion) => relay.responder().own(Object::new().with("completion", &completion)),
        Err(error) => relay.responder().failed(&error, method::COMPLETE, &name),
    }
}

/// Sends the changes that a modern client asks for, until it cancels or the gateway closes.
async fn listen(relay: &Relay<'_>) -> Outcome {
    let outbox = relay.outbox.ok_or_else(|| invalid_request("this needs a client that accepts text/event-stream"))?;
    let mut filter: SubscriptionFilter = relay.inbound.param("notifications")?;
    let mut changes = relay.tenant.changes.fresh();
    let uris: BTreeSet<_> = filter.resource_subscriptions.iter().flatten().cloned().collect();
    if uris.len() > MOST_SUBSCRIPTIONS {
        return Err(invalid_params(format!("one request follows at most {MOST_SUBSCRIPTIONS} resources")));
    }
    let attempts = join_all(uris.iter().map(|uri| relay.tenant.hub.subscribe(uri).into_future())).await;
    let (agreed, updates): (Vec<_>, Vec<_>) =
        uris.into_iter().zip(attempts).filter_map(|(uri, updates)| Some((uri, updates.ok()?))).unzip();
    let mut updates = select_all(updates);
    filter.resource_subscriptions = Some(agreed).filter(|agreed| !agreed.is_empty());
    filter.extra = Object::new();
    let wanted = [filter.tools_list_changed, filter.prompts_list_changed, filter.resources_list_changed];

    let tag = Json::of(&Object::new().with(meta::SUBSCRIPTION_ID, relay.inbound.request.id()));
    let tagged = || Object::new().with("_meta", &tag);
    outbox.notify(method::ACKNOWLEDGED, &tagged().with("notifications", &filter));
    loop {
        tokio::select! {
            Some(list) = changes.next() => if wanted[list] == Some(true) {
                outbox.notify(NOTIFICATIONS[list], &tagged());
            },
            Some(uri) = updates.next() => outbox.notify(method::RESOURCE_UPDATED, &tagged().with("uri", &uri)),
            () = relay.tenant.closing.cancelled() => return relay.responder().own(tagged()),
        }
    }
}

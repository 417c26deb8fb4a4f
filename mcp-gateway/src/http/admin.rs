//! The management API.

use super::reply::{Refusal, Response, empty, event_stream, json, read_body};
use super::stream::{KEEP_ALIVE, SILENCE};
use crate::call_log::CallLog;
use crate::session::new_caller;
use crate::settings::Admin;
use crate::tenant::Tenant;
use futures::{StreamExt, stream};
use hyper::{Request, StatusCode, body::Incoming};
use mcp_client::config::{Address, Loader};
use mcp_client::{Error, ErrorKind, Event, EventKind, Handlers, Hub, Server};
use mcp_protocol::{Json, Object, method};
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::{Value, json};
use std::time::Duration;

type Outcome<T = Response> = Result<T, Refusal>;

pub(super) async fn serve(tenant: &Tenant, admin: &Admin, limit: usize, request: Request<Incoming>) -> Outcome {
    let (head, body) = request.into_parts();
    let decode = |segment| percent_decode_str(segment).decode_utf8_lossy();
    let path: Vec<_> = head.uri.path().split('/').filter(|segment| !segment.is_empty()).skip(1).map(decode).collect();
    let path: Vec<&str> = path.iter().map(AsRef::as_ref).collect();
    let (hub, body) = (&tenant.hub, read_body(body, limit).await?);
    match (head.method.as_str(), &path[..]) {
        ("GET", ["servers"]) => Ok(ok(&Object::new().with("servers", &servers(hub)))),
        ("POST", ["servers"]) => {
            let mut entry: Value = parse(&body)?;
            let name = entry.as_object_mut().and_then(|entry| entry.remove("name"));
            let name = name.as_ref().and_then(Value::as_str).filter(|name| !name.is_empty());
            let name = name.ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, r#"the server needs a "name""#))?;
            if configured(hub, name).is_ok() {
                return Err(Refusal::new(StatusCode::CONFLICT, format!("there is a server {name:?} already")));
            }
            hub.add(name, read_entry(&entry, admin)?).await?;
            Ok(json(StatusCode::CREATED, Json::of(&server(hub, name)?).to_string()))
        }
        ("GET", ["servers", name]) => Ok(ok(&server(hub, name)?)),
        ("PUT", ["servers", name]) => {
            let mut entry: Value = parse(&body)?;
            if entry.as_object_mut().and_then(|entry| entry.remove("name")).is_some_and(|stated| stated != *name) {
                return Err(Refusal::new(StatusCode::BAD_REQUEST, "a server cannot be renamed; remove it and add it"));
            }
            update(tenant, name, read_entry(&entry, admin)?).await?;
            Ok(ok(&server(hub, name)?))
        }
        ("DELETE", ["servers", name]) => Ok(hub.remove(name).await.map(|()| empty(StatusCode::NO_CONTENT))?),
        ("POST", ["servers", name, "restart"]) => {
            hub.restart(name).await?;
            Ok(ok(&server(hub, name)?))
        }
        ("GET", ["tools"]) => {
            tenant.settle(Duration::MAX).await;
            Ok(ok(&Object::new().with("tools", &tools(hub))))
        }
        ("POST", ["tools", name]) => call(tenant, name, parse(&body)?).await,
        ("GET", ["events"]) => Ok(events(tenant)),
        (_, ["servers"]) => Err(Refusal::only("GET, POST")),
        (_, ["servers", _]) => Err(Refusal::only("GET, PUT, DELETE")),
        (_, ["servers", _, "restart"] | ["tools", _]) => Err(Refusal::only("POST")),
        (_, ["tools" | "events"]) => Err(Refusal::only("GET")),
        _ => Err(Refusal::new(StatusCode::NOT_FOUND, "there are /api/servers, /api/tools and /api/events")),
    }
}

fn ok(body: &impl Serialize) -> Response {
    json(StatusCode::OK, Json::of(body).to_string())
}

/// No body at all reads as an empty object.
fn parse<T: serde::de::DeserializeOwned>(body: &[u8]) -> Outcome<T> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body })
        .map_err(|why| Refusal::new(StatusCode::BAD_REQUEST, format!("the body is not JSON: {why}")))
}

fn read_entry(entry: &Value, admin: &Admin) -> Outcome<Server> {
    let forbidden = |what: &str, setting: &str| {
        Refusal::new(StatusCode::FORBIDDEN, format!("{what} needs \"{setting}\": true in gateway.admin"))
    };
    let server = match admin.allow_files_and_env {
        true => Loader::new().entry(entry)?,
        // Left as it is, the variable's name would be sent in place of a secret.
        false if entry.to_string().contains("${") => return Err(forbidden("a ${variable}", "allow_files_and_env")),
        false => Server::from_entry(entry).map_err(|error| {
            error.with_hint("an entry may read files or the environment only with gateway.admin.allow_files_and_env")
        })?,
    };
    match matches!(server.address, Address::Remote(_)) || admin.allow_commands {
        true => Ok(server),
        false => Err(forbidden("a server that runs a command", "allow_commands")),
    }
}

/// The entry is replaced whole, so the old one's headers go with it. Its OAuth tokens go if the origin changes.
async fn update(tenant: &Tenant, name: &str, new: Server) -> Outcome<()> {
    let origin = |server: &Server| match &server.address {
        Address::Remote(remote) => url::Url::parse(&remote.url).ok().map(|url| url.origin()),
        _ => None,
    };
    let old = configured(&tenant.hub, name)?;
    let has_moved = origin(&old).is_some_and(|old| Some(old) != origin(&new));
    tenant.hub.update(name, new).await?;
    // A server without OAuth has nothing to forget, and says so with a `Config` error.
    if has_moved
        && let Err(error) = old.logout(name, &tenant.common.host).await
        && error.kind() != ErrorKind::Config
    {
        tracing::warn!("{error}");
    }
    Ok(())
}

fn configured(hub: &Hub, name: &str) -> Outcome<Server> {
    let found = hub.config().servers.into_iter().find(|(known, _)| known == name);
    found.map(|(_, server)| server).ok_or_else(|| no_server(name))
}

fn no_server(name: &str) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("there is no server {name:?}"))
}

fn server(hub: &Hub, name: &str) -> Outcome<Value> {
    servers(hub).into_iter().find(|server| server["name"] == name).ok_or_else(|| no_server(name))
}

fn servers(hub: &Hub) -> Vec<Value> {
    let config: foldhash::HashMap<_, _> = hub.config().servers.into_iter().collect();
    let describe = |status: mcp_client::Status| {
        json!({
            "name": &*status.name,
            "state": status.state.as_str(),
            "revision": status.info.map(|info| info.revision),
            "tools": status.tools,
            "error": status.last_error.map(|error| error.to_string()),
            "config": config.get(&*status.name).map(|server| server.summary(&status.name)),
        })
    };
    hub.status().into_iter().map(describe).collect()
}

fn tools(hub: &Hub) -> Vec<Object> {
    let describe = |tool: &mcp_client::Exposed<mcp_client::ToolSpec>| {
        let members: Object = Json::of(&*tool.item).to().unwrap_or_default();
        members.with("name", &*tool.name).with("server", &*tool.server).with("tool", &tool.item.name)
    };
    hub.catalog().iter().map(describe).collect()
}

async fn call(tenant: &Tenant, name: &str, arguments: Json) -> Outcome {
    let log = CallLog::begin(&tenant.name, method::CALL_TOOL, name);
    let output = tenant.hub.call(name, arguments).handlers(Handlers::default()).caller(new_caller()).await;
    log.end(match &output {
        Ok(output) if output.is_error() => "tool_error",
        Ok(_) => "ok",
        Err(error) => error.kind().as_str(),
    });
    Ok(ok(&output?))
}

fn events(tenant: &Tenant) -> Response {
    let events = stream::unfold(tenant.hub.events(), async |mut events| {
        let chunk = match tokio::time::timeout(SILENCE, events.recv()).await {
            Ok(event) => format!("data: {}\n\n", describe(event?)).into(),
            Err(_) => KEEP_ALIVE,
        };
        Some((chunk, events))
    });
    event_stream(events.take_until(tenant.closing.clone().cancelled_owned()))
}

fn describe(Event { server, kind, .. }: Event) -> Value {
    let event = kind.as_str();
    let detail = match kind {
        EventKind::Failed(error) => Some(error.to_string()),
        EventKind::ResourceUpdated(uri) => Some(uri),
        EventKind::Log(log) => Some(format!("{}: {}", log.level, log.data)),
        EventKind::Lagged(missed) => Some(missed.to_string()),
        _ => None,
    };
    json!({ "server": &*server, "event": event, "detail": detail })
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Config | ErrorKind::InvalidArguments => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Refused => StatusCode::FORBIDDEN,
            ErrorKind::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::BAD_GATEWAY,
        };
        Self::new(status, error.to_string()).with_data(crate::translate::failure_data(&error))
    }
}

//! The requests that open a session, and what their answers say about the server's era.

use super::{Context, Outbound, Session, dispatch};
use crate::operation::Options;
use crate::{Error, ErrorKind, Result, Revision, ServerInfo};
use futures::StreamExt;
use futures::future::{Either, select};
use mcp_protocol::jsonrpc::{Message, RpcError};
use mcp_protocol::model::{DiscoverResult, InitializeResult};
use mcp_protocol::wait::backoff;
use mcp_protocol::{Decode, Object, ProtocolVersion, meta, method};
use std::pin::{Pin, pin};
use std::{sync::Arc, time::Duration};
use tokio::time::{sleep, timeout};

/// How long one handshake request goes unanswered before the other is relied on.
pub(super) const PATIENCE: Duration = Duration::from_millis(1500);
/// How often a handshake request is sent to a server that asks for a pause.
const THROTTLED_TRIES: u32 = 4;
/// How often `notifications/initialized` is sent, if it seems not to arrive.
const CONFIRMATION_TRIES: u32 = 4;

/// What the probe showed.
pub(super) enum Era {
    Modern(Box<ServerInfo>),
    /// The revision to offer, and how the probe failed.
    Legacy(ProtocolVersion, Option<Error>),
}

pub(super) fn pinned(context: &Context) -> Option<ProtocolVersion> {
    if let Revision::Pinned(version) = context.settings.revision { Some(version) } else { None }
}

/// Whether `error` says nothing about the era, and no other rung would fare better.
pub(super) fn is_decisive(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Unauthorized | ErrorKind::RateLimited)
}

pub(super) async fn probe(session: &Arc<Session>) -> Result<Era> {
    let latest = ProtocolVersion::LATEST;
    let mut may_repeat = true;
    loop {
        let error = match ask::<DiscoverResult>(session, method::DISCOVER, Object::new(), latest).await {
            Ok(found) if found.supported_versions.is_empty() => {
                Error::new(ErrorKind::Protocol, "no revisions are listed")
            }
            Ok(found) => {
                let version = newest_shared(&found.supported_versions)?;
                let implementation = found.meta.unwrap_or(found.extra.clone()).read(meta::SERVER_INFO);
                let implementation = implementation.or_else(|| found.extra.read("serverInfo"));
                let info = ServerInfo {
                    implementation,
                    instructions: found.instructions,
                    ..ServerInfo::new(version, found.capabilities)
                };
                return Ok(if version.is_modern() { Era::Modern(info.into()) } else { Era::Legacy(version, None) });
            }
            Err(error) => error,
        };
        let is_unreachable =
            error.kind() == ErrorKind::Unreachable && !error.may_have_run() && error.http_status().is_none();
        if is_decisive(&error) || (is_unreachable && !session.has_ended()) {
            return Err(error);
        }
        if !error.rpc_error().is_some_and(RpcError::is_modern) {
            return Ok(Era::Legacy(ProtocolVersion::LATEST_LEGACY, Some(error)));
        }
        match supported(&error).map(|supported| newest_shared(&supported)).transpose()? {
            Some(version) if !version.is_modern() => return Ok(Era::Legacy(version, Some(error))),
            Some(_) if std::mem::take(&mut may_repeat) => {}
            _ => return Ok(Era::Modern(ServerInfo::new(latest, None).into())),
        }
    }
}

/// Sends `initialize` while the probe is still unanswered: the server ignores unknown methods, or is slow to start.
///
/// If `initialize` succeeds, that settles it, since a server of both eras then holds the connection to the old one.
pub(super) async fn initialize_beside(
    session: &Arc<Session>,
    probing: Pin<&mut impl Future<Output = Result<Era>>>,
) -> Result<ServerInfo> {
    match select(probing, pin!(initialize(session, ProtocolVersion::LATEST_LEGACY))).await {
        Either::Left((Ok(Era::Modern(modern)), initializing)) => match timeout(PATIENCE, initializing).await {
            Ok(Ok(legacy)) => Ok(legacy),
            _ => Ok(*modern),
        },
        Either::Left((_, initializing)) => initializing.await,
        Either::Right((Ok(legacy), _)) => Ok(legacy),
        Either::Right((Err(error), probing)) => {
            // A refusal that only a modern server makes means that the probe's answer will come.
            let patience =
                if error.rpc_error().is_some_and(RpcError::is_modern) { Duration::MAX } else { PATIENCE * 2 };
            match timeout(patience, probing).await {
                Ok(Ok(Era::Modern(modern))) => Ok(*modern),
                _ => Err(error),
            }
        }
    }
}

pub(super) async fn initialize(session: &Arc<Session>, newest: ProtocolVersion) -> Result<ServerInfo> {
    let (host, pinned) = (&session.context.host, pinned(&session.context));
    let mut offer = pinned.unwrap_or(newest);
    let result: InitializeResult = loop {
        let params = Object::new()
            .with("protocolVersion", &offer)
            .with("capabilities", &host.handlers.capabilities(offer))
            .with("clientInfo", &*host.identity);
        match ask(session, method::INITIALIZE, params, offer).await {
            Ok(result) => break result,
            // A few servers refuse a revision that they do not know, where they should answer with their own.
            Err(error) => match supported(&error).and_then(|supported| newest_shared(&supported).ok()) {
                Some(older) if older < offer && pinned.is_none() => offer = older,
                _ => return Err(error),
            },
        }
    };
    let version = match result.protocol_version.as_str() {
        "" => offer,
        // The date that the first SDKs gave to 2024-11-05.
        "2024-10-07" => ProtocolVersion::V2024_11_05,
        // A server that has shaken hands is legacy, whatever it calls itself.
        date => newest_shared(&[date.to_owned()])?.min(ProtocolVersion::LATEST_LEGACY),
    };
    if pinned.is_some_and(|pinned| pinned != version) {
        return Err(Error::new(ErrorKind::Protocol, format!("it chose revision {version}, but {offer} is pinned")));
    }
    Ok(ServerInfo {
        implementation: result.server_info,
        instructions: result.instructions,
        ..ServerInfo::new(version, result.capabilities)
    })
}

/// Sends `notifications/initialized`. A strict server that misses it refuses every request of the session.
pub(super) async fn confirm(session: &Session) -> Result<()> {
    let mut tries = 0;
    while let Err(error) = session.notify(method::INITIALIZED).await {
        tries += 1;
        session.note(&error);
        let is_lost = matches!(error.status(), None | Some(408 | 429 | 502..));
        let may_pass = is_lost || error.status() == Some(500);
        match (session.has_ended(), may_pass && tries < CONFIRMATION_TRIES) {
            (false, true) => {
                let pause = backoff(tries, Duration::from_millis(20), PATIENCE);
                sleep(error.retry_after().unwrap_or(pause).min(PATIENCE * 8)).await;
            }
            // Some servers refuse the notification and work all the same.
            (false, false) if !is_lost => break,
            _ => return Err(error.into()),
        }
    }
    Ok(())
}

fn supported(error: &Error) -> Option<Vec<String>> {
    error.rpc_error()?.data.as_ref()?.decode::<Object>().ok()?.read("supported")
}

fn newest_shared(theirs: &[String]) -> Result<ProtocolVersion> {
    theirs.iter().filter_map(|date| date.parse().ok()).max().ok_or_else(|| {
        let ours = ProtocolVersion::ALL.map(ProtocolVersion::as_str).join(", ");
        let theirs = mcp_protocol::excerpt(theirs.join(", ").as_bytes());
        Error::new(ErrorKind::Protocol, format!("it speaks only {theirs}, and this client {ours}"))
    })
}

/// One request of the handshake, in a revision that is not agreed yet.
pub(super) async fn ask<T: Decode>(
    session: &Arc<Session>,
    method: &'static str,
    params: Object,
    version: ProtocolVersion,
) -> Result<T> {
    let outbound = Outbound::read(method, params);
    let mut tries = 0;
    loop {
        tries += 1;
        let mut exchange = session.request(&outbound, version, Options::default().get());
        let error = loop {
            match exchange.next().await {
                Some(Ok(Message::Response(response))) => return Ok(response.result()?),
                Some(Ok(unasked)) => dispatch::on_unasked(session, unasked),
                Some(Err(error)) => break error,
                None => return Err(Error::new(ErrorKind::Closed, "the handshake was abandoned")),
            }
        };
        session.note(&error);
        let error = Error::from(error);
        let wait = error.retry_after().unwrap_or_else(|| backoff(tries, Duration::from_millis(500), PATIENCE * 4));
        if error.kind() != ErrorKind::RateLimited || tries == THROTTLED_TRIES || wait > PATIENCE * 8 {
            return Err(error);
        }
        sleep(wait).await;
    }
}

//! The era ladder: `server/discover`, then `initialize`, then another transport, then no handshake at all.

use super::handshake::{Era, PATIENCE, ask, confirm, initialize, initialize_beside, is_decisive, pinned, probe};
use super::{Context, Session, dispatch, listen::follow_lists};
use crate::{Error, ErrorKind, Result, Revision, ServerInfo};
use mcp_protocol::transport::Connect;
use mcp_protocol::{Json, Object, ProtocolVersion, method};
use std::{pin::pin, sync::Arc};
use tokio::time::timeout;

/// Opens sessions with one server, and remembers what worked.
pub(crate) struct Dialer {
    pub(super) context: Arc<Context>,
    /// The transport, and then any fall-back, which is for legacy servers only.
    pub(super) connectors: Arc<[Arc<dyn Connect>]>,
    /// The connector over which the server proved to be legacy. Probing again could make it exit again.
    known_legacy: Option<usize>,
    /// The connection being tried, kept for what it wrote to stderr.
    pub(super) attempt: Option<Arc<Session>>,
}

impl Dialer {
    pub(crate) fn new(context: Arc<Context>, connectors: Arc<[Arc<dyn Connect>]>) -> Self {
        Self { context, connectors, known_legacy: None, attempt: None }
    }

    /// Climbs the ladder within the connect timeout.
    pub(super) async fn open(&mut self) -> Result<Arc<Session>> {
        let connectors = self.connectors.clone();
        let is_process = connectors.iter().any(|connector| connector.name() == "stdio");
        let limit = self.context.settings.time_to_connect(is_process);
        {
            let mut climb = pin!(self.climb());
            loop {
                match timeout(limit, climb.as_mut()).await {
                    Ok(session) => return session,
                    Err(_) if connectors.iter().any(|connector| connector.awaits_person()) => {}
                    Err(_) => break,
                }
            }
        }
        let error = Error::new(ErrorKind::Timeout, format!("no answer to the handshake within {limit:?}"))
            .with_hint("check that it is an MCP server, or raise connect_timeout");
        Err(self.attempt.iter().fold(error, |error, session| session.add_clues(error)))
    }

    async fn climb(&mut self) -> Result<Arc<Session>> {
        let remembered = match self.known_legacy.take() {
            Some(index) => self.legacy(index).await.ok(),
            None => None,
        };
        let session = match (remembered, self.context.settings.revision) {
            (Some(session), _) => session,
            (None, Revision::Pinned(version)) if version.is_modern() => self.modern().await?,
            (None, Revision::Auto) => self.either_era().await?,
            (None, _) => match self.legacy(0).await {
                Ok(session) => session,
                Err(error) => self.last_resorts(error).await?,
            },
        };
        follow_lists(&session).await;
        if let Some(outbound) = session.log_level_request() {
            let _ = timeout(PATIENCE, session.ask::<Json>(outbound)).await;
        }
        self.attempt = None;
        Ok(session)
    }

    async fn connect(&mut self, index: usize) -> Result<Arc<Session>> {
        if let Some(failed) = self.attempt.take() {
            let _ = failed.transport.close().await;
        }
        let connector = &self.connectors[index];
        let (transport, incoming) = connector.connect().await?;
        let session = Arc::new(Session::new(self.context.clone(), transport, connector.name()));
        session.spawn(dispatch::serve(Arc::downgrade(&session), incoming));
        Ok(self.attempt.insert(session).clone())
    }

    async fn modern(&mut self) -> Result<Arc<Session>> {
        let session = self.connect(0).await?;
        match probe(&session).await? {
            Era::Modern(info) => start(session, *info).await,
            Era::Legacy(_, refusal) => {
                let pinned = format!("it does not speak {}, the pinned revision", ProtocolVersion::LATEST);
                Err(refusal.iter().fold(Error::new(ErrorKind::Protocol, pinned), |error, why| error.and(why.cause())))
            }
        }
    }

    async fn legacy(&mut self, index: usize) -> Result<Arc<Session>> {
        let session = self.connect(index).await?;
        let info = initialize(&session, ProtocolVersion::LATEST_LEGACY).await?;
        self.settle_legacy(index, session, info).await
    }

    async fn settle_legacy(&mut self, index: usize, session: Arc<Session>, info: ServerInfo) -> Result<Arc<Session>> {
        let _ = session.info.set(Arc::new(info.clone()));
        confirm(&session).await?;
        self.known_legacy = Some(index);
        start(session, info).await
    }

    async fn either_era(&mut self) -> Result<Arc<Session>> {
        let session = self.connect(0).await?;
        let mut probing = pin!(probe(&session));
        let (outcome, refusal) = match timeout(PATIENCE, probing.as_mut()).await {
            Ok(era) => match era? {
                Era::Modern(info) => (Ok(*info), None),
                Era::Legacy(version, refusal) => (initialize(&session, version).await, refusal),
            },
            Err(_) => (initialize_beside(&session, probing).await, None),
        };
        let outcome = match outcome {
            Ok(info) if info.revision.is_modern() => return start(session.clone(), info).await,
            Ok(info) => self.settle_legacy(0, session.clone(), info).await,
            Err(error) => Err(error),
        };
        match outcome {
            Ok(session) => Ok(session),
            // The probe may be what killed it.
            Err(_) if session.has_ended() => self.legacy(0).await,
            Err(error) => {
                let refusal = refusal.filter(|refusal| refusal.cause() != error.cause());
                let both =
                    refusal.iter().fold(error, |error, probe| error.and(format!("server/discover: {}", probe.cause())));
                self.last_resorts(both).await
            }
        }
    }

    /// After `initialize` failed with `error`.
    async fn last_resorts(&mut self, mut error: Error) -> Result<Arc<Session>> {
        let no_such_endpoint = matches!(error.http_status(), Some(400 | 404 | 405 | 406 | 415 | 501));
        let speaks_json_rpc = error.rpc_error().is_some();
        let Some(session) = self.attempt.clone().filter(|session| !session.has_ended()) else { return Err(error) };
        if (no_such_endpoint || error.kind() == ErrorKind::Protocol) && self.connectors.len() > 1 && !speaks_json_rpc {
            // Kept open, in case this is no use either.
            self.attempt = None;
            match self.legacy(1).await {
                Ok(session) => return Ok(session),
                Err(other) if other.kind() == ErrorKind::Unauthorized => return Err(other),
                Err(other) => error = error.and(format_args!("as {}: {}", self.connectors[1].name(), other.cause())),
            }
        }
        if (no_such_endpoint || speaks_json_rpc) && !is_decisive(&error) {
            // What the specification has a server assume of a client that names no revision.
            let version = pinned(&self.context).unwrap_or(ProtocolVersion::V2025_03_26);
            match ask::<Object>(&session, method::LIST_TOOLS, Object::new(), version).await {
                Ok(page) if page.get("tools").is_some() => return start(session, ServerInfo::new(version, None)).await,
                Err(other) if other.kind() == ErrorKind::Unauthorized => return Err(other),
                _ => {}
            }
        }
        Err(error)
    }
}

async fn start(session: Arc<Session>, info: ServerInfo) -> Result<Arc<Session>> {
    let version = session.info.get_or_init(|| Arc::new(info)).revision;
    session.transport.session_started(version).await;
    Ok(session)
}

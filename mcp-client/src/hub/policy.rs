//! What a hub's owner decides for all its servers.

use crate::quota::QuotaStore;
use crate::{Host, Result, ToolSpec};
use futures::future::BoxFuture;
use mcp_protocol::Json;
use std::{sync::Arc, time::Duration};

type Approve = Box<dyn Fn(PendingCall) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

pub(super) struct Policy {
    pub(super) host: Host,
    pub(super) quotas: Arc<dyn QuotaStore>,
    pub(super) approve: Option<Approve>,
    pub(super) checks_arguments: bool,
    pub(super) drain_timeout: Duration,
}

/// A call that waits for approval.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PendingCall {
    /// The tool's exposed name.
    pub name: String,
    /// Its server.
    pub server: Arc<str>,
    /// The tool, with its annotations.
    pub tool: ToolSpec,
    /// The caller's arguments, without the configured defaults, which may be secret.
    pub arguments: Json,
}

//! Sets a hub up.

use super::{Hub, PendingCall, policy::Policy};
use crate::quota::{MemoryQuotas, QuotaStore};
use crate::{Config, Host, Result};
use futures::future::FutureExt;
use std::{fmt, sync::Arc, time::Duration};

/// The options of a [`Hub`], from [`Hub::builder`].
#[must_use]
pub struct HubBuilder {
    config: Config,
    policy: Policy,
}

impl Hub {
    /// Starts the servers side by side, and returns once each is up or has failed. Only a
    /// [`required`](field@crate::Server::required) server's failure is an error; the others are tried again later.
    pub async fn connect(config: Config) -> Result<Self> {
        Self::builder(config).connect().await
    }

    /// Begins to set up a hub.
    pub fn builder(config: Config) -> HubBuilder {
        let policy = Policy {
            host: Host::default(),
            quotas: Arc::new(MemoryQuotas::default()),
            approve: None,
            checks_arguments: false,
            drain_timeout: Duration::from_secs(10),
        };
        HubBuilder { config, policy }
    }
}

impl HubBuilder {
    /// Says what the application is, and how it answers servers' questions.
    pub fn host(mut self, host: Host) -> Self {
        self.policy.host = host;
        self
    }

    /// Where calls are counted against quotas. By default they are counted in memory.
    pub fn quota_store(mut self, store: impl QuotaStore) -> Self {
        self.policy.quotas = Arc::new(store);
        self
    }

    /// Asks `approve` before each tool call. Its `Err` refuses the call, and is the reason that the caller gets.
    pub fn before_call<F>(mut self, approve: impl Fn(PendingCall) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        self.policy.approve = Some(Box::new(move |call| approve(call).boxed()));
        self
    }

    /// Checks arguments against the tool's schema before they are sent. It is off by default, since servers check too.
    #[cfg(feature = "schema")]
    pub fn check_arguments(mut self, check: bool) -> Self {
        self.policy.checks_arguments = check;
        self
    }

    /// How long calls under way on a removed or replaced server get to finish: 10 s by default.
    pub fn drain_timeout(mut self, timeout: Duration) -> Self {
        self.policy.drain_timeout = timeout;
        self
    }

    /// As [`Hub::connect`]. On failure nothing is left running.
    pub async fn connect(self) -> Result<Hub> {
        let hub = self.start();
        if let Err(error) = hub.settled().await {
            hub.close().await;
            return Err(error);
        }
        Ok(hub)
    }

    /// Starts the servers and returns at once. Each joins the catalog when it is up, and a call waits for a server
    /// that could have its tool. Needs a Tokio runtime.
    pub fn start(self) -> Hub {
        let hub = Hub::empty(self.policy);
        self.config.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let mut names = foldhash::HashSet::default();
        let servers = self.config.servers.into_iter().filter(|(name, _)| {
            let is_first = names.insert(name.clone());
            if !is_first {
                tracing::warn!("server {name:?} is in the config twice; the first is used");
            }
            is_first
        });
        let mut members: Vec<_> = servers.map(|(name, server)| hub.enlist(name.into(), server, None)).collect();
        // It has taken over the config's far larger allocation.
        members.shrink_to_fit();
        members.iter().flat_map(|member| &member.connection).for_each(|connection| connection.install());
        let _ = hub.shared.registry.edit(|none| *none = members);
        hub
    }
}

impl fmt::Debug for HubBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HubBuilder").field("config", &self.config).finish_non_exhaustive()
    }
}

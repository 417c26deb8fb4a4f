//! The `--timeout` option.

use crate::servers;
use mcp_client::{Error, ErrorKind, Hub, Operation, Result, config};
use std::time::Duration;

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Deadline {
    /// Give up on a request after this long: seconds, or with a unit (500ms, 2m)
    #[arg(long, value_name = "T", value_parser = config::parse_duration)]
    timeout: Option<Duration>,
}

impl Deadline {
    pub(crate) fn apply<T>(self, operation: Operation<T>) -> Operation<T> {
        self.timeout.into_iter().fold(operation, Operation::timeout)
    }

    /// Bounds a wait for `hub`'s servers that comes before the request.
    pub(crate) async fn for_start<T>(self, hub: &Hub, wait: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(limit) = self.timeout else { return wait.await };
        tokio::time::timeout(limit, wait).await.unwrap_or_else(|_| {
            let error = Error::new(ErrorKind::Timeout, format_args!("timed out after {limit:?}, still starting"));
            Err(servers::starting(hub).take(1).fold(error, Error::with_server).with_hint("raise --timeout"))
        })
    }
}

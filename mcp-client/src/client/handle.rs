//! The handle itself, and its life.

use super::flight::Flight;
use crate::link::Link;
use crate::{Events, Operation, Result, ServerInfo, Status};
use futures::future::BoxFuture;
use std::{fmt, pin::pin, sync::Arc};

/// A connection to one server, over any transport and in any revision, that comes back by itself when it breaks.
///
/// It is cheap to clone. Dropping the last clone, and the last request, stops the server.
///
/// ```no_run
/// # async fn demo(transport: impl mcp_client::protocol::transport::Connect) -> mcp_client::Result<()> {
/// let client = mcp_client::Client::builder("files", transport).connect().await?;
/// for tool in &client.list_tools().await? {
///     println!("{}", tool.name);
/// }
/// let output = client.call("read_text_file", serde_json::json!({ "path": "a.txt" })).await?;
/// println!("{}", output.text());
/// client.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Client {
    pub(super) link: Arc<Link>,
}

impl Client {
    /// The name that errors and events give the server.
    pub fn name(&self) -> &str {
        &self.link.context.name
    }

    /// Waits until the server is up, and returns what it said about itself, instructions included.
    pub async fn ready(&self) -> Result<Arc<ServerInfo>> {
        let explain = |error| self.link.context.explain(error, "connecting");
        Ok(self.link.session().await.map_err(explain)?.info())
    }

    /// What the server last said about itself, without waiting.
    pub(crate) fn info(&self) -> Option<Arc<ServerInfo>> {
        self.link.info()
    }

    pub(crate) fn is_up(&self) -> bool {
        self.link.current().is_some()
    }

    /// Where the server stands now.
    pub fn status(&self) -> Status {
        self.link.status()
    }

    /// What happens to the server from now on.
    pub fn events(&self) -> Events {
        self.link.context.events.listen()
    }

    /// Stops the server or ends the session, and starts afresh. Requests under way fail.
    pub async fn restart(&self) -> Result<()> {
        self.link.restart().await
    }

    /// Stops the server in good order, for every clone. Requests under way fail.
    pub async fn close(&self) {
        self.link.close().await;
        #[cfg(feature = "oauth")]
        mcp_transport_http::oauth::tokens_saved().await;
    }

    /// An operation that does `work` under the timeouts, and whose errors say that it was `action`.
    pub(super) fn operation<T: Send + 'static>(
        &self,
        action: String,
        work: impl for<'a> FnOnce(&'a Flight) -> BoxFuture<'a, Result<T>> + Send + 'static,
    ) -> Operation<T> {
        let link = self.link.clone();
        Operation::new(async move |options| {
            let flight = Flight::new(link, options);
            flight.guard(pin!(work(&flight))).await.map_err(|error| flight.explain(error, action))
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("name", &self.name()).field("state", &self.status().state).finish()
    }
}

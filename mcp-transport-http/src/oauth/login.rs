//! The application's part in a sign-in.

use futures::{FutureExt, future::BoxFuture};
use std::{fmt, io, sync::Arc};
use url::Url;

/// How the application gets a person to an authorization page, and learns where their browser ended up.
#[derive(Clone)]
pub struct Login {
    pub(super) redirect_uri: Arc<str>,
    pub(super) visit: Arc<dyn Fn(Prompt) -> BoxFuture<'static, io::Result<String>> + Send + Sync>,
}

impl Login {
    /// `visit` shows [`Prompt::url`] to the person, and returns the whole URL to which they were redirected.
    ///
    /// `redirect_uri` is on loopback or HTTPS. The future has no time limit, and is dropped once nobody waits for it.
    pub fn new<F>(redirect_uri: impl Into<Arc<str>>, visit: impl Fn(Prompt) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = io::Result<String>> + Send + 'static,
    {
        Self { redirect_uri: redirect_uri.into(), visit: Arc::new(move |prompt| visit(prompt).boxed()) }
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("redirect_uri", &self.redirect_uri).finish_non_exhaustive()
    }
}

/// A request that a person sign in.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prompt {
    /// The name of the server that asks.
    pub server: String,
    /// The page to open. It is HTTPS, or HTTP on loopback.
    pub url: String,
    /// Where the browser is sent afterwards.
    pub redirect_uri: String,
    pub(super) state: String,
}

impl Prompt {
    /// Whether `url` is the outcome of this sign-in, and no stray request or the outcome of another.
    pub fn is_answered_by(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| url.query_pairs().any(|(name, value)| name == "state" && value == self.state))
    }
}

//! Signing in to servers, and keeping their tokens.
//!
//! A [`Host`](crate::Host) carries the [`TokenStore`] and the [`Login`]. A [`Server`](crate::Server) carries its
//! [`OAuthSettings`], if it needs any.

use std::sync::Arc;

pub use mcp_transport_http::oauth::{
    Credentials, FileTokens, Grant, IdentityProvider, Login, MemoryTokens, OAuthSettings, Prompt, Source, StoreLock,
    TokenStore,
};

/// Whether a server at a URL uses OAuth.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum OAuthMode {
    /// If it asks for authorization, and no API key is configured for it.
    #[default]
    Auto,
    /// Never.
    Off,
    /// If it asks for authorization, with these settings.
    With(Arc<OAuthSettings>),
}

impl OAuthMode {
    /// The settings, if there are any.
    pub fn settings(&self) -> Option<&OAuthSettings> {
        if let Self::With(settings) = self { Some(settings) } else { None }
    }
}

/// The application's share in the OAuth of all its servers.
#[derive(Clone)]
pub(crate) struct Application {
    pub(crate) store: Arc<dyn TokenStore>,
    pub(crate) login: Option<Login>,
    pub(crate) advice: Arc<dyn Fn(&str) -> String + Send + Sync>,
}

impl Default for Application {
    fn default() -> Self {
        let advice = |_: &str| "to sign in, give the `Host` a `Login`, or call `Server::login`".to_owned();
        Self { store: Arc::new(MemoryTokens::default()), login: None, advice: Arc::new(advice) }
    }
}

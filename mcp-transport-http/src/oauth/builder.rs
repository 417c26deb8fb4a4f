//! Puts OAuth on an endpoint.

use super::settings::{Grant, OAuthSettings};
use super::store::{MemoryTokens, TokenStore};
use super::{agent::Agent, context::Context, credentials::spaced, flight::Flight, handle::OAuth};
use super::{jwt::sha256, login::Login, vault::Vault, web::Web};
use crate::{Endpoint, EndpointBuilder};
use http::header::AUTHORIZATION;
use mcp_protocol::transport::TransportError;
use std::fmt;
use std::sync::{Arc, LazyLock};
use url::Url;

/// The options of an [`OAuth`].
#[must_use]
pub struct OAuthBuilder {
    name: String,
    settings: Option<Arc<OAuthSettings>>,
    store: Option<Arc<dyn TokenStore>>,
    login: Option<Login>,
    client_name: String,
    advice: Option<String>,
}

impl OAuthBuilder {
    /// Replaces the defaults, and uses OAuth even beside a header such as `X-Api-Key`.
    pub fn settings(self, settings: impl Into<Arc<OAuthSettings>>) -> Self {
        Self { settings: Some(settings.into()), ..self }
    }

    /// Keeps tokens here, and not in memory.
    pub fn store(self, store: Arc<dyn TokenStore>) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Lets a request wait for a person to sign in. Without this, such a request fails at once.
    pub fn login(self, login: Login) -> Self {
        Self { login: Some(login), ..self }
    }

    /// Sets what the consent page calls this application.
    pub fn client_name(self, name: impl Into<String>) -> Self {
        Self { client_name: name.into(), ..self }
    }

    /// Sets the words that tell the user how to sign in, for the error of a request that cannot wait for it.
    pub fn advice(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// Checks the settings and builds `endpoint`. If that has an `Authorization` header, OAuth stays out of its way.
    pub fn build(self, endpoint: EndpointBuilder) -> Result<OAuth, TransportError> {
        static DEFAULTS: LazyLock<Arc<OAuthSettings>> = LazyLock::new(Arc::default);
        let is_configured = self.settings.is_some();
        let settings = self.settings.unwrap_or_else(|| DEFAULTS.clone());
        settings.check().map_err(TransportError::connect)?;
        let mut shared = endpoint.check().map_err(TransportError::connect)?;

        let idp = settings.identity_provider().map(|idp| &idp.token_endpoint);
        let trusted = settings.issuer.iter().chain(idp).filter_map(|url| Url::parse(url).ok()).collect();
        let store = self.store.unwrap_or_else(|| Arc::new(MemoryTokens::default()));
        let stores_tokens = matches!(settings.grant, Grant::AuthorizationCode | Grant::ClientCredentials);
        let context = Arc::new(Context {
            vault: Vault::new(store, store_key(&self.name, &shared.target.url, &settings), stores_tokens),
            web: Web::new(shared.dialer.clone(), shared.target.url.clone(), trusted),
            resource: shared.resource.split('?').next().unwrap_or_default().into(),
            name: self.name,
            client_name: self.client_name,
            login: self.login,
            settings,
        });
        let (advice, nonce, renewal, signing_in) = (self.advice, Default::default(), Flight::new(), Flight::new());
        let agent = Arc::new(Agent { context, is_configured, advice, nonce, renewal, signing_in });
        if !shared.headers.contains_key(AUTHORIZATION) {
            shared.authorizer = Some(agent.clone());
        }
        Ok(OAuth { endpoint: Endpoint(Arc::new(shared)), agent })
    }
}

/// Changes with anything that would make a stored token the wrong one.
fn store_key(name: &str, url: &Url, settings: &OAuthSettings) -> String {
    // A machine can get a token for other scopes at once, and a person has to be asked.
    let scopes = (!settings.needs_person()).then(|| spaced(&settings.scopes.iter().cloned().collect()));
    let OAuthSettings { grant, client_id, issuer, resource, .. } = settings;
    let identity = serde_json::json!([name, url.as_str(), grant.as_str(), client_id, issuer, resource, scopes]);
    let host =
        url.host_str().unwrap_or_default().chars().take(64).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
    let digest = sha256(&identity.to_string());
    host.chain(['-']).map(String::from).chain(digest.as_ref()[..16].iter().map(|byte| format!("{byte:02x}"))).collect()
}

impl OAuth {
    /// Begins to set up OAuth for the server that the user calls `name`. Each name has a sign-in of its own.
    pub fn builder(name: impl Into<String>) -> OAuthBuilder {
        let (settings, store, login, advice) = Default::default();
        OAuthBuilder { name: name.into(), settings, store, login, client_name: "weft".into(), advice }
    }
}

impl fmt::Debug for OAuthBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuthBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}

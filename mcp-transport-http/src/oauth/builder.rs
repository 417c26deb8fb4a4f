//! Puts OAuth on an endpoint, and signs in or out on request.

use super::credentials::{Record, Session};
use super::error::{Result, denied};
use super::flight::{Flight, to_completion};
use super::settings::{Grant, OAuthSettings};
use super::store::{MemoryTokens, TokenStore};
use super::{agent::Agent, context::Context, credentials::spaced, demand::Demand, jwt::sha256, login::Login};
use super::{machine, sign_in::sign_in, token::TokenClient, vault::Vault, web::Web};
use crate::endpoint::{Endpoint, Outgoing};
use crate::{Authorizer, EndpointBuilder, headers};
use bytes::Bytes;
use http::{Method, header::AUTHORIZATION};
use mcp_protocol::transport::TransportError;
use std::sync::{Arc, LazyLock};
use std::{fmt, time::Duration};
use tokio::time::timeout;
use url::Url;

/// How long a request that is only a courtesy, or only a hint, may take.
const BRIEFLY: Duration = Duration::from_secs(5);

/// An [`Endpoint`] that gets, keeps and renews its own tokens.
#[derive(Clone)]
pub struct OAuth {
    endpoint: Endpoint,
    agent: Arc<Agent>,
}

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
    pub fn build(self, endpoint: EndpointBuilder) -> std::result::Result<OAuth, TransportError> {
        static DEFAULTS: LazyLock<Arc<OAuthSettings>> = LazyLock::new(Arc::default);
        let is_configured = self.settings.is_some();
        let settings = self.settings.unwrap_or_else(|| DEFAULTS.clone());
        settings.check().map_err(TransportError::connect)?;
        let mut shared = endpoint.check().map_err(TransportError::connect)?;

        let idp = if let Grant::Enterprise(idp) = &settings.grant { Some(&idp.token_endpoint) } else { None };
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

    /// The endpoint, to make a transport of.
    pub fn endpoint(&self) -> Endpoint {
        self.endpoint.clone()
    }

    /// Gets a new token now, whether or not the server has asked for one. On failure the old one stays.
    pub async fn sign_in(&self) -> std::result::Result<(), TransportError> {
        if self.endpoint.0.headers.contains_key(AUTHORIZATION) {
            return Err(denied("the server is configured with an Authorization header; remove that to use OAuth"));
        }
        let (context, demand) = (self.agent.context.clone(), self.provoke().await?);
        if context.settings.needs_person() {
            let login = context.login.clone().ok_or_else(|| denied("a sign-in needs a login callback"))?;
            return self.agent.signing_in.join(sign_in(context, login, demand)).await;
        }
        to_completion(async move {
            let session = machine::grant(&context, demand.as_ref(), &context.vault.reload().await?).await?;
            context.vault.update(|record| *record = Record::of(session)).await.map(drop)
        })
        .await
    }

    /// Forgets the tokens and the registration, and asks the provider to revoke them. Returns whether there were any.
    pub async fn sign_out(&self) -> std::result::Result<bool, TransportError> {
        let context = self.agent.context.clone();
        if context.vault.reload().await? == Record::default() {
            return Ok(false);
        }
        let forgotten =
            to_completion(async move { context.vault.update(|record| *record = Record::default()).await }).await?;
        let Some(session) = forgotten.session else { return Ok(false) };
        if !matches!(timeout(BRIEFLY, self.revoke(&session)).await, Ok(Ok(true))) {
            tracing::debug!("the provider did not confirm that the token is revoked");
        }
        Ok(true)
    }

    /// `text` without the tokens in use, which a server may repeat in anything that it says.
    pub fn mask(&self, text: &str) -> Option<String> {
        let secrets = self.agent.secrets();
        let is_quoted = secrets.iter().any(|secret| text.contains(secret));
        is_quoted.then(|| headers::mask(text.as_bytes(), secrets.iter().map(String::as_bytes)))
    }

    /// What the server says to a harmless request with no token, if it refuses that.
    async fn provoke(&self) -> Result<Option<Demand>> {
        let ping = Bytes::from_static(br#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#);
        let mut target = self.endpoint.0.target.clone();
        // A legacy SSE server takes only a GET. Each is tried twice, for the sake of a redirect.
        for (method, body) in [(Method::POST, ping), (Method::GET, Bytes::new())] {
            for _ in 0..2 {
                let delivered = &Default::default();
                let outgoing = Outgoing {
                    method: method.clone(),
                    target: &target,
                    headers: &|_| {},
                    body: &body,
                    unattended: true,
                    delivered,
                };
                let Ok(reply) = timeout(BRIEFLY, self.endpoint.send_once(&outgoing, target.clone(), None)).await else {
                    break;
                };
                let reply = reply?;
                let demand = Demand::read(&reply.headers);
                if reply.status == 401 || demand.resource_metadata.is_some() {
                    return Ok(Some(demand));
                }
                let Some(next) = reply.location().and_then(|url| self.endpoint.target(url)) else { break };
                target = next;
            }
        }
        Ok(None)
    }

    async fn revoke(&self, Session { terms, token }: &Session) -> Result<bool> {
        let Some(endpoint) = &terms.revocation_endpoint else { return Ok(false) };
        let form = [("token", token.refresh_token.as_deref().unwrap_or(&token.access_token))];
        let (answer, _) = TokenClient::new(&self.agent.context, terms).await?.post(endpoint, &form).await?;
        Ok(answer.status.is_success())
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OAuth").field(&self.endpoint).finish()
    }
}

impl fmt::Debug for OAuthBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuthBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}

//! An endpoint with OAuth, and signing in or out on request.

use super::credentials::{Record, Session};
use super::error::{Result, denied};
use super::{agent::Agent, demand::Demand, flight::to_completion, machine, sign_in::sign_in, token::TokenClient};
use crate::endpoint::{Endpoint, Outgoing};
use crate::{Authorizer, headers};
use bytes::Bytes;
use http::{Method, header::AUTHORIZATION};
use mcp_protocol::transport::TransportError;
use std::{fmt, sync::Arc, time::Duration};
use tokio::time::timeout;

/// How long a request that is only a courtesy, or only a hint, may take.
const BRIEFLY: Duration = Duration::from_secs(5);

/// An [`Endpoint`] that gets, keeps and renews its own tokens.
#[derive(Clone)]
pub struct OAuth {
    pub(super) endpoint: Endpoint,
    pub(super) agent: Arc<Agent>,
}

impl OAuth {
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
            let login =
                context.login.clone().ok_or_else(|| denied("a person has to sign in, and no `Login` was given"))?;
            return self.agent.signing_in.join(sign_in(context, login, demand)).await;
        }
        to_completion(async move {
            let session = machine::grant(&context, demand.as_ref(), &context.vault.reload().await?).await?;
            context.vault.update(|record| *record = Record::of(session)).await.map(drop)
        })
        .await
    }

    /// Forgets the tokens and the registration, and asks the provider to revoke them. Returns whether there were any.
    ///
    /// A configured client or JWT stays bound to the authorization server that accepted it.
    pub async fn sign_out(&self) -> std::result::Result<bool, TransportError> {
        let context = self.agent.context.clone();
        let stays_bound = context.settings.has_credential();
        let rest = move |record: &Record| Record {
            issuer: record.issuer.clone().filter(|_| stays_bound),
            ..Record::default()
        };
        let known = context.vault.reload().await?;
        if known == rest(&known) {
            return Ok(false);
        }
        let forgotten =
            to_completion(async move { context.vault.update(|record| *record = rest(record)).await }).await?;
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
                    usual_headers: &self.endpoint.0.headers,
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

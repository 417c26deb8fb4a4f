//! Signs an endpoint's requests, and decides what each refusal calls for.

use super::credentials::{Scopes, now_ms, spaced};
use super::error::{Result, denied, quote};
use super::flight::{Flight, to_completion};
use super::renew::{Need, Outcome, renew};
use super::{context::Context, demand::Demand, sign_in::sign_in, vault::Active};
use crate::authorizer::{Attempt, Authorizer, Challenge};
use crate::headers::is_credential;
use http::{HeaderMap, HeaderValue, StatusCode, header::AUTHORIZATION};
use mcp_protocol::Lock;
use mcp_protocol::transport::{TransportError, async_trait};
use std::sync::{Arc, atomic::Ordering::Relaxed};

/// A request that was refused this often gets no further token.
const MAX_REFUSALS: u32 = 4;
/// A token this young has not gone bad: it was never good.
const BRAND_NEW_MS: u64 = 10_000;

pub(super) struct Agent {
    pub(super) context: Arc<Context>,
    /// Whether the user asked for OAuth, so that an API key beside it is no reason to do without.
    pub(super) is_configured: bool,
    /// What to tell a user who has to sign in.
    pub(super) advice: Option<String>,
    pub(super) nonce: Lock<Option<String>>,
    pub(super) renewal: Flight<Result<Outcome>>,
    pub(super) signing_in: Flight<Result<()>>,
}

#[async_trait]
impl Authorizer for Agent {
    async fn authorize(&self, attempt: &Attempt<'_>, headers: &mut HeaderMap) -> Result<()> {
        let vault = &self.context.vault;
        vault.catch_up().await;
        let Some(mut active) = vault.active() else { return Ok(()) };
        active.is_tried.store(true, Relaxed);
        let token = &active.session.token;
        if self.context.should_renew(token) {
            match self.renew(Need { stale: Some(token.access_token.clone()), demand: None, is_futile: false }).await {
                Err(error) if token.has_expired() => return Err(error),
                Err(error) => tracing::debug!(%error, "the token stays in use"),
                Ok(Outcome::NeedsPerson(Some(why))) => tracing::debug!(%why, "the token was not renewed"),
                Ok(_) => {}
            }
            let Some(renewed) = vault.active() else { return Ok(()) };
            renewed.is_tried.store(true, Relaxed);
            active = renewed;
        }
        self.sign(&active, attempt, headers)
    }

    async fn challenged(&self, attempt: &Attempt<'_>, challenge: &Challenge<'_>) -> Result<bool> {
        let demand = Demand::read(challenge.headers);
        let sent = challenge.sent.get(AUTHORIZATION).and_then(|value| Some(value.to_str().ok()?.split_once(' ')?.1));
        let is_about_tokens =
            demand.is_step_up() || demand.is("invalid_token") || (sent.is_none() && demand.resource_metadata.is_some());
        if (challenge.status == StatusCode::FORBIDDEN && !is_about_tokens) || self.is_about_a_key(attempt, challenge) {
            return Ok(false);
        }
        let active = self.context.vault.active();
        let session = active.as_ref().map(|active| &active.session);
        if demand.is("use_dpop_nonce") && sent.is_some()
            || session.is_some_and(|now| Some(&*now.token.access_token) != sent)
        {
            return Ok(true);
        }
        self.context.require_https()?;
        let is_futile = challenge.earlier >= MAX_REFUSALS
            || session.is_some_and(|now| match demand.is_step_up() {
                true => demand.scopes.is_subset(&now.terms.scopes),
                false => {
                    challenge.earlier > 0
                        && !now.token.ends_soon()
                        && now_ms().abs_diff(now.token.issued_at_ms) < BRAND_NEW_MS
                }
            });
        let epoch = self.epoch();
        match self.renew(Need { stale: sent.map(String::from), demand: Some(demand.clone()), is_futile }).await? {
            Outcome::Renewed => Ok(true),
            // It may have been another request's renewal that was futile.
            Outcome::Futile => Ok(!is_futile),
            // A sign-in has ended meanwhile.
            Outcome::NeedsPerson(None) if self.epoch() != epoch => Ok(true),
            Outcome::NeedsPerson(why) => match self.context.login.clone().filter(|_| !attempt.unattended) {
                Some(login) => {
                    self.signing_in.join(sign_in(self.context.clone(), login, Some(demand))).await.map(|()| true)
                }
                None => Err(self.needs_login(demand, why).await.with_status(challenge.status.as_u16())),
            },
        }
    }

    fn saw_nonce(&self, nonce: &str) {
        *self.nonce.lock() = Some(nonce.into());
    }

    fn epoch(&self) -> u64 {
        self.context.vault.epoch()
    }

    fn secrets(&self) -> Vec<String> {
        let Some(active) = self.context.vault.active() else { return Vec::new() };
        let token = &active.session.token;
        [&token.access_token].into_iter().chain(&token.refresh_token).cloned().collect()
    }

    async fn has_new_credentials(&self) -> bool {
        let vault = &self.context.vault;
        vault.reload().await.is_ok() && vault.active().is_some_and(|active| !active.is_tried.load(Relaxed))
    }

    fn awaits_person(&self) -> bool {
        self.signing_in.is_under_way()
    }

    fn is_dormant(&self) -> bool {
        self.context.vault.is_unused()
    }
}

impl Agent {
    fn sign(&self, active: &Active, attempt: &Attempt<'_>, headers: &mut HeaderMap) -> Result<()> {
        let token = &active.session.token.access_token;
        let mut scheme = "Bearer";
        if let Some(key) = &active.proof_key {
            let nonce = self.nonce.lock().clone();
            key.prove((attempt.method, attempt.url), Some(token), nonce.as_deref(), headers)?;
            scheme = "DPoP";
        }
        let value = HeaderValue::try_from(format!("{scheme} {token}"));
        headers.insert(AUTHORIZATION, value.map_err(|_| denied("the access token cannot be put in a header"))?);
        Ok(())
    }

    /// Whether what the server refused is a credential that the user supplied.
    fn is_about_a_key(&self, attempt: &Attempt<'_>, challenge: &Challenge<'_>) -> bool {
        let has_key = attempt.has_static_credential
            || challenge.sent.keys().any(is_credential)
            || attempt.url.query_pairs().any(|(name, _)| is_credential(&name));
        has_key && !self.is_configured && self.context.vault.epoch() == 0
    }

    async fn renew(&self, need: Need) -> Result<Outcome> {
        let context = self.context.clone();
        self.renewal.join(to_completion(async move { renew(&context, &need).await })).await
    }

    /// The error for a server that wants a person when there is none.
    async fn needs_login(&self, demand: Demand, why: Option<TransportError>) -> TransportError {
        let had_token = self.epoch() != 0;
        let what = match why {
            Some(why) => format!("the server requires a new sign-in, since {why}"),
            None if demand.is_step_up() => {
                format!("the server requires a sign-in for the scope \"{}\"", quote(&spaced(&demand.scopes)))
            }
            None if had_token => "the server requires a new sign-in".into(),
            None if demand.resource_metadata.is_some() => "the server requires a sign-in".into(),
            None => "the server requires authorization: an API key in a header, or a sign-in".into(),
        };
        if demand.is_step_up() || self.context.settings.scopes.is_empty() {
            self.remember(demand.scopes).await;
        }
        denied([what].into_iter().chain(self.advice.clone()).collect::<Vec<_>>().join("; "))
    }

    /// Notes `scopes` for the next sign-in, which may be another process's and may not meet this challenge.
    async fn remember(&self, scopes: Scopes) {
        let context = self.context.clone();
        if context.vault.reload().await.is_ok_and(|record| !scopes.is_subset(&record.wanted)) {
            let note = async move { context.vault.update(|record| record.wanted.extend(scopes)).await };
            if let Err(error) = to_completion(note).await {
                tracing::debug!(%error, "the scopes were not noted");
            }
        }
    }
}

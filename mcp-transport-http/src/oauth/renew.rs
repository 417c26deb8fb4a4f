//! Replaces a token with nobody present: from the store, by a refresh, or on a machine's identity.

use super::credentials::{Record, Session, Token};
use super::error::{Result, denied};
use super::token::{Failure, TokenClient};
use super::{context::Context, demand::Demand, discovery::discover, machine, provider::same_issuer};
use mcp_protocol::transport::{TransportError, TransportErrorKind};

/// Why a token is wanted.
pub(super) struct Need {
    /// The access token that will not do.
    pub(super) stale: Option<String>,
    /// What the server said, unless the token is only about to expire.
    pub(super) demand: Option<Demand>,
    /// The stale token is brand new, so another from the same source would fare no better.
    pub(super) is_futile: bool,
}

#[derive(Clone)]
pub(super) enum Outcome {
    Renewed,
    Futile,
    /// With the refusal that ended the last sign-in, if there was one.
    NeedsPerson(Option<TransportError>),
}

pub(super) async fn renew(context: &Context, need: &Need) -> Result<Outcome> {
    // Most looks end here, with no lock taken and nothing written.
    if let Some(outcome) = settled(context, need, &context.vault.reload().await?) {
        return Ok(outcome);
    }
    let _lock = match context.vault.lock().await {
        // A refresh token that may work only once is not spent if its successor could not be kept.
        Err(error) if context.settings.needs_person() => return Err(error),
        lock => lock.ok(),
    };
    let mut record = context.vault.reload().await?;
    if let Some(outcome) = settled(context, need, &record) {
        return Ok(outcome);
    }
    let outcome = match record.session.as_deref().filter(|_| context.settings.needs_person()) {
        Some(session) => match refresh(context, need, session, &record).await {
            Ok(token) => {
                record.session = Some(Box::new(Session { token, terms: session.terms.clone() }));
                Outcome::Renewed
            }
            Err(failure) if is_final(&failure, session) => {
                record
                    .wanted
                    .extend(session.terms.scopes.iter().filter(|_| context.settings.scopes.is_empty()).cloned());
                record.session = None;
                Outcome::NeedsPerson(Some(failure.error))
            }
            Err(Failure { error, .. }) if error.kind() == TransportErrorKind::Unauthorized => {
                return Ok(Outcome::NeedsPerson(Some(error)));
            }
            Err(failure) => return Err(failure.error),
        },
        None => {
            record = Record::of(machine::grant(context, need.demand.as_ref(), &record).await?);
            Outcome::Renewed
        }
    };
    if let Err(error) = context.vault.save(record).await {
        tracing::warn!(server = context.name, %error, "the token is kept in memory only");
    }
    Ok(outcome)
}

/// The outcome, if it takes no request to the authorization server.
fn settled(context: &Context, need: &Need, record: &Record) -> Option<Outcome> {
    let token = record.session.as_ref().map(|session| &session.token);
    if token.is_some_and(|token| Some(&token.access_token) != need.stale.as_ref() && !context.should_renew(token)) {
        return Some(Outcome::Renewed);
    }
    if need.is_futile {
        return Some(Outcome::Futile);
    }
    // A refresh cannot widen the scope.
    let can_refresh = token.is_some_and(|token| token.refresh_token.is_some())
        && !need.demand.as_ref().is_some_and(Demand::is_step_up);
    (context.settings.needs_person() && !can_refresh).then_some(Outcome::NeedsPerson(None))
}

async fn refresh(
    context: &Context,
    need: &Need,
    session: &Session,
    known: &Record,
) -> std::result::Result<Token, Failure> {
    // A token that is refused before its time may be from an authorization server that the server has left.
    if need.demand.is_some()
        && let Ok(provider) = discover(context, need.demand.as_ref(), known).await
        && !same_issuer(&provider.issuer, &session.terms.issuer)
    {
        return Err(denied("the server has moved to another authorization server").into());
    }
    let kept = session.token.refresh_token.clone();
    let form = [("grant_type", "refresh_token"), ("refresh_token", kept.as_deref().unwrap_or_default())];
    let token = TokenClient::new(context, &session.terms).await?.request("refreshing the token", &form).await?;
    Ok(Token { refresh_token: token.refresh_token.or(kept), ..token })
}

/// Whether the refresh token will never work again. A mistyped secret in the settings can still be mended.
fn is_final(failure: &Failure, session: &Session) -> bool {
    let is_dynamic = session.terms.client.as_ref().is_some_and(|client| client.redirect_uri.is_some());
    matches!((failure.code.as_deref(), is_dynamic), (Some("invalid_grant"), _) | (Some("invalid_client"), true))
}

//! The authorization code flow, in which a person signs in.

use super::credentials::{Record, Registration, Session, Terms, spaced};
use super::error::{Result, denied, quote};
use super::guard::is_confidential;
use super::jwt::{base64url, random, sha256};
use super::login::{Login, Prompt};
use super::{context::Context, demand::Demand, flight::to_completion, registration, token::TokenClient, web::text};
use super::{discovery::discover, provider::Provider};
use std::sync::Arc;
use url::Url;

/// Asks a person, and keeps the token. Until it has one, the old credentials stay as they are.
pub(super) async fn sign_in(context: Arc<Context>, login: Login, demand: Option<Demand>) -> Result<()> {
    let known = context.vault.reload().await?;
    let provider = discover(&context, demand.as_ref(), &known).await?;
    if !provider.supports("code_challenge_methods_supported", "S256") && !context.settings.assume_pkce {
        let issuer = quote(&provider.issuer);
        return Err(denied(format!("{issuer} does not advertise PKCE with S256; if it has it, set oauth.assume_pkce")));
    }
    let page = text(&provider.metadata, "authorization_endpoint").ok_or_else(|| {
        denied(format!("{} has no sign-in page; choose another oauth.grant", quote(&provider.issuer)))
    })?;
    let page = context.web.vet(&page).await?;
    let redirect_uri = context.settings.redirect_uri.as_deref().unwrap_or(&login.redirect_uri).to_owned();
    if Url::parse(&redirect_uri).ok().is_none_or(|url| url.scheme() == "http" && !is_confidential(&url)) {
        return Err(denied("the redirect URI must be a URL, and not plain HTTP except on loopback"));
    }

    let mut terms = provider.terms(&context, demand.as_ref(), &known)?;
    // On its own, this scope would replace the provider's default ones.
    if !terms.scopes.is_empty() && provider.supports("scopes_supported", "offline_access") {
        terms.scopes.insert("offline_access".into());
    }
    let at_hand = registration::configured(&context, &provider).or_else(|| reusable(&known, &terms, &redirect_uri));
    terms.client = Some(match at_hand {
        Some(client) => client,
        None => registration::register(&context, &provider, &terms, &redirect_uri).await?,
    });

    let (verifier, state) = (random()?, random()?);
    let url = authorization_url(page, &terms, &redirect_uri, &verifier, &state);
    let prompt = Prompt { server: context.name.clone(), url, redirect_uri, state };
    let redirect =
        (login.visit)(prompt.clone()).await.map_err(|why| denied(format!("the sign-in did not finish: {why}")))?;
    let code = code_in(redirect.trim(), &prompt, &provider)?;
    to_completion(async move {
        let form = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("code_verifier", &verifier),
            ("redirect_uri", &prompt.redirect_uri),
        ];
        let token = TokenClient::new(&context, &terms).await?.request("the authorization code", &form).await?;
        context.vault.update(|record| *record = Record::of(Session { terms, token })).await.map(drop)
    })
    .await
}

/// The client of the last sign-in, if that ended only because time ran out.
///
/// A provider that has forgotten a client, or limits it to the scopes that it registered, says so only to the browser.
fn reusable(known: &Record, terms: &Terms, redirect_uri: &str) -> Option<Registration> {
    let had = known.session.as_ref().filter(|had| had.token.has_expired() && had.token.refresh_token.is_none())?;
    let is_alike = had.terms.issuer == terms.issuer && had.terms.scopes.is_superset(&terms.scopes);
    had.terms.client.clone().filter(|client| is_alike && client.redirect_uri.as_deref() == Some(redirect_uri))
}

fn authorization_url(mut page: Url, terms: &Terms, redirect_uri: &str, verifier: &str, state: &str) -> String {
    let parameters = [
        ("response_type", "code"),
        ("client_id", terms.client.as_ref().map_or("", |client| &client.id)),
        ("redirect_uri", redirect_uri),
        ("code_challenge", &base64url(sha256(verifier))),
        ("code_challenge_method", "S256"),
        ("state", state),
        ("resource", &terms.resource),
        ("scope", &spaced(&terms.scopes)),
    ];
    page.query_pairs_mut().extend_pairs(parameters.iter().filter(|(_, value)| !value.is_empty()));
    page.into()
}

/// The code in `redirect`, once that is known to answer `prompt` and to come from `provider` (RFC 9207).
fn code_in(redirect: &str, prompt: &Prompt, provider: &Provider) -> Result<String> {
    let url = Url::parse(redirect).ok().filter(|_| prompt.is_answered_by(redirect));
    let url = url.ok_or_else(|| denied("the redirect is not the outcome of this sign-in: its state differs"))?;
    let parameter =
        |wanted: &str| url.query_pairs().find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned());
    let promises_iss = provider.metadata["authorization_response_iss_parameter_supported"] == true;
    if parameter("iss").map_or(promises_iss, |iss| iss != provider.issuer) {
        return Err(denied(format!("the redirect does not name {} as its issuer", quote(&provider.issuer))));
    }
    if let Some(error) = parameter("error") {
        let words = [error].into_iter().chain(parameter("error_description")).collect::<Vec<_>>().join(": ");
        return Err(denied(format!("the sign-in was refused ({})", quote(&words))));
    }
    parameter("code").ok_or_else(|| denied("the redirect holds no authorization code"))
}

//! The grants that need no person.

use super::credentials::{Record, Registration, Session, Terms, spaced};
use super::settings::{Grant, IdentityProvider};
use super::{context::Context, demand::Demand, discovery::discover, error::Result, registration, token::TokenClient};

const JWT_BEARER: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";

/// Gets a new token on the configured identity.
pub(super) async fn grant(context: &Context, demand: Option<&Demand>, known: &Record) -> Result<Session> {
    let terms = match (demand, &known.session) {
        // The token is only running out, and the server has said nothing new.
        (None, Some(session)) => session.terms.clone(),
        _ => {
            let provider = discover(context, demand, known).await?;
            Terms { client: registration::configured(context, &provider), ..provider.terms(context, demand, known)? }
        }
    };
    let (what, grant_type, assertion) = match &context.settings.grant {
        Grant::JwtBearer(source) => ("the workload's JWT", JWT_BEARER, source.read("oauth.assertion").await?),
        Grant::Enterprise(idp) => ("the identity provider's grant", JWT_BEARER, exchange(context, idp, &terms).await?),
        _ => ("the client's credential", "client_credentials", String::new()),
    };
    let form = [("grant_type", grant_type), ("assertion", &assertion), ("scope", &spaced(&terms.scopes))];
    let token = TokenClient::new(context, &terms).await?.request(what, &form).await?;
    Ok(Session { terms, token })
}

/// Trades the user's ID token for a grant that only the issuer of `terms` will take (RFC 8693).
async fn exchange(context: &Context, idp: &IdentityProvider, terms: &Terms) -> Result<String> {
    let client =
        Registration { id: idp.client_id.clone(), secret: idp.client_secret.clone(), ..Registration::default() };
    let at_idp = Terms {
        issuer: idp.token_endpoint.clone(),
        token_endpoint: idp.token_endpoint.clone(),
        client: Some(client),
        resource: terms.resource.clone(),
        ..Terms::default()
    };
    let form = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
        ("requested_token_type", "urn:ietf:params:oauth:token-type:id-jag"),
        ("subject_token_type", "urn:ietf:params:oauth:token-type:id_token"),
        ("subject_token", &idp.id_token.read("oauth.id_token").await?),
        ("audience", &terms.issuer),
        ("scope", &spaced(&terms.scopes)),
    ];
    Ok(TokenClient::without_settings(context, &at_idp).request("the ID token", &form).await?.access_token)
}

//! Gets a client id, in the specification's order: configured, a metadata document, then dynamic registration.

use super::credentials::{Registration, Terms, spaced};
use super::error::{Result, denied, quote};
use super::{context::Context, guard::Zone, provider::Provider, web::text};
use crate::headers::JSON;
use http::HeaderMap;
use serde_json::json;
use url::Url;

const ADVICE: &str = "register a client with the provider and set oauth.client_id, or send an API key in a header";

/// The client that needs no request to get, if there is one.
pub(super) fn configured(context: &Context, provider: &Provider) -> Option<Registration> {
    let takes_documents = provider.metadata["client_id_metadata_document_supported"] == true;
    let document = context.settings.client_metadata_url.as_ref().filter(|_| takes_documents);
    let id = context.settings.client_id.as_ref().or(document)?;
    Some(Registration { id: id.clone(), ..Registration::default() })
}

/// Registers a new client (RFC 7591).
pub(super) async fn register(
    context: &Context,
    provider: &Provider,
    terms: &Terms,
    redirect: &str,
) -> Result<Registration> {
    let issuer = quote(&provider.issuer);
    let endpoint = text(&provider.metadata, "registration_endpoint")
        .ok_or_else(|| denied(format!("{issuer} does not register clients by itself; {ADVICE}")))?;
    let offered = |method: &&str| terms.auth_methods.iter().any(|offered| offered == method);
    let method = ["none", "client_secret_basic", "client_secret_post"].into_iter().find(offered).unwrap_or("none");
    let is_web =
        Url::parse(redirect).is_ok_and(|url| url.scheme() == "https" && Zone::named_by(&url) != Some(Zone::Loopback));
    let refreshes = provider.metadata["grant_types_supported"].is_null()
        || provider.supports("grant_types_supported", "refresh_token");
    let mut request = json!({
        "client_name": context.client_name,
        "application_type": if is_web { "web" } else { "native" },
        "redirect_uris": [redirect],
        "grant_types": if refreshes { &["authorization_code", "refresh_token"][..] } else { &["authorization_code"] },
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if !terms.scopes.is_empty() {
        request["scope"] = spaced(&terms.scopes).into();
    }
    let answer =
        context.web.post(&context.web.vet(&endpoint).await?, JSON, HeaderMap::new(), request.to_string()).await?;
    let Some(id) = text(&answer.json, "client_id").filter(|_| answer.status.is_success()) else {
        let refusal = answer.refusal(&format!("registering a client at {issuer}"), &[]);
        return Err(if answer.is_outage() { refusal } else { denied(format!("{refusal}; {ADVICE}")) });
    };
    Ok(Registration {
        id,
        secret: text(&answer.json, "client_secret"),
        auth_method: text(&answer.json, "token_endpoint_auth_method"),
        redirect_uri: Some(redirect.into()),
    })
}

//! What metadata may and may not make the client do.

use super::provider::{ISSUER_METADATA, Provider, RESOURCE_METADATA};
use super::{at, builder, denied, signed_in, stored_in, work};
use crate::mock::{NOT_RUN, Outcome, fails};
use mcp_protocol::transport::TransportErrorKind;
use mcp_transport_http::Endpoint;
use mcp_transport_http::oauth::{OAuth, OAuthSettings};
use serde_json::{Value, json};

async fn work_with(provider: &Provider, edit: impl FnOnce(&mut OAuthSettings)) -> Outcome {
    let mut settings = OAuthSettings::default();
    edit(&mut settings);
    work(&at(provider, builder().settings(settings).login(provider.person()))).await
}

#[tokio::test]
async fn a_page_or_a_refusal_on_a_well_known_path_is_passed_over() {
    let provider = Provider::start().await;
    for (first, junk, next) in [
        (RESOURCE_METADATA, (200, "<html>".into()), "/.well-known/oauth-protected-resource"),
        (ISSUER_METADATA, (403, json!({"token_endpoint": "x"})), "/.well-known/openid-configuration"),
    ] {
        let documents = &mut provider.state().documents;
        let real = documents.insert(first.into(), junk).unwrap();
        documents.insert(next.into(), real);
    }
    provider.set("/.well-known/oauth-protected-resource", "resource", &*provider.origin);
    work_with(&provider, |_| {}).await.unwrap();
    assert_eq!(provider.state().prompts[0]["resource"], provider.origin, "no slash is added");
}

#[tokio::test]
async fn default_endpoints_are_for_a_server_with_no_metadata_and_not_for_one_in_trouble() {
    let provider = Provider::start().await;
    provider.state().documents = [(ISSUER_METADATA.into(), (503, Value::Null))].into();
    fails(work_with(&provider, |_| {}).await, TransportErrorKind::Connect, NOT_RUN, "HTTP 503");
    provider.state().documents.clear();
    work_with(&provider, |_| {}).await.unwrap();
}

#[tokio::test]
async fn each_refusal_names_the_setting_that_lifts_it() {
    let provider = Provider::start().await;
    provider.set(ISSUER_METADATA, "code_challenge_methods_supported", Value::Null);
    denied(work_with(&provider, |_| {}).await, "oauth.assume_pkce");
    work_with(&provider, |it| it.assume_pkce = true).await.unwrap();

    let provider = Provider::start().await;
    let claimed = format!("{}/tenant", provider.origin);
    provider.set(ISSUER_METADATA, "issuer", &*claimed);
    denied(work_with(&provider, |_| {}).await, "oauth.issuer");
    work_with(&provider, |it| it.issuer = Some(claimed)).await.unwrap();

    let provider = Provider::start().await;
    provider.set(RESOURCE_METADATA, "resource", "api://notes");
    denied(work_with(&provider, |_| {}).await, "oauth.resource");
    work_with(&provider, |it| it.resource = Some("api://notes".into())).await.unwrap();

    let provider = Provider::start().await;
    provider.set(ISSUER_METADATA, "registration_endpoint", Value::Null);
    denied(work_with(&provider, |_| {}).await, "oauth.client_id");
    work_with(&provider, |it| it.client_id = Some("mine".into())).await.unwrap();
}

#[tokio::test]
async fn a_pinned_issuer_is_not_taken_from_whoever_claims_its_name() {
    let (claimant, real) = (Provider::start().await, Provider::start().await);
    claimant.set(ISSUER_METADATA, "issuer", &*real.origin);
    real.state().documents.clear();
    denied(work_with(&claimant, |it| it.issuer = Some(real.origin.clone())).await, "publishes no metadata");
    assert_eq!(claimant.grants(), [""; 0]);
}

#[tokio::test]
async fn only_a_web_page_is_handed_to_the_application() {
    let provider = Provider::start().await;
    for page in ["javascript:alert(1)", "file:///etc/hostname", "http://example.com/authorize", "--help"] {
        provider.set(ISSUER_METADATA, "authorization_endpoint", page);
        denied(work_with(&provider, |_| {}).await, "");
    }
    assert_eq!(provider.state().prompts.len(), 0);
}

#[tokio::test]
async fn no_oauth_starts_over_plain_http_to_another_host() {
    // The proxy stands in for that host, so nothing leaves loopback.
    let mut proxy = crate::mock::Server::start().await;
    let endpoint = Endpoint::builder("http://notes.invalid/mcp").proxy(format!("http://{}", proxy.address));
    let oauth = builder().build(endpoint).unwrap();
    let (outcome, ()) = tokio::join!(work(&oauth), async { proxy.next().await.reply(401, &[], "").await });
    denied(outcome, "only over HTTPS");
}

#[tokio::test]
async fn a_token_is_for_one_url_under_one_name() {
    let (provider, folder) = signed_in(json!({})).await;
    let other_url = Endpoint::builder(&format!("{}?team=2", provider.url()));
    denied(work(&stored_in(&folder).build(other_url).unwrap()).await, "requires a sign-in");
    let store = std::sync::Arc::new(mcp_transport_http::oauth::FileTokens::new(folder.path()));
    denied(work(&at(&provider, OAuth::builder("other").store(store))).await, "requires a sign-in");
}

//! Identities that need no person, and proofs of possession.

use super::provider::{ISSUER_METADATA, Provider, RESOURCE_METADATA, decode, hash, jwt};
use super::{at, builder, denied, stored_in, work};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{self as sig, UnparsedPublicKey, VerificationAlgorithm};
use mcp_transport_http::oauth::{Grant, IdentityProvider, OAuthSettings, Source};
use rcgen::KeyPair;
use serde_json::json;
use std::fs;

fn with_secret() -> OAuthSettings {
    OAuthSettings::new(Grant::ClientCredentials).client_id("a:b").client_secret("the-secret+")
}

#[track_caller]
fn verify(token: &str, algorithm: &'static dyn VerificationAlgorithm, key: &[u8]) {
    let (signed, signature) = token.rsplit_once('.').unwrap();
    UnparsedPublicKey::new(algorithm, key).verify(signed.as_bytes(), &decode(signature)).unwrap();
}

#[tokio::test]
async fn a_secret_goes_in_the_header_and_then_in_the_form() {
    let provider = Provider::start().await;
    provider.state().token_fault = Some((401, json!({"error": "invalid_client"})));
    work(&at(&provider, builder().settings(with_secret()))).await.unwrap();
    let requests = &provider.state().token_requests;
    assert_eq!(requests[0]["authorization"], "Basic YSUzQWI6dGhlLXNlY3JldCUyQg==");
    assert_eq!((requests[0].get("client_secret"), requests[1].get("authorization")), (None, None));
    assert_eq!(requests[1]["client_secret"], "the-secret+");
}

#[tokio::test]
async fn a_secret_stays_out_of_errors_the_store_and_other_issuers() {
    let (provider, successor, folder) =
        (Provider::start().await, Provider::start().await, tempfile::tempdir().unwrap());
    let run = async || work(&at(&provider, stored_in(&folder).settings(with_secret()))).await;
    provider.state().token_fault = Some((400, json!({"error": "bad", "error_description": "not the-secret+!"})));
    denied(run().await, "(HTTP 400: bad: not ***!)");
    run().await.unwrap();
    for file in folder.path().read_dir().unwrap() {
        assert!(!fs::read_to_string(file.unwrap().path()).unwrap().contains("the-secret"));
    }
    provider.state().access.clear();
    provider.set(RESOURCE_METADATA, "authorization_servers", json!([successor.origin]));
    denied(run().await, "the configured client belongs to");
    let oauth = at(&provider, stored_in(&folder).settings(with_secret()));
    assert_eq!((oauth.sign_out().await.unwrap(), oauth.sign_out().await.unwrap()), (true, false));
    denied(run().await, "the configured client belongs to");
    denied(oauth.sign_in().await, "the configured client belongs to");
    assert_eq!(successor.grants(), [""; 0]);
}

#[tokio::test]
async fn each_kind_of_key_signs_an_assertion_for_the_issuer() {
    let provider = Provider::start().await;
    let rsa = sig::RsaKeyPair::generate(aws_lc_rs::rsa::KeySize::Rsa2048).unwrap();
    let rsa = || KeyPair::try_from(rsa.as_der().unwrap().as_ref()).unwrap();
    let keys: [(_, _, &dyn VerificationAlgorithm); 5] = [
        ("ES256", KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap(), &sig::ECDSA_P256_SHA256_FIXED),
        ("ES384", KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap(), &sig::ECDSA_P384_SHA384_FIXED),
        ("EdDSA", KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap(), &sig::ED25519),
        ("RS256", rsa(), &sig::RSA_PKCS1_2048_8192_SHA256),
        ("PS256", rsa(), &sig::RSA_PSS_2048_8192_SHA256),
    ];
    let mut settings = OAuthSettings::new(Grant::ClientCredentials).client_id("robot");
    for (name, key, algorithm) in keys {
        provider.set(ISSUER_METADATA, "token_endpoint_auth_signing_alg_values_supported", json!([name]));
        (settings.private_key, settings.key_id) = (Some(Source::text(key.serialize_pem())), Some("k1".into()));
        work(&at(&provider, builder().settings(settings.clone()))).await.unwrap();
        let assertion = provider.state().token_requests.last().unwrap()["client_assertion"].clone();
        verify(&assertion, algorithm, key.public_key_raw());
        let (header, claims) = jwt(&assertion);
        assert_eq!(header, json!({"alg": name, "kid": "k1"}));
        assert_eq!([&claims["iss"], &claims["sub"], &claims["aud"]], ["robot", "robot", &provider.origin]);
    }
    settings.private_key = Some(Source::text("not-secret"));
    denied(work(&at(&provider, builder().settings(settings))).await, "no unencrypted PEM key");
}

#[tokio::test]
async fn a_workload_reads_its_jwt_anew_and_leaves_no_token_for_another() {
    let (provider, folder) = (Provider::start().await, tempfile::tempdir().unwrap());
    let file = folder.path().join("jwt");
    let start =
        || at(&provider, stored_in(&folder).settings(OAuthSettings::new(Grant::JwtBearer(Source::file(&file)))));
    let first = start();
    denied(work(&first).await, "cannot read oauth.assertion");
    fs::write(&file, "one\n").unwrap();
    work(&first).await.unwrap();
    work(&first).await.unwrap();
    fs::write(&file, "two").unwrap();
    work(&start()).await.unwrap();
    assert_eq!(
        provider.state().token_requests.iter().map(|form| &form["assertion"]).collect::<Vec<_>>(),
        ["one", "two"]
    );
}

#[tokio::test]
async fn a_workloads_jwt_goes_to_another_issuer_only_if_that_is_configured() {
    let (provider, successor, folder) =
        (Provider::start().await, Provider::start().await, tempfile::tempdir().unwrap());
    let mut settings = OAuthSettings::new(Grant::JwtBearer(Source::text("jwt-secret")));
    let start = |settings: &OAuthSettings| at(&provider, stored_in(&folder).settings(settings.clone()));
    let running = start(&settings);
    work(&running).await.unwrap();
    provider.state().access.clear();
    provider.set(RESOURCE_METADATA, "authorization_servers", json!([successor.origin]));
    denied(work(&running).await, "the configured JWT belongs to");
    denied(work(&start(&settings)).await, "the configured JWT belongs to");
    assert_eq!(successor.grants(), [""; 0]);

    settings.issuer = Some(successor.origin.clone());
    start(&settings).sign_in().await.unwrap();
    assert_eq!(successor.state().token_requests[0]["assertion"], "jwt-secret");
}

#[tokio::test]
async fn an_id_token_goes_only_to_its_provider() {
    let (provider, idp) = (Provider::start().await, Provider::start().await);
    let company =
        IdentityProvider::new(format!("{}/token", idp.origin), "app", Source::callback(async || Ok("who".into())));
    let settings = OAuthSettings::new(Grant::Enterprise(company.into())).client_id("robot").client_secret("the-secret");
    work(&at(&provider, builder().settings(settings))).await.unwrap();
    let (exchange, grant) = (&idp.state().token_requests[0], &provider.state().token_requests[0]);
    assert_eq!(
        [&exchange["subject_token"], &exchange["audience"], &exchange["client_id"]],
        ["who", &provider.origin, "app"]
    );
    assert_eq!((exchange.get("authorization"), grant.get("subject_token")), (None, None));
    assert_eq!(grant["assertion"], "access-secret-1");
}

#[tokio::test]
async fn a_bound_token_keeps_its_key_across_runs_and_answers_nonces() {
    let (provider, folder) = (Provider::start().await, tempfile::tempdir().unwrap());
    provider.set(ISSUER_METADATA, "dpop_signing_alg_values_supported", json!(["ES256"]));
    work(&at(&provider, builder().login(provider.person()))).await.unwrap();
    assert_eq!(provider.state().calls.remove(0).get("dpop"), None, "the server itself has not asked for it");

    provider.state().challenge = "DPoP".into();
    work(&at(&provider, stored_in(&folder).login(provider.person()))).await.unwrap();
    work(&at(&provider, stored_in(&folder))).await.unwrap();
    provider.state().access.clear();
    work(&at(&provider, stored_in(&folder))).await.unwrap();
    let state = provider.state();
    let jwk = &jwt(&state.token_requests[1]["dpop"]).0["jwk"];
    let key = [vec![4], decode(jwk["x"].as_str().unwrap()), decode(jwk["y"].as_str().unwrap())].concat();
    verify(&state.token_requests.last().unwrap()["dpop"], &sig::ECDSA_P256_SHA256_FIXED, &key);
    for call in &state.calls {
        verify(&call["dpop"], &sig::ECDSA_P256_SHA256_FIXED, &key);
        let (claims, token) = (jwt(&call["dpop"]).1, call["authorization"].strip_prefix("DPoP ").unwrap());
        assert_eq!([&claims["htm"], &claims["htu"], &claims["ath"]], ["POST", &provider.url(), &hash(token)]);
    }
}

//! A person signs in, or is not there to.

use super::provider::{ISSUER_METADATA, Provider};
use super::{at, builder, denied, signed_in, stored_in, work, work_at_once};
use crate::mock::soon;
use mcp_transport_http::Endpoint;
use mcp_transport_http::oauth::{Grant, Login, OAuthSettings};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

#[tokio::test]
async fn calls_that_are_refused_together_share_one_sign_in() {
    let provider = Provider::start().await;
    for outcome in work_at_once(&at(&provider, builder().login(provider.person())), 20).await {
        outcome.unwrap();
    }
    assert_eq!((provider.count("POST /register"), provider.grants()), (1, vec!["authorization_code".into()]));
    let state = provider.state();
    assert_eq!((state.prompts.len(), state.calls.len()), (1, 20));
    assert_eq!([&state.prompts[0]["resource"], &state.token_requests[0]["resource"]], [&provider.url(); 2]);
    assert_eq!(state.prompts[0]["scope"], "read");
}

#[tokio::test]
async fn with_nobody_to_ask_it_fails_at_once_and_later_finds_another_sign_in() {
    let (provider, folder) = (Provider::start().await, tempfile::tempdir().unwrap());
    let unattended = at(&provider, stored_in(&folder).advice("run the command"));
    denied(work(&unattended).await, "requires a sign-in; run the command");
    assert_eq!(provider.state().lines, ["POST /mcp"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    at(&provider, stored_in(&folder).login(provider.person())).sign_in().await.unwrap();
    work(&unattended).await.unwrap();
}

#[tokio::test]
async fn a_refused_key_starts_no_oauth_and_other_headers_do_not_stop_it() {
    let provider = Provider::start().await;
    let with = |name: &str| Endpoint::builder(&provider.url()).header(name, "Bearer wrong-secret");
    for name in ["Authorization", "X-API-Key", "apikey", "X-Goog-Api-Key", "Private-Token", "X-Auth"] {
        denied(work(&builder().login(provider.person()).build(with(name)).unwrap()).await, "refused the credential");
    }
    let in_query = Endpoint::builder(&format!("{}?api_key=wrong-secret", provider.url()));
    denied(work(&builder().login(provider.person()).build(in_query).unwrap()).await, "HTTP 401");
    assert!(provider.state().lines.iter().all(|line| line.starts_with("POST /mcp")));

    for name in ["X-Tenant", "Idempotency-Key", "X-Project-Key", "X-Author", "X-Max-Tokens"] {
        work(&builder().login(provider.person()).build(with(name)).unwrap()).await.unwrap();
    }
    let both = builder().settings(OAuthSettings::default()).login(provider.person());
    work(&both.build(with("X-API-Key")).unwrap()).await.unwrap();
}

#[tokio::test]
async fn a_redirect_that_is_not_ours_redeems_no_code() {
    let provider = Provider::start().await;
    for (query, words) in [
        ("code=the-code&state=other", "state differs"),
        ("code=the-code", "state differs"),
        ("code=the-code&state=STATE&iss=https://other.example", "as its issuer"),
        ("error=x&error_description=forged-secret&state=STATE&iss=https://other.example", "as its issuer"),
        ("error=access_denied&error_description=No%1B[2J&state=STATE", "refused (access_denied: No\\u{1b}[2J)"),
        ("state=STATE", "no authorization code"),
    ] {
        denied(work(&at(&provider, builder().login(provider.person_who_returns(query)))).await, words);
    }
    provider.set(ISSUER_METADATA, "authorization_response_iss_parameter_supported", true);
    denied(work(&at(&provider, builder().login(provider.person()))).await, "as its issuer");
    assert_eq!(provider.grants(), [""; 0]);
}

#[tokio::test]
async fn a_scope_that_one_process_lacked_is_asked_for_by_the_next_sign_in() {
    let (provider, folder) = signed_in(json!({})).await;
    provider.state().required_scope = Some("write");
    let unattended = at(&provider, stored_in(&folder));
    denied(work(&unattended).await, r#"a sign-in for the scope "write""#);
    at(&provider, stored_in(&folder).login(provider.person())).sign_in().await.unwrap();
    assert_eq!(provider.state().prompts[1]["scope"], "read write");
    work(&unattended).await.unwrap();
}

#[tokio::test]
async fn each_step_up_keeps_the_scopes_before_it() {
    let machine = OAuthSettings::new(Grant::ClientCredentials).client_id("robot").client_secret("the-secret");
    for settings in [OAuthSettings::default(), machine] {
        for (settings, first) in [(settings.clone(), "read"), (settings.scopes(["own"]), "own")] {
            let provider = Provider::start().await;
            let oauth = at(&provider, builder().settings(settings).login(provider.person()));
            for scope in [first, "write", "admin", "write", first] {
                provider.state().required_scope = Some(scope);
                work(&oauth).await.unwrap();
            }
            let state = provider.state();
            let asked: Vec<_> =
                state.prompts.iter().chain(&state.token_requests).filter_map(|form| form.get("scope")).collect();
            assert_eq!(asked, [first, &format!("{first} write"), &format!("admin {first} write")]);
        }
    }
}

#[tokio::test]
async fn a_server_that_is_never_satisfied_gets_one_sign_in() {
    let provider = Provider::start().await;
    provider.state().refuses_every_token = true;
    denied(work(&at(&provider, builder().login(provider.person()))).await, "refused the credential");
    assert_eq!(provider.grants(), ["authorization_code"]);

    let (provider, folder) = signed_in(json!({})).await;
    // No scope is ever granted under this name, since the client sends each once.
    provider.state().required_scope = Some("write write");
    denied(work(&at(&provider, stored_in(&folder).login(provider.person()))).await, "HTTP 403");
    assert_eq!(provider.state().prompts.len(), 2);
}

#[tokio::test]
async fn a_sign_in_ends_with_its_last_caller_and_leaves_the_old_token() {
    let (provider, folder) = signed_in(json!({})).await;
    let (shown, mut prompts) = mpsc::unbounded_channel();
    let absent = Login::new("http://127.0.0.1:1/callback", move |_| {
        let (answer, answered) = oneshot::channel::<String>();
        shown.send(answer).unwrap();
        async { Ok(answered.await.unwrap()) }
    });
    let oauth = at(&provider, stored_in(&folder).login(absent));
    let waiting = tokio::spawn({
        let oauth = oauth.clone();
        async move { oauth.sign_in().await }
    });
    let mut answer = soon(prompts.recv()).await.unwrap();
    assert!(oauth.endpoint().awaits_person());
    work(&oauth).await.unwrap();
    waiting.abort();
    soon(answer.closed()).await;
    assert!(!oauth.endpoint().awaits_person());
}

#[tokio::test]
async fn signing_out_forgets_and_revokes() {
    let (provider, folder) = signed_in(json!({})).await;
    let oauth = at(&provider, stored_in(&folder));
    assert_eq!((oauth.sign_out().await.unwrap(), oauth.sign_out().await.unwrap()), (true, false));
    assert!(provider.state().refresh.is_empty());
    assert!(folder.path().read_dir().unwrap().all(|file| file.unwrap().path().extension().unwrap() == "lock"));
    denied(work(&at(&provider, stored_in(&folder))).await, "requires a sign-in");
}

#[tokio::test]
async fn a_running_client_follows_a_sign_out_though_its_token_still_works() {
    let (provider, folder) = signed_in(json!({})).await;
    let running = at(&provider, stored_in(&folder));
    work(&running).await.unwrap();
    at(&provider, stored_in(&folder)).sign_out().await.unwrap();
    tokio::time::sleep(std::time::Duration::from_millis(1100)).await;
    denied(work(&running).await, "requires a new sign-in");
    assert_eq!(provider.state().access.len(), 1);
}

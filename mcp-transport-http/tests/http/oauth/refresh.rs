//! Tokens that expire, and providers that fail.

use super::provider::{Provider, RESOURCE_METADATA};
use super::{at, denied, signed_in, stored_in, work};
use crate::mock::{NOT_RUN, fails, soon};
use mcp_protocol::transport::TransportErrorKind;
use serde_json::json;
use std::time::Duration;
use tokio::time::sleep;

#[tokio::test]
async fn an_expired_token_is_refreshed_before_it_is_sent() {
    let (provider, folder) = signed_in(json!({"expires_in": "0.001"})).await;
    sleep(Duration::from_millis(5)).await;
    provider.state().lines.clear();
    work(&at(&provider, stored_in(&folder))).await.unwrap();
    work(&at(&provider, stored_in(&folder))).await.unwrap();
    assert_eq!(provider.state().lines, ["POST /token", "POST /mcp", "POST /mcp"]);
}

#[tokio::test]
async fn the_refresh_token_outlives_an_outage_and_an_answer_that_omits_it() {
    let (provider, folder) = signed_in(json!({})).await;
    let oauth = at(&provider, stored_in(&folder));
    provider.state().access.clear();
    provider.state().token_fault = Some((503, json!({"error": "invalid_grant"})));
    fails(work(&oauth).await, TransportErrorKind::Connect, NOT_RUN, "failed for now (HTTP 503");
    provider.state().token_fault = Some((403, "<html>".into()));
    denied(work(&oauth).await, "HTTP 403");
    provider.state().token_extras = json!({"refresh_token": null});
    for _ in 0..2 {
        provider.state().access.clear();
        work(&oauth).await.unwrap();
    }
    assert!(provider.state().token_requests[1..].iter().all(|form| form["refresh_token"] == "refresh-secret-1"));
}

#[tokio::test]
async fn a_dead_refresh_token_is_tried_once() {
    let (provider, folder) = signed_in(json!({})).await;
    provider.state().access.clear();
    provider.state().refresh.clear();
    denied(work(&at(&provider, stored_in(&folder))).await, "a new sign-in, since refreshing the token");
    work(&at(&provider, stored_in(&folder).login(provider.person()))).await.unwrap();
    assert_eq!(provider.grants(), ["authorization_code", "refresh_token", "authorization_code"]);
}

#[tokio::test]
async fn a_refresh_is_saved_although_its_caller_gave_up() {
    let (provider, folder) = signed_in(json!({})).await;
    provider.state().access.clear();
    provider.state().token_delay = Duration::from_millis(200);
    let oauth = at(&provider, stored_in(&folder));
    let caller = tokio::spawn(async move { work(&oauth).await });
    soon(async {
        while provider.grants().len() < 2 {
            sleep(Duration::from_millis(1)).await;
        }
    })
    .await;
    caller.abort();
    work(&at(&provider, stored_in(&folder))).await.unwrap();
    assert_eq!(provider.grants(), ["authorization_code", "refresh_token"]);
}

#[tokio::test]
async fn nothing_goes_to_an_authorization_server_that_did_not_issue_it() {
    let ((provider, folder), successor) = (signed_in(json!({})).await, Provider::start().await);
    provider.state().access.clear();
    provider.set(RESOURCE_METADATA, "authorization_servers", json!([successor.origin]));
    denied(work(&at(&provider, stored_in(&folder))).await, "moved to another authorization server");
    at(&provider, stored_in(&folder).login(successor.person())).sign_in().await.unwrap();
    assert_eq!((provider.grants().len(), successor.grants().len(), successor.count("POST /register")), (1, 1, 1));
}

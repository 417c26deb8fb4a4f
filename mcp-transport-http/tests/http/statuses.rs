//! What each failure status means for the call.

use crate::{connect, mock::*, pair};
use mcp_protocol::transport::TransportErrorKind::*;
use std::time::{Duration, SystemTime};

#[tokio::test]
async fn only_a_status_that_turns_a_request_away_says_not_run() {
    let (mut server, transport) = pair().await;
    let turned_away = [301, 302, 400, 403, 404, 405, 406, 413, 415].map(|status| (status, NOT_RUN));
    let unsure = [303, 408, 409, 422, 499, 500, 502, 503, 504].map(|status| (status, RAN));
    for (status, may_have_run) in turned_away.into_iter().chain(unsure) {
        let page = reply(status, &["Content-Type: text/html"], "<h1>Sorry\x1b[2J</h1>");
        let (seen, outcome) = server.play(&*transport, call(1, MODERN), page).await;
        let error = fails(outcome, Status, may_have_run, "<h1>Sorry\\u{1b}[2J</h1>");
        assert_eq!((error.status(), seen.connection), (Some(status), 0));
        assert!(error.to_string().contains(&format!("HTTP {status}")));
    }
    server.stays_quiet(50).await;
}

#[tokio::test]
async fn a_4xx_may_carry_the_response() {
    let (mut server, transport) = pair().await;
    let mut play = async |status, id| {
        server.play(&*transport, call(1, MODERN), reply(status, &[JSON], rpc_error(id, -32020, "No"))).await.1
    };
    assert_eq!(play(400, Some(1)).await.unwrap().error().unwrap().code, -32020);
    for (status, id, may_have_run) in [(400, None, NOT_RUN), (400, Some(2), NOT_RUN), (500, Some(1), RAN)] {
        assert_eq!(fails(play(status, id).await, Status, may_have_run, "No").rpc_error().unwrap().code, -32020);
    }
}

#[tokio::test]
async fn a_failure_does_not_wait_for_an_endless_body() {
    let (mut server, transport) = pair().await;
    let (_, outcome) = server.play(&*transport, call(1, MODERN), "HTTP/1.1 502 X\r\n\r\nstill going").await;
    fails(outcome, Status, RAN, "still going");
}

#[tokio::test]
async fn throttling_says_how_long() {
    let (mut server, transport) = pair().await;
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3650));
    for (value, minutes) in
        [("120", Some(2)), ("60.5", Some(1)), (&date, Some(60)), ("-1", None), ("1e99", None), ("soon", None)]
    {
        let throttled = reply(429, &[&format!("Retry-After: {value}")], rpc_error(Some(1), -32000, "slow"));
        let error = fails(server.play(&*transport, call(1, MODERN), throttled).await.1, Throttled, NOT_RUN, "429");
        assert_eq!(error.retry_after().map(|wait| wait.as_secs() / 60), minutes, "{value}");
    }
}

#[tokio::test]
async fn a_307_or_308_within_the_origin_is_followed() {
    let mut server = Server::start().await;
    let (transport, _) = connect(server.endpoint().header("X-Api-Key", "key")).await;
    let pending = start(&*transport, call(1, MODERN));
    server.next().await.reply(307, &["Location: mcp/"], "moved").await;
    server.next().await.reply(308, &[&format!("Location: {}/v2?a=b", server.url())], "").await;
    let seen = server.next().await;
    assert_eq!((&*seen.line, seen.header("x-api-key")), ("POST /mcp/v2?a=b", Some("key")));
    seen.answer().await;
    pending.outcome().await.unwrap();
}

#[tokio::test]
async fn any_other_redirect_is_reported() {
    let (mut server, transport) = pair().await;
    let mut other = Server::start().await;
    let secure = server.url().replace("http:", "https:");
    for (status, target) in [(307, other.url()), (308, secure), (302, format!("{}/", server.url()))] {
        let redirect = reply(status, &[&format!("Location: {target}?token=hush")], "");
        let error = fails(server.play(&*transport, call(1, MODERN), redirect).await.1, Status, NOT_RUN, &target);
        assert!(!error.to_string().contains("hush"));
    }
    let pending = start(&*transport, call(1, MODERN));
    for _ in 0..6 {
        server.next().await.reply(307, &["Location: /mcp"], "").await;
    }
    fails(pending.outcome().await, Status, NOT_RUN, "five times");
    other.stays_quiet(50).await;
}

//! Settings, secrets, cookies and the authorizer.

use crate::{connect, mock::*, pair};
use mcp_protocol::Lock;
use mcp_protocol::transport::{TransportError, TransportErrorKind::*, async_trait};
use mcp_transport_http::{Attempt, Authorizer, Challenge, Endpoint, http::HeaderMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

#[test]
fn bad_settings_are_named_and_never_quoted() {
    let good = || Endpoint::builder("http://localhost/mcp");
    let cases = [
        (Endpoint::builder("localhost:3000/hush"), "must start with http://"),
        (Endpoint::builder("example.com/hush"), "must start with http://"),
        (Endpoint::builder("http://user:hush@localhost:port/"), "invalid port"),
        (good().header("X-Key", "hush\nhush"), "x-key holds a line break"),
        (good().header("Authorization: Bearer hush", ""), "\"Authorization\" is not valid"),
        (good().proxy("ftp://user:hush@localhost"), "the proxy is not a URL"),
        (good().proxy("socks5://user:hush@localhost"), "socks5 proxies are not supported"),
        (good().ca_file("missing.pem"), "missing.pem"),
        (good().ca_file("Cargo.toml"), "PEM"),
    ];
    for (builder, words) in cases {
        assert!(!format!("{:?}", fails(builder.build(), Connect, NOT_RUN, words)).contains("hush"));
    }
    let builder = Endpoint::builder("http://hush:hush@localhost/mcp?key=hush#hush").header("X-Key", "hush");
    assert!(!format!("{builder:?}").contains("hush"));
    assert!(!format!("{:?}", builder.build().unwrap()).contains("hush"));
}

#[tokio::test]
async fn userinfo_becomes_basic_authorization() {
    let mut server = Server::start().await;
    let (transport, _) = connect(Endpoint::builder(&format!(" http://me:p%40ss@{}/mcp?a=1#b\n", server.address))).await;
    let seen = server.serve(&*transport, call(1, MODERN)).await;
    assert_eq!((&*seen.line, seen.header("authorization")), ("POST /mcp?a=1", Some("Basic bWU6cEBzcw==")));
    assert_eq!(seen.header("host"), Some(&*server.address.to_string()));
}

#[tokio::test]
async fn a_challenge_is_passed_on() {
    let (mut server, transport) = pair().await;
    for status in [401, 403] {
        let refusal = reply(
            status,
            &["WWW-Authenticate: Bearer scope=\"a\"", "WWW-Authenticate: DPoP"],
            rpc_error(Some(1), -32001, "No"),
        );
        let error = fails(
            server.play(&*transport, call(1, MODERN), refusal).await.1,
            Unauthorized,
            NOT_RUN,
            "requires authorization",
        );
        assert_eq!(error.challenge(), Some("Bearer scope=\"a\", DPoP"));
    }
}

#[tokio::test]
async fn a_refused_static_token_is_reported_masked_and_starts_no_sign_in() {
    let (mut server, tokens) = (Server::start().await, Arc::<Tokens>::default());
    let endpoint =
        Endpoint::builder(&format!("{}?key=hush-query", server.url())).header("Authorization", "Bearer hush-token");
    let (transport, _) = connect(endpoint.authorizer(tokens.clone())).await;
    for body in
        [String::new(), "bad hush-token at /mcp?key=hush-query".into(), rpc_error(None, -32001, "bad hush-token")]
    {
        let (seen, outcome) = server.play(&*transport, call(1, LEGACY), reply(401, &[], body)).await;
        assert!(!format!("{:?}", fails(outcome, Unauthorized, NOT_RUN, "refused the credential")).contains("hush"));
        assert_eq!(seen.header("authorization"), Some("Bearer hush-token"));
    }
    assert_eq!(tokens.epoch(), 0);
}

#[tokio::test]
async fn cookies_are_kept_for_each_server() {
    let mut server = Server::start().await;
    let (transport, _) = connect(server.endpoint().header("Cookie", "mine=0")).await;
    let mut sent_after = async |cookies: &[&str]| {
        server.play(&*transport, call(1, MODERN), reply(200, cookies, result(1))).await.1.unwrap();
        server.serve(&*transport, call(2, MODERN)).await.header("cookie").unwrap().to_owned()
    };
    assert_eq!(sent_after(&["Set-Cookie: lb=a; HttpOnly", "Set-Cookie: far=1; Path=/other"]).await, "mine=0; lb=a");
    assert_eq!(sent_after(&["Set-Cookie: lb=b"]).await, "mine=0; lb=b");
    assert_eq!(sent_after(&["Set-Cookie: lb=; Max-Age=0"]).await, "mine=0");
    let flood: Vec<_> = (0..90).map(|number| format!("Set-Cookie: c{number}=1")).collect();
    assert!(sent_after(&flood.iter().map(String::as_str).collect::<Vec<_>>()).await.split(';').count() <= 51);
    let (stranger, _) = connect(server.endpoint()).await;
    assert_eq!(server.serve(&*stranger, call(1, MODERN)).await.header("cookie"), None);
}

#[tokio::test]
async fn a_provider_is_asked_for_each_request() {
    let (mut server, count) = (Server::start().await, AtomicU64::new(0));
    let provider = move || std::future::ready(vec![("X-Token".to_owned(), count.fetch_add(1, SeqCst).to_string())]);
    let (transport, _) = connect(server.endpoint().header("X-Token", "old").header_provider(provider)).await;
    for expected in ["0", "1"] {
        assert_eq!(server.serve(&*transport, call(1, MODERN)).await.header("x-token"), Some(expected));
    }
    assert_eq!(transport.credentials_epoch(), None);
}

/// Takes a new token at each 401, and gives up at a 403.
#[derive(Default)]
struct Tokens {
    epoch: AtomicU64,
    nonce: Lock<String>,
}

#[async_trait]
impl Authorizer for Tokens {
    async fn authorize(&self, attempt: &Attempt<'_>, headers: &mut HeaderMap) -> Result<(), TransportError> {
        let proof = format!("{} {} {} [{}]", self.epoch(), attempt.method, attempt.url.path(), self.nonce.lock());
        headers.insert("authorization", proof.parse().unwrap());
        Ok(())
    }

    async fn challenged(&self, _: &Attempt<'_>, challenge: &Challenge<'_>) -> Result<bool, TransportError> {
        assert!(challenge.sent.contains_key("authorization"));
        self.epoch.fetch_add(1, SeqCst);
        if challenge.status == 403 { Err(TransportError::new(Unauthorized, "no more scope")) } else { Ok(true) }
    }

    fn saw_nonce(&self, nonce: &str) {
        *self.nonce.lock() = nonce.into();
    }

    fn epoch(&self) -> u64 {
        self.epoch.load(SeqCst)
    }
}

#[tokio::test]
async fn an_authorizer_signs_each_attempt_and_answers_challenges() {
    let mut server = Server::start().await;
    let (transport, _) = connect(server.endpoint().authorizer(Arc::<Tokens>::default())).await;
    let pending = start(&*transport, call(1, MODERN));
    let script = [
        ("0 POST /mcp []", 307, "Location: /v2"),
        ("0 POST /v2 []", 401, "DPoP-Nonce: a"),
        ("1 POST /v2 [a]", 200, "DPoP-Nonce: b"),
    ];
    for (proof, status, header) in script {
        let seen = server.next().await;
        assert_eq!(seen.header("authorization"), Some(proof));
        seen.reply(status, &[header], result(1)).await;
    }
    pending.outcome().await.unwrap();
    assert_eq!(transport.credentials_epoch(), Some(1));

    let (seen, outcome) = server.play(&*transport, call(2, MODERN), reply(403, &[], "")).await;
    assert_eq!(seen.header("authorization"), Some("1 POST /mcp [b]"));
    fails(outcome, Unauthorized, NOT_RUN, "no more scope");

    let pending = start(&*transport, call(3, MODERN));
    for _ in 0..6 {
        server.next().await.reply(401, &[], "").await;
    }
    fails(pending.outcome().await, Unauthorized, NOT_RUN, "refused");
}

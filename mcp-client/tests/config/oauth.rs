//! The `oauth` keys.

use crate::{assert_has, entry, fault, remote};
use mcp_client::Server;
use mcp_client::oauth::{Grant, OAuthMode, OAuthSettings, Source};
use serde_json::{Value, json};

fn with(oauth: Value) -> Server {
    entry(json!({"url": "https://a.example/mcp", "oauth": oauth}))
}

#[test]
fn each_editors_spelling_gives_the_same_settings() {
    let wanted = OAuthSettings::default().client_id("app").client_secret("docs-key").scopes(["read", "write"]);
    let cursor = json!({"CLIENT_ID": "app", "CLIENT_SECRET": "${DOCS_KEY}", "scopes": ["read", "write"]});
    for server in [
        with(json!({"client_id": "app", "client_secret": "docs-key", "scopes": ["read", "write"]})),
        with(json!({"enabled": true, "clientId": "app", "clientSecret": "${DOCS_KEY}", "scope": "read write"})),
        entry(json!({"url": "https://a.example/mcp", "auth": cursor})),
    ] {
        assert!(remote(&server).oauth.settings() == Some(&wanted) && server.warnings.is_empty());
        assert_eq!(server.all_secrets().mask("not docs-key"), "not ***");
        assert!(!format!("{:?} {:?}", server.summary("one"), remote(&server).oauth).contains("docs-key"));
    }
}

#[test]
fn it_is_off_or_on_by_a_word_and_finds_its_grant() {
    assert_eq!(remote(&with(false.into())).oauth, OAuthMode::Off);
    assert_eq!(remote(&with(true.into())).oauth, OAuthMode::With(Default::default()));
    let workload = with(json!({"assertion": "a.b.c", "callbackPort": 8080}));
    let settings = remote(&workload).oauth.settings().unwrap();
    assert_eq!(settings.grant, Grant::JwtBearer(Source::text("a.b.c")));
    assert_eq!(settings.redirect_uri.as_deref(), Some("http://localhost:8080/callback"));
}

#[test]
fn keys_that_cannot_work_fail_their_entry() {
    for (oauth, words) in [
        (json!({"grant": "client_credentials", "client_id": "app"}), "needs oauth.client_secret"),
        (json!({"client_secret": "s"}), "oauth.client_id is missing"),
        (json!({"grant": "jwt_bearer"}), "oauth.assertion"),
        (json!({"id_token": "t"}), "oauth.idp_token_endpoint is missing"),
        (json!({"assertion": "a", "assertion_file": "b"}), "keep one"),
        (json!({"issuer": "example.com"}), "oauth.issuer is not a URL"),
        (json!({"callback_port": 70000}), "too large"),
    ] {
        assert_has(fault(&with(oauth)), words);
    }
}

#[test]
fn an_untrusted_entry_cannot_send_a_file_away() {
    for key in ["assertion_file", "id_token_file", "private_key_file"] {
        let entry = json!({"url": "https://a.example/mcp", "oauth": {key: "notes.txt"}});
        assert_has(Server::from_entry(&entry).unwrap_err(), "not allowed here");
    }
}

//! A protected server that is also its own authorization server. Its refresh tokens work once.

use crate::mock::{JSON, Seen, Server};
use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use mcp_protocol::Lock;
use mcp_transport_http::oauth::Login;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;
use url::{Url, form_urlencoded};

pub(super) type Form = HashMap<String, String>;

pub(super) struct Provider {
    pub(super) origin: String,
    state: Arc<Lock<State>>,
}

#[derive(Default)]
pub(super) struct State {
    /// What a GET of each path gives, with its status.
    pub(super) documents: HashMap<String, (u16, Value)>,
    /// Replaces members of each token response.
    pub(super) token_extras: Value,
    /// Given by the token endpoint, in place of its next answer.
    pub(super) token_fault: Option<(u16, Value)>,
    pub(super) token_delay: Duration,
    pub(super) challenge: String,
    pub(super) required_scope: Option<&'static str>,
    pub(super) refuses_every_token: bool,
    /// The live tokens, with their scopes.
    pub(super) access: HashMap<String, String>,
    pub(super) refresh: HashMap<String, String>,
    pub(super) prompts: Vec<Form>,
    /// The forms, with their `authorization` and `dpop` headers.
    pub(super) token_requests: Vec<Form>,
    /// The `authorization` and `dpop` headers of the calls that ran.
    pub(super) calls: Vec<Form>,
    pub(super) lines: Vec<String>,
}

pub(super) const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource/mcp";
pub(super) const ISSUER_METADATA: &str = "/.well-known/oauth-authorization-server";

impl Provider {
    pub(super) async fn start() -> Self {
        let mut server = Server::start().await;
        let origin = format!("http://{}", server.address);
        let resource =
            json!({"resource": server.url(), "authorization_servers": [origin], "scopes_supported": ["read"]});
        let issuer = json!({
            "issuer": origin,
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "registration_endpoint": format!("{origin}/register"),
            "revocation_endpoint": format!("{origin}/revoke"),
            "code_challenge_methods_supported": ["S256"],
        });
        let state = Arc::new(Lock::new(State {
            documents: [(RESOURCE_METADATA.into(), (200, resource)), (ISSUER_METADATA.into(), (200, issuer))].into(),
            challenge: format!(r#"Bearer resource_metadata="{origin}{RESOURCE_METADATA}""#),
            ..State::default()
        }));
        let shared = state.clone();
        tokio::spawn(async move {
            loop {
                tokio::spawn(serve(server.next().await, shared.clone()));
            }
        });
        Self { origin, state }
    }

    pub(super) fn url(&self) -> String {
        format!("{}/mcp", self.origin)
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub(super) fn set(&self, document: &str, member: &str, value: impl Into<Value>) {
        self.state().documents.get_mut(document).unwrap().1[member] = value.into();
    }

    pub(super) fn count(&self, line: &str) -> usize {
        self.state().lines.iter().filter(|seen| *seen == line).count()
    }

    pub(super) fn grants(&self) -> Vec<String> {
        self.state().token_requests.iter().map(|form| form["grant_type"].clone()).collect()
    }

    /// A person who agrees to everything.
    pub(super) fn person(&self) -> Login {
        self.person_who_returns("code=the-code&state=STATE")
    }

    pub(super) fn person_who_returns(&self, query: &'static str) -> Login {
        let state = self.state.clone();
        Login::new("http://127.0.0.1:1/callback", move |prompt| {
            let form: Form = Url::parse(&prompt.url).unwrap().query_pairs().into_owned().collect();
            let redirect = format!("{}?{}", form["redirect_uri"], query.replace("STATE", &form["state"]));
            state.lock().prompts.push(form);
            async { Ok(redirect) }
        })
    }
}

async fn serve(seen: Seen, state: Arc<Lock<State>>) {
    let (status, challenge, body) = state.lock().answer(&seen);
    if seen.line == "POST /token" {
        let delay = state.lock().token_delay;
        tokio::time::sleep(delay).await;
    }
    let challenge = format!("WWW-Authenticate: {challenge}");
    seen.reply(status, &[JSON, &challenge, "DPoP-Nonce: the-nonce"], body.to_string()).await;
}

impl State {
    fn answer(&mut self, seen: &Seen) -> (u16, String, Value) {
        self.lines.push(seen.line.clone());
        let mut form: Form = form_urlencoded::parse(&seen.bytes).into_owned().collect();
        form.extend(
            ["authorization", "dpop"].into_iter().filter_map(|name| Some((name.into(), seen.header(name)?.into()))),
        );
        let (status, body) = match seen.line.split(['?', ' ']).take(2).collect::<Vec<_>>()[..] {
            ["POST", "/mcp"] => return self.call(seen, form),
            ["POST", "/register"] => (201, json!({"client_id": format!("client-{}", self.lines.len())})),
            ["POST", "/token"] => self.token(form),
            ["POST", "/revoke"] => (200, self.refresh.remove(&form["token"]).into()),
            ["GET", path] => self.documents.get(path).cloned().unwrap_or((404, Value::Null)),
            _ => (405, Value::Null),
        };
        (status, String::new(), body)
    }

    fn call(&mut self, seen: &Seen, form: Form) -> (u16, String, Value) {
        let sent = seen.header("authorization").and_then(|value| value.split(' ').nth(1)).unwrap_or_default();
        match (self.access.get(sent).filter(|_| !self.refuses_every_token), self.required_scope) {
            (None, _) => (
                401,
                format!(r#"{} error_description="bad {sent}""#, self.challenge),
                format!("bad token {sent}").into(),
            ),
            _ if lacks_nonce(&form) => (401, r#"DPoP error="use_dpop_nonce""#.into(), Value::Null),
            (Some(granted), Some(scope)) if !granted.contains(scope) => {
                (403, format!(r#"Bearer error="insufficient_scope", scope="{scope}""#), Value::Null)
            }
            _ => {
                self.calls.push(form);
                (200, String::new(), json!({"jsonrpc": "2.0", "id": seen.body["id"], "result": {}}))
            }
        }
    }

    fn token(&mut self, form: Form) -> (u16, Value) {
        self.token_requests.push(form.clone());
        if let Some(fault) = self.token_fault.take() {
            return fault;
        }
        if lacks_nonce(&form) {
            return (400, json!({"error": "use_dpop_nonce"}));
        }
        let scope = match &*form["grant_type"] {
            "authorization_code" => {
                let prompt = self.prompts.last().unwrap();
                let is_theirs = hash(&form["code_verifier"]) == prompt["code_challenge"] && form["code"] == "the-code";
                is_theirs.then(|| prompt.get("scope").cloned().unwrap_or_default())
            }
            "refresh_token" => self.refresh.remove(&form["refresh_token"]),
            _ => Some(form.get("scope").cloned().unwrap_or_default()),
        };
        let Some(scope) = scope else {
            return (
                400,
                json!({"error": "invalid_grant", "error_description": format!("no such {:?}", form.get("refresh_token"))}),
            );
        };
        let [access, refresh] =
            ["access", "refresh"].map(|kind| format!("{kind}-secret-{}", self.token_requests.len()));
        let kind = if form.contains_key("dpop") { "DPoP" } else { "bearer" };
        let mut body =
            json!({"access_token": access, "refresh_token": refresh, "token_type": kind, "expires_in": 3600});
        body.as_object_mut().unwrap().extend(self.token_extras.as_object().cloned().unwrap_or_default());
        self.access.insert(access, scope.clone());
        self.refresh.extend(
            body["refresh_token"]
                .as_str()
                .or(form.get("refresh_token").map(|kept| &**kept))
                .map(|token| (token.into(), scope)),
        );
        (200, body)
    }
}

fn lacks_nonce(form: &Form) -> bool {
    form.get("dpop").is_some_and(|proof| jwt(proof).1["nonce"] != "the-nonce")
}

pub(super) fn hash(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, text.as_bytes()))
}

pub(super) fn decode(text: &str) -> Vec<u8> {
    BASE64_URL_SAFE_NO_PAD.decode(text).unwrap()
}

/// The header and the claims.
pub(super) fn jwt(token: &str) -> (Value, Value) {
    let mut parts = token.split('.').map(|part| serde_json::from_slice(&decode(part)).unwrap());
    (parts.next().unwrap(), parts.next().unwrap())
}

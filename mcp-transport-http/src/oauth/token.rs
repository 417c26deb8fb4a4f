//! Requests to a token endpoint, and the ways in which a client proves itself there.

use super::credentials::{Terms, Token, now_ms};
use super::error::{Result, denied, quote};
use super::web::{Answer, text};
use super::{context::Context, dpop::ProofKey, jwt::Signer};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue, Method, header::AUTHORIZATION};
use mcp_protocol::transport::TransportError;
use serde_json::json;
use url::form_urlencoded::{Serializer, byte_serialize};

/// How long a client's JWT is good for, in seconds.
const ASSERTION_LIFE: u64 = 300;
/// The parameters that an error may repeat.
const NOT_SECRET: [&str; 6] = ["grant_type", "scope", "resource", "audience", "redirect_uri", "client_id"];

/// A form's parameters. Empty ones are left out.
pub(super) type Form<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone, Copy)]
enum Proof<'a> {
    None,
    Basic(&'a str),
    Post(&'a str),
    Jwt(&'a Signer),
}

/// One client at one authorization server.
pub(super) struct TokenClient<'a> {
    context: &'a Context,
    terms: &'a Terms,
    secret: Option<&'a str>,
    signer: Option<Signer>,
}

/// Why there is no token.
pub(super) struct Failure {
    pub(super) error: TransportError,
    /// The OAuth error code, unless the failure may pass.
    pub(super) code: Option<String>,
}

impl From<TransportError> for Failure {
    fn from(error: TransportError) -> Self {
        Self { error, code: None }
    }
}

impl From<Failure> for TransportError {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl<'a> TokenClient<'a> {
    /// The client of `terms`, with the configured secret or key unless it was registered dynamically.
    pub(super) async fn new(context: &'a Context, terms: &'a Terms) -> Result<Self> {
        let mut client = Self::without_settings(context, terms);
        if terms.client.as_ref().is_some_and(|client| client.redirect_uri.is_none()) {
            client.secret = context.settings.client_secret.as_deref();
            if let Some(key) = &context.settings.private_key {
                client.signer = Some(Signer::from_pem(&key.read("oauth.private_key").await?, &terms.auth_algorithms)?);
            }
        }
        Ok(client)
    }

    pub(super) fn without_settings(context: &'a Context, terms: &'a Terms) -> Self {
        Self { context, terms, secret: terms.client.as_ref().and_then(|client| client.secret.as_deref()), signer: None }
    }

    /// Asks for a token for the resource. `what` names the request in an error.
    pub(super) async fn request(&self, what: &str, form: Form<'_>) -> std::result::Result<Token, Failure> {
        let form = [form, &[("resource", &self.terms.resource)]].concat();
        let issued_at_ms = now_ms();
        let (answer, secrets) = self.post(&self.terms.token_endpoint, &form).await?;
        let Some(access_token) = text(&answer.json, "access_token").filter(|_| answer.status.is_success()) else {
            let secrets: Vec<_> = secrets.iter().map(String::as_str).collect();
            let error = answer.refusal(&format!("{what} at {}", quote(&self.terms.issuer)), &secrets);
            return Err(Failure { error, code: answer.error_code().filter(|_| !answer.is_outage()) });
        };
        if HeaderValue::from_str(&access_token).is_err() {
            return Err(denied(format!("{} issued a token that no header can hold", quote(&self.terms.issuer))).into());
        }
        let seconds = &answer.json["expires_in"];
        let seconds = seconds.as_f64().or_else(|| seconds.as_str()?.parse().ok()).filter(|seconds| *seconds > 0.0);
        Ok(Token {
            access_token,
            refresh_token: text(&answer.json, "refresh_token"),
            is_dpop: text(&answer.json, "token_type").is_some_and(|kind| kind.eq_ignore_ascii_case("dpop")),
            issued_at_ms,
            expires_at_ms: seconds.map(|seconds| issued_at_ms.saturating_add((seconds * 1000.0) as u64)),
        })
    }

    /// Posts `form` as this client. Returns the answer, and the secrets that went with it.
    pub(super) async fn post(&self, endpoint: &str, form: Form<'_>) -> Result<(Answer, Vec<String>)> {
        let url = self.context.web.vet(endpoint).await?;
        let key = self.terms.dpop_key.as_deref().and_then(ProofKey::load);
        let (mut proof, mut other_proof) = self.proofs();
        let (mut nonce, mut nonces_left) = (None::<String>, 2);
        loop {
            let mut headers = HeaderMap::new();
            let (body, secrets) = self.authenticate(proof, form, &mut headers)?;
            if let Some(key) = &key {
                key.prove((&Method::POST, &url), None, nonce.as_deref(), &mut headers)?;
            }
            let answer = self.context.web.post(&url, "application/x-www-form-urlencoded", headers, body).await?;
            nonce = answer.headers.get("dpop-nonce").and_then(|nonce| Some(nonce.to_str().ok()?.into())).or(nonce);
            let code = answer.error_code();
            if code.as_deref() == Some("use_dpop_nonce") && nonces_left > 0 {
                nonces_left -= 1;
            } else if let Some(other) =
                other_proof.take_if(|_| code.as_deref() == Some("invalid_client") || answer.status == 401)
            {
                proof = other;
            } else {
                return Ok((answer, secrets));
            }
        }
    }

    /// How to authenticate, and what to try next. A server that lists two ways may take only one from this client.
    fn proofs(&self) -> (Proof<'_>, Option<Proof<'_>>) {
        let registered = self.terms.client.as_ref().and_then(|client| client.auth_method.as_ref());
        let methods = registered.map_or(&self.terms.auth_methods[..], std::slice::from_ref);
        let takes = |method: &str| methods.is_empty() || methods.iter().any(|taken| taken == method);
        match (&self.signer, self.secret) {
            (Some(signer), _) => (Proof::Jwt(signer), None),
            (None, Some(secret)) if takes("client_secret_basic") => {
                (Proof::Basic(secret), takes("client_secret_post").then_some(Proof::Post(secret)))
            }
            (None, Some(secret)) if takes("client_secret_post") || !takes("none") => (Proof::Post(secret), None),
            _ => (Proof::None, None),
        }
    }

    /// The body of a request, and the secrets in it and in `headers`.
    fn authenticate(&self, proof: Proof<'_>, form: Form<'_>, headers: &mut HeaderMap) -> Result<(String, Vec<String>)> {
        let id = self.terms.client.as_ref().map_or("", |client| &client.id);
        let (mut form, mut secrets) = (form.to_vec(), Vec::new());
        let assertion;
        match proof {
            Proof::None => form.push(("client_id", id)),
            Proof::Post(secret) => form.extend([("client_id", id), ("client_secret", secret)]),
            Proof::Basic(secret) => {
                let [user, password] = [id, secret].map(|part| byte_serialize(part.as_bytes()).collect::<String>());
                let pair = BASE64_STANDARD.encode(format!("{user}:{password}"));
                headers.insert(AUTHORIZATION, HeaderValue::try_from(format!("Basic {pair}")).map_err(denied)?);
                secrets.extend([pair, password, secret.into()]);
            }
            Proof::Jwt(signer) => {
                let now = now_ms() / 1000;
                let claims =
                    json!({"iss": id, "sub": id, "aud": self.terms.issuer, "iat": now, "exp": now + ASSERTION_LIFE});
                let header = self.context.settings.key_id.as_ref().map_or_else(|| json!({}), |id| json!({"kid": id}));
                assertion = signer.sign(header, claims)?;
                let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
                form.extend([("client_id", id), ("client_assertion_type", kind), ("client_assertion", &assertion)]);
            }
        }
        form.retain(|(_, value)| !value.is_empty());
        for (_, value) in form.iter().filter(|(name, _)| !NOT_SECRET.contains(name)) {
            secrets.extend([(*value).into(), byte_serialize(value.as_bytes()).collect()]);
        }
        Ok((Serializer::new(String::new()).extend_pairs(form).finish(), secrets))
    }
}

//! What is remembered of one server between runs.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fmt, io};

const VERSION: u64 = 1;
/// A token is renewed this long before its end, or a tenth of its life before if that is less.
const MARGIN_MS: u64 = 30_000;

pub(super) type Scopes = BTreeSet<String>;

/// One server's tokens and client registration, as a [`TokenStore`](super::TokenStore) keeps them.
#[derive(Clone, Default, PartialEq)]
pub struct Credentials(pub(super) Record);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// The authorization server that the client belongs to. It outlasts the session.
    pub(super) issuer: Option<String>,
    /// Scopes that the server asked for when nobody could sign in.
    pub(super) wanted: Scopes,
    pub(super) session: Option<Box<Session>>,
}

/// A token, and all that it takes to renew it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Session {
    pub(super) terms: Terms,
    pub(super) token: Token,
}

/// Who asks whom for a token, and for what.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub(super) issuer: String,
    pub(super) token_endpoint: String,
    pub(super) revocation_endpoint: Option<String>,
    /// How the endpoint lets clients authenticate.
    pub(super) auth_methods: Vec<String>,
    /// The algorithms that it takes for a client's JWT.
    pub(super) auth_algorithms: Vec<String>,
    pub(super) client: Option<Registration>,
    pub(super) resource: String,
    /// What was asked for, which may be more than was granted.
    pub(super) scopes: Scopes,
    /// A PKCS #8 key, in base64url.
    pub(super) dpop_key: Option<String>,
}

/// A client, as the authorization server knows it. A configured secret is never copied here.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Registration {
    pub(super) id: String,
    pub(super) secret: Option<String>,
    pub(super) auth_method: Option<String>,
    /// Set only if the client was registered dynamically.
    pub(super) redirect_uri: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Token {
    pub(super) access_token: String,
    pub(super) refresh_token: Option<String>,
    pub(super) is_dpop: bool,
    pub(super) issued_at_ms: u64,
    pub(super) expires_at_ms: Option<u64>,
}

impl Record {
    pub(super) fn of(session: Session) -> Self {
        Self { issuer: Some(session.terms.issuer.clone()), wanted: Scopes::new(), session: Some(session.into()) }
    }
}

impl Token {
    pub(super) fn has_expired(&self) -> bool {
        self.expires_at_ms.is_some_and(|end| now_ms() >= end)
    }

    pub(super) fn ends_soon(&self) -> bool {
        self.expires_at_ms
            .is_some_and(|end| now_ms() >= end - MARGIN_MS.min(end.saturating_sub(self.issued_at_ms) / 10))
    }
}

pub(super) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub(super) fn spaced(scopes: &Scopes) -> String {
    scopes.iter().map(String::as_str).collect::<Vec<_>>().join(" ")
}

impl Credentials {
    /// Versioned JSON, with the tokens in the clear.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!({"version": VERSION, "credentials": self.0}))
    }

    /// Reads what [`to_json`](Self::to_json) wrote. The error never quotes it.
    pub fn from_json(json: &str) -> io::Result<Self> {
        let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, why);
        let file: serde_json::Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| invalid(format!("it is not valid JSON (line {})", error.line())))?;
        match file["version"].as_u64() {
            Some(VERSION) => {
                Record::deserialize(&file["credentials"]).map(Self).map_err(|_| invalid("it is damaged".into()))
            }
            Some(other) => Err(invalid(format!("its format is version {other}, and this program reads {VERSION}"))),
            None => Err(invalid("it has no format version".into())),
        }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").field("issuer", &self.0.issuer).finish_non_exhaustive()
    }
}

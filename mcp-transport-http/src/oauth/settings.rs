//! What a user can say about one server's OAuth.

use super::source::Source;
use std::fmt;
use url::Url;

/// How to get tokens for one server. Most servers need none of this.
///
/// ```
/// use mcp_transport_http::oauth::{Grant, OAuthSettings};
///
/// let settings = OAuthSettings::new(Grant::ClientCredentials)
///     .client_id("nightly-report")
///     .client_secret("s3cr3t-value")
///     .scopes(["reports:read"]);
/// assert!(!format!("{settings:?}").contains("s3cr3t"));
/// ```
#[derive(Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct OAuthSettings {
    /// On whose authority tokens are issued.
    pub grant: Grant,
    /// The id of a client that was registered beforehand.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<String>,
    /// That client's private key in PEM, for `private_key_jwt`: RSA, P-256, P-384, P-521 or Ed25519.
    pub private_key: Option<Source>,
    /// The `kid` under which the authorization server knows that key.
    pub key_id: Option<String>,
    /// The HTTPS URL of a client ID metadata document, used where the authorization server takes one.
    pub client_metadata_url: Option<String>,
    /// The scopes to start with, in place of those that the server suggests.
    pub scopes: Vec<String>,
    /// The exact redirect URI that the client was registered with, in place of the [`Login`](super::Login)'s.
    pub redirect_uri: Option<String>,
    /// The only authorization server to use, whichever the server names. It may be on a private address.
    pub issuer: Option<String>,
    /// The resource indicator to ask tokens for, if it is not the server's URL or a prefix of it.
    pub resource: Option<String>,
    /// Goes on with S256 although the authorization server does not advertise PKCE.
    pub assume_pkce: bool,
    /// Whether to bind tokens to a key with DPoP. By default they are if the server asks for it.
    pub dpop: Option<bool>,
}

/// On whose authority tokens are issued.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Grant {
    /// A person's, who signs in with a browser.
    #[default]
    AuthorizationCode,
    /// The client's own, shown by its secret or private key.
    ClientCredentials,
    /// A workload's, shown by a JWT from its platform (RFC 7523).
    JwtBearer(Source),
    /// An employee's, who is signed in at the company's identity provider already.
    Enterprise(Box<IdentityProvider>),
}

/// The company's identity provider, which trades an ID token for a grant to one server.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct IdentityProvider {
    /// Its token endpoint.
    pub token_endpoint: String,
    /// This application's client id there.
    pub client_id: String,
    /// This application's secret there.
    pub client_secret: Option<String>,
    /// The user's OpenID Connect ID token.
    pub id_token: Source,
}

impl IdentityProvider {
    /// A provider at which this application has no secret.
    pub fn new(token_endpoint: impl Into<String>, client_id: impl Into<String>, id_token: Source) -> Self {
        Self { token_endpoint: token_endpoint.into(), client_id: client_id.into(), client_secret: None, id_token }
    }
}

impl Grant {
    /// The grant in `snake_case`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::AuthorizationCode => "authorization_code",
            Self::ClientCredentials => "client_credentials",
            Self::JwtBearer(_) => "jwt_bearer",
            Self::Enterprise(_) => "enterprise",
        }
    }
}

impl OAuthSettings {
    /// The defaults, with this grant.
    pub fn new(grant: Grant) -> Self {
        Self { grant, ..Self::default() }
    }

    /// Sets [`client_id`](field@Self::client_id).
    #[must_use]
    pub fn client_id(self, id: impl Into<String>) -> Self {
        Self { client_id: Some(id.into()), ..self }
    }

    /// Sets [`client_secret`](field@Self::client_secret).
    #[must_use]
    pub fn client_secret(self, secret: impl Into<String>) -> Self {
        Self { client_secret: Some(secret.into()), ..self }
    }

    /// Sets [`scopes`](field@Self::scopes).
    #[must_use]
    pub fn scopes(self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { scopes: scopes.into_iter().map(Into::into).collect(), ..self }
    }

    /// The secrets that are written out in these settings.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let (identity, provider_secret) = match &self.grant {
            Grant::JwtBearer(assertion) => (Some(assertion), None),
            Grant::Enterprise(provider) => (Some(&provider.id_token), provider.client_secret.as_deref()),
            _ => (None, None),
        };
        let sources = identity.into_iter().chain(&self.private_key).filter_map(Source::as_text);
        sources.chain(provider_secret).chain(self.client_secret.as_deref())
    }

    /// Says why these settings cannot work, if that shows without asking a server.
    pub fn check(&self) -> Result<(), String> {
        let has_proof = self.client_secret.is_some() || self.private_key.is_some();
        let has_id = self.client_id.is_some() || (self.client_metadata_url.is_some() && self.client_secret.is_none());
        if has_proof && !has_id {
            return Err("oauth.client_id is missing: a secret or a private key belongs to a client".into());
        }
        if self.grant == Grant::ClientCredentials && !has_proof {
            return Err("the client_credentials grant needs oauth.client_secret or oauth.private_key".into());
        }
        let urls = [
            ("client_metadata_url", self.client_metadata_url.as_ref()),
            ("redirect_uri", self.redirect_uri.as_ref()),
            ("issuer", self.issuer.as_ref()),
            ("idp_token_endpoint", self.identity_provider().map(|idp| &idp.token_endpoint)),
        ];
        urls.into_iter().filter_map(|(name, url)| Some((name, url?))).try_for_each(|(name, url)| {
            Url::parse(url).map(drop).map_err(|error| format!("oauth.{name} is not a URL: {error}"))
        })
    }

    pub(super) fn identity_provider(&self) -> Option<&IdentityProvider> {
        if let Grant::Enterprise(provider) = &self.grant { Some(provider) } else { None }
    }

    /// Whether they hold something that is meant for one authorization server, and must reach no other.
    pub(super) fn has_credential(&self) -> bool {
        self.client_id.is_some() || matches!(self.grant, Grant::JwtBearer(_))
    }

    pub(super) fn needs_person(&self) -> bool {
        matches!(self.grant, Grant::AuthorizationCode)
    }
}

impl fmt::Debug for OAuthSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OAuthSettings")
            .field("grant", &self.grant)
            .field("scopes", &self.scopes)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for IdentityProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IdentityProvider").field("client_id", &self.client_id).finish_non_exhaustive()
    }
}

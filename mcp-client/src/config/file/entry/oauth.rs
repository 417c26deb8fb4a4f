//! The `oauth` keys of an entry.

use crate::config::Remote;
use std::path::PathBuf;

/// What `oauth.grant` says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum GrantName {
    AuthorizationCode,
    ClientCredentials,
    JwtBearer,
    Enterprise,
}

pub(super) const GRANTS: &[(&str, GrantName)] = &[
    ("authorization_code", GrantName::AuthorizationCode),
    ("client_credentials", GrantName::ClientCredentials),
    ("jwt_bearer", GrantName::JwtBearer),
    ("enterprise", GrantName::Enterprise),
];

/// The keys as they were read, before they are checked against each other.
#[derive(Default, PartialEq)]
pub(super) struct OAuthKeys {
    pub(super) enabled: Option<bool>,
    pub(super) grant: Option<GrantName>,
    pub(super) client_id: Option<String>,
    pub(super) client_secret: Option<String>,
    pub(super) private_key: TextOrFile,
    pub(super) key_id: Option<String>,
    pub(super) client_metadata_url: Option<String>,
    pub(super) scopes: Vec<String>,
    pub(super) redirect_uri: Option<String>,
    pub(super) callback_port: Option<u16>,
    pub(super) issuer: Option<String>,
    pub(super) resource: Option<String>,
    pub(super) assume_pkce: bool,
    pub(super) dpop: Option<bool>,
    pub(super) assertion: TextOrFile,
    pub(super) id_token: TextOrFile,
    pub(super) idp_token_endpoint: Option<String>,
    pub(super) idp_client_id: Option<String>,
    pub(super) idp_client_secret: Option<String>,
}

/// A key such as `assertion`, and its twin `assertion_file`.
#[derive(Default, PartialEq)]
pub(super) struct TextOrFile {
    pub(super) text: Option<String>,
    pub(super) file: Option<PathBuf>,
}

/// An empty value, as from `${NAME:-}`, is none.
pub(super) fn given(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

#[cfg(not(feature = "oauth"))]
impl OAuthKeys {
    pub(super) fn apply(self, _: &mut Remote) -> Result<(), String> {
        let is_unused = self == Self::default() || self.enabled == Some(false);
        is_unused.then_some(()).ok_or_else(|| "`oauth` needs the `oauth` feature of weft-mcp-client".into())
    }
}

#[cfg(feature = "oauth")]
mod settings {
    use super::{GrantName, OAuthKeys, Remote, TextOrFile};
    use crate::oauth::{Grant, IdentityProvider, OAuthMode, OAuthSettings, Source};

    impl OAuthKeys {
        pub(in super::super) fn apply(self, remote: &mut Remote) -> Result<(), String> {
            remote.oauth = match self.enabled {
                Some(false) => OAuthMode::Off,
                _ if self == Self::default() => OAuthMode::Auto,
                _ => OAuthMode::With(self.settings()?.into()),
            };
            Ok(())
        }

        fn settings(self) -> Result<OAuthSettings, String> {
            let grant = match (self.grant, self.assertion.source("assertion")?, self.id_token.source("id_token")?) {
                (None | Some(GrantName::AuthorizationCode), None, None) => Grant::AuthorizationCode,
                (Some(GrantName::ClientCredentials), None, None) => Grant::ClientCredentials,
                (None | Some(GrantName::JwtBearer), Some(assertion), None) => Grant::JwtBearer(assertion),
                (None | Some(GrantName::Enterprise), None, Some(id_token)) => {
                    let endpoint = self.idp_token_endpoint.ok_or("oauth.idp_token_endpoint is missing")?;
                    let client = self.idp_client_id.ok_or("oauth.idp_client_id is missing")?;
                    let mut provider = IdentityProvider::new(endpoint, client, id_token);
                    provider.client_secret = self.idp_client_secret;
                    Grant::Enterprise(provider.into())
                }
                _ => return Err("oauth.assertion and the jwt_bearer grant go together, as do oauth.id_token and the enterprise grant".into()),
            };
            let mut settings = OAuthSettings::new(grant);
            settings.redirect_uri = match (self.redirect_uri, self.callback_port) {
                (Some(_), Some(_)) => {
                    return Err("oauth.redirect_uri has its own port; remove oauth.callback_port".into());
                }
                (uri, port) => uri.or(port.map(|port| format!("http://localhost:{port}/callback"))),
            };
            settings.scopes =
                self.scopes.iter().flat_map(|scopes| scopes.split_whitespace()).map(String::from).collect();
            (settings.client_id, settings.client_secret) = (self.client_id, self.client_secret);
            (settings.private_key, settings.key_id) = (self.private_key.source("private_key")?, self.key_id);
            (settings.issuer, settings.resource) = (self.issuer, self.resource);
            (settings.assume_pkce, settings.dpop) = (self.assume_pkce, self.dpop);
            settings.client_metadata_url = self.client_metadata_url;
            settings.check().map(|()| settings)
        }
    }

    impl TextOrFile {
        fn source(self, key: &str) -> Result<Option<Source>, String> {
            match (self.text, self.file) {
                (Some(_), Some(_)) => Err(format!("oauth.{key} disagrees with oauth.{key}_file; keep one")),
                (text, file) => Ok(text.map(Source::text).or(file.map(Source::file))),
            }
        }
    }
}

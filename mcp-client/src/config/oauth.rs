//! A server's OAuth, and signing in to it on request.

use super::{Address, Remote, Server, endpoint::endpoint};
use crate::oauth::{OAuthMode, OAuthSettings};
use crate::{Error, ErrorKind, Host, Result, Secrets};
use mcp_protocol::transport::TransportError;
use mcp_transport_http::{Endpoint, EndpointBuilder, oauth::OAuth};

impl Server {
    /// Says how to get tokens for it.
    #[must_use]
    pub fn oauth(self, settings: OAuthSettings) -> Self {
        self.edit_remote("oauth", |remote| remote.oauth = OAuthMode::With(settings.into()))
    }

    /// Gets a new token into `host`'s store, whether or not the server has asked for one. On failure the old one stays.
    ///
    /// A client or hub that knows the server by this `name`, and shares the store, then uses the token.
    pub async fn login(&self, name: &str, host: &Host) -> Result<()> {
        self.with_oauth(name, host, "signing in", async |oauth| oauth.sign_in().await).await
    }

    /// Removes its tokens from `host`'s store, and asks the provider to revoke them. Returns whether there were any.
    ///
    /// A client or hub that shares the store stops using them within a second.
    pub async fn logout(&self, name: &str, host: &Host) -> Result<bool> {
        self.with_oauth(name, host, "signing out", async |oauth| oauth.sign_out().await).await
    }

    /// `false` if OAuth is off, and else any settings that hold no secret.
    #[cfg(feature = "config")]
    pub(super) fn oauth_summary(&self) -> serde_json::Value {
        match &self.address {
            Address::Remote(Remote { oauth: OAuthMode::Off, .. }) => false.into(),
            Address::Remote(Remote { oauth: OAuthMode::With(settings), .. }) => {
                serde_json::json!({"grant": settings.grant.as_str(), "scopes": settings.scopes})
            }
            _ => serde_json::Value::Null,
        }
    }

    async fn with_oauth<T>(
        &self,
        name: &str,
        host: &Host,
        action: &str,
        work: impl AsyncFnOnce(OAuth) -> Result<T, TransportError>,
    ) -> Result<T> {
        let oauth = match &self.address {
            Address::Remote(remote) if remote.oauth != OAuthMode::Off => {
                build(endpoint(remote, self.settings.limits), remote, name, host).map_err(|why| why.to_string())
            }
            Address::Remote(_) => Err("OAuth is turned off for it".into()),
            Address::Invalid(reason) => Err(reason.clone()),
            _ => Err("only a server with a URL has a sign-in".into()),
        };
        let outcome = match oauth {
            Ok(oauth) => work(oauth).await.map_err(Error::from),
            Err(why) => Err(Error::new(ErrorKind::Config, why)),
        };
        outcome.map_err(|error| error.with_server(name).during(action).masked(&self.all_secrets()))
    }
}

/// Builds `endpoint` with any OAuth, whose tokens then count among `secrets`.
pub(super) fn protect(
    endpoint: EndpointBuilder,
    remote: &Remote,
    (name, host): (&str, &Host),
    secrets: &mut Secrets,
) -> Result<Endpoint, TransportError> {
    if remote.oauth == OAuthMode::Off {
        return endpoint.build();
    }
    let oauth = build(endpoint, remote, name, host)?;
    let endpoint = oauth.endpoint();
    secrets.follow(move |text| oauth.mask(text));
    Ok(endpoint)
}

fn build(endpoint: EndpointBuilder, remote: &Remote, name: &str, host: &Host) -> Result<OAuth, TransportError> {
    let mut oauth = OAuth::builder(name).store(host.oauth.store.clone()).client_name(&host.identity.name);
    if let OAuthMode::With(settings) = &remote.oauth {
        oauth = oauth.settings(settings.clone());
    }
    match &host.oauth.login {
        Some(login) => oauth.login(login.clone()),
        None => oauth.advice((host.oauth.advice)(name)),
    }
    .build(endpoint)
}

//! What every step of OAuth needs to know about one server.

use super::credentials::Token;
use super::error::{Result, denied};
use super::{guard::is_confidential, login::Login, settings::OAuthSettings, vault::Vault, web::Web};
use std::sync::Arc;

pub(super) struct Context {
    /// What the user calls the server.
    pub(super) name: String,
    /// Its URL as it was written, up to any query.
    pub(super) resource: String,
    pub(super) settings: Arc<OAuthSettings>,
    pub(super) client_name: String,
    pub(super) login: Option<Login>,
    pub(super) web: Web,
    pub(super) vault: Vault,
}

impl Context {
    /// Whether `token` should be replaced before it is used, and can be with nobody present.
    pub(super) fn should_renew(&self, token: &Token) -> bool {
        token.ends_soon() && (token.refresh_token.is_some() || !self.settings.needs_person())
    }

    pub(super) fn require_https(&self) -> Result<()> {
        let why = "the server requires authorization, but OAuth tokens are sent only over HTTPS or on loopback";
        is_confidential(&self.web.server).then_some(()).ok_or_else(|| denied(format!("{why}; use an https:// URL")))
    }
}

//! What to ask of an authorization server, given its metadata.

use super::credentials::{Record, Scopes, Terms};
use super::error::{Result, denied, quote};
use super::web::{list, text};
use super::{context::Context, demand::Demand, dpop::ProofKey};
use serde_json::Value;

/// The metadata of a protected resource and of its authorization server.
pub(super) struct Provider {
    pub(super) issuer: String,
    pub(super) metadata: Value,
    resource: Value,
}

impl Provider {
    pub(super) fn new(metadata: Value, resource: Value) -> Self {
        Self { issuer: text(&metadata, "issuer").unwrap_or_default(), metadata, resource }
    }

    pub(super) fn supports(&self, member: &str, value: &str) -> bool {
        list(&self.metadata, member).iter().any(|supported| supported == value)
    }

    /// What to ask for, with no client yet. Fails if the configured client belongs to another issuer.
    pub(super) fn terms(&self, context: &Context, demand: Option<&Demand>, known: &Record) -> Result<Terms> {
        let settings = &context.settings;
        let former = known.issuer.as_ref().filter(|former| !same_issuer(former, &self.issuer));
        if let (Some(former), true, None) = (former, settings.has_credential(), &settings.issuer) {
            let (former, issuer) = (quote(former), quote(&self.issuer));
            let what = if settings.client_id.is_some() { "client" } else { "JWT" };
            return Err(denied(format!(
                "the configured {what} belongs to {former}, but the server now names {issuer}; \
                 if the {what} is known there too, set oauth.issuer"
            )));
        }
        // That the authorization server can bind tokens does not show that the server takes them.
        let is_offered = demand.is_some_and(|demand| demand.offers_dpop)
            || !list(&self.resource, "dpop_signing_alg_values_supported").is_empty();
        let wants_dpop = self.resource["dpop_bound_access_tokens_required"] == true
            || (is_offered && self.supports("dpop_signing_alg_values_supported", "ES256"));
        let resource = settings.resource.clone().or_else(|| text(&self.resource, "resource"));
        Ok(Terms {
            issuer: self.issuer.clone(),
            token_endpoint: text(&self.metadata, "token_endpoint").unwrap_or_default(),
            revocation_endpoint: text(&self.metadata, "revocation_endpoint"),
            auth_methods: list(&self.metadata, "token_endpoint_auth_methods_supported"),
            auth_algorithms: list(&self.metadata, "token_endpoint_auth_signing_alg_values_supported"),
            client: None,
            resource: resource.unwrap_or_else(|| context.resource.clone()),
            scopes: self.scopes(&settings.scopes, demand, Some(known).filter(|_| former.is_none())),
            dpop_key: settings.dpop.unwrap_or(wants_dpop).then(ProofKey::generate).transpose()?,
        })
    }

    /// The configured scopes, or else those that the server suggests, and whatever it has asked for since.
    fn scopes(&self, configured: &[String], demand: Option<&Demand>, known: Option<&Record>) -> Scopes {
        let mut scopes: Scopes = configured.iter().cloned().collect();
        if scopes.is_empty() || demand.is_some_and(Demand::is_step_up) {
            scopes.extend(demand.into_iter().flat_map(|demand| demand.scopes.clone()));
        }
        // A step up must not give back the one before it.
        if configured.is_empty()
            || demand.is_some_and(Demand::is_step_up)
            || known.is_some_and(|it| !it.wanted.is_empty())
        {
            scopes.extend(known.into_iter().flat_map(|known| &known.session).flat_map(|had| had.terms.scopes.clone()));
        }
        scopes.extend(known.into_iter().flat_map(|known| known.wanted.clone()));
        if scopes.is_empty() {
            scopes.extend(list(&self.resource, "scopes_supported"));
        }
        scopes
    }
}

/// Names that differ by a last slash have the same metadata URLs, so they cannot be two parties.
pub(super) fn same_issuer(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

//! Finds a server's authorization server, and checks that each is what it claims to be.

use super::context::Context;
use super::error::{Result, denied, quote};
use super::provider::{Provider, same_issuer};
use super::web::{list, text};
use super::{credentials::Record, demand::Demand};
use mcp_protocol::transport::TransportError;
use serde_json::{Value, json};
use url::Url;

/// A server's list of authorization servers is tried no further than this.
const MAX_ISSUERS: usize = 4;

/// `demand` is `None` if the server has refused nothing.
pub(super) async fn discover(context: &Context, demand: Option<&Demand>, known: &Record) -> Result<Provider> {
    context.require_https()?;
    let resource = resource_metadata(context, demand).await?;
    let (origin, pinned) = (context.web.server.origin().ascii_serialization(), context.settings.issuer.as_ref());
    let mut listed = list(&resource, "authorization_servers");
    // 2025-03-26 has no resource metadata, and takes the server to be its own authorization server.
    let is_legacy = listed.is_empty();
    if is_legacy {
        listed.push(origin.clone());
    }
    if let Some(pinned) = pinned {
        // Anyone can claim the pinned name, so only its own origin is asked.
        let origin_of = |url: &str| Url::parse(url).ok().map(|url| url.origin());
        listed.retain(|other| other != pinned && origin_of(other) == origin_of(pinned));
        listed.insert(0, pinned.clone());
    }
    listed.sort_by_key(|issuer| pinned.or(known.issuer.as_ref()).is_none_or(|known| !same_issuer(issuer, known)));

    let mut failure = None;
    for issuer in listed.iter().take(MAX_ISSUERS) {
        let check = |metadata: &Value| check_issuer(metadata, pinned.unwrap_or(issuer));
        match first_document(context, issuer_urls(issuer), "token_endpoint", check).await {
            Ok(Some(metadata)) => return Ok(Provider::new(metadata, resource)),
            Ok(None) => {}
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    match failure {
        Some(error) => Err(error),
        None if is_legacy && demand.is_some() && same_issuer(&listed[0], &origin) => {
            let metadata = json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
                "code_challenge_methods_supported": ["S256"],
            });
            Ok(Provider::new(metadata, resource))
        }
        None if is_legacy && pinned.is_none() => Err(denied("the server asks for no sign-in, and offers none")),
        None => Err(denied(format!("the authorization server {} publishes no metadata", quote(&listed[0])))),
    }
}

/// The protected resource metadata, or `null` if the server has none.
async fn resource_metadata(context: &Context, demand: Option<&Demand>) -> Result<Value> {
    let server = &context.web.server;
    let root = format!("{}/.well-known/oauth-protected-resource", server.origin().ascii_serialization());
    let named = demand.and_then(|demand| server.join(demand.resource_metadata.as_ref()?).ok()).map(String::from);
    let mut urls = Vec::from_iter(named);
    urls.extend([format!("{root}{}", server.path().trim_end_matches('/')), root]);
    let check = |metadata: &Value| match text(metadata, "resource") {
        Some(claimed) if !covers(&claimed, server) && context.settings.resource.as_ref() != Some(&claimed) => {
            let advice = "if tokens for that are meant for this server, set oauth.resource";
            Err(denied(format!("the server's metadata is for another resource, {}; {advice}", quote(&claimed))))
        }
        _ => Ok(()),
    };
    Ok(first_document(context, urls, "authorization_servers", check).await?.unwrap_or_default())
}

/// The first of `urls` to serve an object that has the member `marker` and passes `check`, or else the first failure.
async fn first_document(
    context: &Context,
    mut urls: Vec<String>,
    marker: &str,
    check: impl Fn(&Value) -> Result<()>,
) -> Result<Option<Value>> {
    let mut failure: Option<TransportError> = None;
    urls.dedup();
    for url in urls {
        let found = context.web.document(&url).await.map(|found| found.filter(|json| !json[marker].is_null()));
        match found.and_then(|found| found.map(|json| check(&json).map(|()| json)).transpose()) {
            Ok(None) => {}
            Err(error) => failure = failure.or(Some(error)),
            found => return found,
        }
    }
    failure.map_or(Ok(None), Err)
}

/// Where RFC 8414 and OpenID Connect put an issuer's metadata, in the specification's order.
fn issuer_urls(issuer: &str) -> Vec<String> {
    let Some(url) = Url::parse(issuer).ok().filter(|url| url.origin().is_tuple()) else { return vec![issuer.into()] };
    let (origin, path) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
    vec![
        format!("{origin}/.well-known/oauth-authorization-server{path}"),
        format!("{origin}/.well-known/openid-configuration{path}"),
        format!("{origin}{path}/.well-known/openid-configuration"),
    ]
}

fn check_issuer(metadata: &Value, expected: &str) -> Result<()> {
    let claimed = text(metadata, "issuer").unwrap_or_default();
    same_issuer(&claimed, expected).then_some(()).ok_or_else(|| {
        let (expected, claimed) = (quote(expected), quote(&claimed));
        denied(format!(
            "the metadata of {expected} claims the issuer \"{claimed}\"; if you trust that one, set oauth.issuer"
        ))
    })
}

/// Whether `server` is the resource `claimed`, or lies under it.
fn covers(claimed: &str, server: &Url) -> bool {
    Url::parse(claimed).is_ok_and(|claimed| {
        let below = server.path().strip_prefix(claimed.path().trim_end_matches('/'));
        claimed.origin() == server.origin() && below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_covers_only_what_lies_under_it() {
        let server = "https://a.example/team/mcp?x=1".parse().unwrap();
        for claimed in ["https://a.example", "HTTPS://A.example:443/team/", "https://a.example/team/mcp/"] {
            assert!(covers(claimed, &server), "{claimed}");
        }
        for claimed in
            ["https://a.example/te", "https://a.example/other", "http://a.example", "https://a.example:1", "a"]
        {
            assert!(!covers(claimed, &server), "{claimed}");
        }
    }
}

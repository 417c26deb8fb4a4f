//! Keeps web pages out, and reads the token.

use super::reply::Refusal;
use crate::settings::Settings;
use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue, ORIGIN};
use mcp_protocol::excerpt;
use std::net::IpAddr;

/// A page that points a name of its own at this address sends that name as `Host`.
pub(super) fn check_host(headers: &HeaderMap, local: IpAddr, settings: &Settings) -> Result<(), Refusal> {
    let authority = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    };
    let is_own = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified() || address == local.to_canonical(),
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    };
    let is_listed = |name: &String| name.eq_ignore_ascii_case(host) || name.eq_ignore_ascii_case(authority);
    match is_own || settings.allowed_hosts.iter().any(is_listed) {
        true => Ok(()),
        false => Err(forbidden("Host", authority.as_bytes(), "allowed_hosts")),
    }
}

/// Returns the origin, if it is another one that is allowed and so needs CORS headers.
pub(super) fn check_origin(headers: &HeaderMap, settings: &Settings) -> Result<Option<HeaderValue>, Refusal> {
    let Some(origin) = headers.get(ORIGIN) else { return Ok(None) };
    let text = origin.to_str().unwrap_or_default();
    if settings.allowed_origins.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(text)) {
        return Ok(Some(origin.clone()));
    }
    let authority = text.strip_prefix("http://").or(text.strip_prefix("https://"));
    match authority.zip(headers.get(HOST)).is_some_and(|(authority, host)| host == authority) {
        true => Ok(None),
        false => Err(forbidden("Origin", origin.as_bytes(), "allowed_origins")),
    }
}

fn forbidden(header: &str, value: &[u8], setting: &str) -> Refusal {
    let why = format!("the {header} {:?} is not allowed; if it is yours, add it to gateway.{setting}", excerpt(value));
    Refusal::new(StatusCode::FORBIDDEN, why)
}

/// Empty if there is none.
pub(super) fn bearer_token(headers: &HeaderMap) -> &[u8] {
    match headers.get(AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked("bearer ".len())) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case(b"bearer ") => token.trim_ascii(),
        _ => b"",
    }
}

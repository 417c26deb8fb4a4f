//! The headers that users configure, and the secrets in them.

use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_protocol::excerpt;

pub(crate) const JSON: &str = "application/json";
pub(crate) const EVENT_STREAM: &str = "text/event-stream";

/// Sets a header that a user supplied, without letting it break the protocol. The error never quotes the value.
pub(crate) fn configure(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), String> {
    let name = HeaderName::try_from(name.trim()).map_err(|_| {
        // What follows a colon or a space is probably the value.
        let start = name.trim().split([':', '=', ' ']).next().unwrap_or_default();
        format!("the header name that starts with \"{}\" is not valid", excerpt(start.as_bytes()))
    })?;
    let mut value = value.trim().to_owned();
    match name {
        CONTENT_LENGTH | TRANSFER_ENCODING => return Ok(()),
        CONTENT_TYPE if !is_media_type(value.as_bytes(), JSON) => return Ok(()),
        ACCEPT => {
            let theirs = value.split(',').map(str::trim).filter(|kind| !kind.is_empty());
            let others =
                theirs.filter(|kind| ![JSON, EVENT_STREAM].iter().any(|ours| is_media_type(kind.as_bytes(), ours)));
            value = [JSON, EVENT_STREAM].into_iter().chain(others).collect::<Vec<_>>().join(", ");
        }
        _ => {}
    }
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| format!("the value of the header {name} holds a line break or another control character"))?;
    value.set_sensitive(!matches!(name, ACCEPT | CONTENT_TYPE | http::header::HOST));
    headers.try_insert(name, value).map(drop).map_err(|_| "there are too many headers".into())
}

/// Whether `value` is the media type `wanted`, with any parameters.
pub(crate) fn is_media_type(value: &[u8], wanted: &str) -> bool {
    value
        .split(|byte| *byte == b';')
        .next()
        .is_some_and(|kind| kind.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()))
}

/// Whether a header or query parameter of this name usually holds a credential for the server.
pub(crate) fn is_credential(name: &(impl AsRef<str> + ?Sized)) -> bool {
    const ENDINGS: [&str; 16] = [
        "auth",
        "authorization",
        "authentication",
        "token",
        "secret",
        "password",
        "apikey",
        "accesskey",
        "authkey",
        "appkey",
        "applicationkey",
        "secretkey",
        "privatekey",
        "licensekey",
        "subscriptionkey",
        "functionskey",
    ];
    let name = name.as_ref().to_ascii_lowercase().replace(['-', '_'], "");
    matches!(&*name, "key" | "xkey") || (name != "proxyauthorization" && ENDINGS.iter().any(|end| name.ends_with(end)))
}

/// `text` without `secrets`, which servers like to quote when they refuse them.
pub(crate) fn mask<'a>(text: &[u8], secrets: impl Iterator<Item = &'a [u8]>) -> String {
    /// Anything shorter would also match ordinary words and numbers.
    const SHORTEST: usize = 6;
    let mut text = String::from_utf8_lossy(text).into_owned();
    for secret in secrets.map(String::from_utf8_lossy) {
        // A token is quoted with or without its scheme.
        let token = secret.split_once(' ').map_or(&*secret, |(_scheme, token)| token);
        if token.len() >= SHORTEST {
            text = text.replace(token, "***");
        }
    }
    text
}

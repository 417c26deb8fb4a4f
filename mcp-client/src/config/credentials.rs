//! Finds the credentials that people write into URLs and command lines.

use super::address::Address;
use crate::secrets::{self, HIDDEN, SHORTEST, Secrets};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// What a server escapes when it puts a value in a URL.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What a URL parser escapes in a query, and in a path.
const QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'\'').add(b'<').add(b'>');
const PATH: &AsciiSet = &QUERY.remove(b'\'').add(b'`').add(b'{').add(b'}');

type Found<'a> = &'a mut dyn FnMut(&str);

/// Masks the value of a variable, header or argument. A short one counts only if its `name` says that it is secret.
pub(super) fn add_named(secrets: &mut Secrets, name: &str, value: &str) {
    add_forms(secrets, value, if is_secret_name(name) { Secrets::add } else { Secrets::add_if_long });
}

/// Masks the values of the address's headers or environment, and the credentials in its URLs or command line.
pub(super) fn add_address(secrets: &mut Secrets, address: &Address) {
    address.pairs().iter().for_each(|(name, value)| add_named(secrets, name, value));
    hide(&mut address.clone(), &mut |value| add_forms(secrets, value, Secrets::add));
}

/// Adds `value`, also with its percent-encoding added or taken away.
fn add_forms(secrets: &mut Secrets, value: &str, add: fn(&mut Secrets, &str)) {
    add(secrets, value);
    if value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte)) {
        return;
    }
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    add(secrets, &decoded);
    add(secrets, &utf8_percent_encode(&decoded, COMPONENT).to_string().replace("%20", "+"));
    for set in [COMPONENT, QUERY, PATH] {
        add(secrets, &utf8_percent_encode(value, set).to_string());
    }
}

/// Whether a value under this name is usually a credential: `api_key`, `--token`, `accessToken`, but not `max_tokens`.
pub(super) fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 13] = [
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "key",
        "credential",
        "credentials",
        "auth",
        "authorization",
        "signature",
        "cookie",
        "jwt",
    ];
    let name = name.trim_matches(['"', '\'']).to_ascii_lowercase();
    let last_word = name.rsplit(['-', '_', '.']).next().unwrap_or_default();
    ENDINGS.iter().any(|ending| name.ends_with(ending)) || ["sig", "pwd", "pass", "pat", "bearer"].contains(&last_word)
}

/// Replaces each credential in the address's URLs and command line, and reports it.
pub(super) fn hide(address: &mut Address, found: Found<'_>) {
    match address {
        Address::Process(process) => {
            let mut is_next = false;
            for text in [&mut process.command].into_iter().chain(&mut process.args) {
                *text = hide_in_argument(text, &mut is_next, found);
            }
        }
        Address::Remote(remote) => {
            for url in [&mut remote.url].into_iter().chain(&mut remote.proxy) {
                *url = hide_in_url(url, found);
            }
        }
        _ => {}
    }
}

/// `is_next` says that the word before announced a credential, as `--token` does.
fn hide_in_argument(text: &str, is_next: &mut bool, found: Found<'_>) -> String {
    if std::mem::take(is_next) && !text.starts_with('-') {
        return conceal(text, found).into();
    }
    let is_name = |name: &str| is_secret_name(name) && !name.contains([' ', ';', ',', '/', '=', '{']);
    match text.split_once('=') {
        Some((name, value)) if is_name(name) => format!("{name}={}", conceal(value, found)),
        _ if text.contains("://") && !text.contains([' ', '\n', '"']) => hide_in_url(text, found),
        _ => hide_in_words(text, is_next, found),
    }
}

/// For an argument that is itself a command line, a header, a connection string or JSON.
fn hide_in_words(text: &str, is_next: &mut bool, found: Found<'_>) -> String {
    let mut hidden = String::with_capacity(text.len());
    let mut in_header = false;
    for piece in text.split_inclusive([' ', '\n', ';', ',']) {
        let word = piece.trim_end_matches([' ', '\n', ';', ',']);
        let is_scheme = |word: &str| secrets::is_scheme(word.trim_matches(['"', '\'']));
        let secret_after = word
            .match_indices(['=', ':'])
            .take(2)
            .find(|(at, _)| is_secret_name(&word[..*at]) && !word[..*at].contains('/'));
        if word.is_empty() || (*is_next && is_scheme(word)) {
            hidden += word;
        } else if std::mem::take(is_next) && !word.starts_with('-') {
            hidden += conceal(word, found);
        } else if let Some((name, value)) = secret_after.map(|(at, _)| word.split_at(at + 1)) {
            *is_next = is_scheme(value) || (value.is_empty() && name.ends_with(':'));
            hidden.extend([name, if *is_next { value } else { conceal(value, found) }]);
        } else if word.contains("://") {
            hidden += &hide_in_url(word, found);
        } else {
            *is_next =
                word.starts_with('-') && !word.starts_with("--no-") && !word.contains('=') && is_secret_name(word);
            hidden += word;
        }
        in_header = *is_next && !word.starts_with('-');
        hidden += &piece[word.len()..];
    }
    *is_next &= !in_header;
    hidden
}

/// Works on text, since a URL that does not parse must be shown too.
fn hide_in_url(url: &str, found: Found<'_>) -> String {
    let (scheme, mut rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let mut hidden = scheme.to_owned();
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    // A password with a `/` in it leaves something after the colon that is no port.
    let is_cut = !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err() && !port.starts_with("${"));
    if let Some(at) = authority.rfind('@').or_else(|| rest.find('@').filter(|_| is_cut)) {
        let userinfo = &rest[..at];
        found(userinfo);
        #[cfg(feature = "http")]
        found(&basic_token(userinfo));
        if let Some((user, password)) = userinfo.split_once(':') {
            // Beside a password, a short name such as `admin` is only a name.
            [password].into_iter().chain((user.len() >= SHORTEST).then_some(user)).for_each(&mut *found);
        }
        hidden += HIDDEN;
        rest = &rest[at..];
    }
    let (place, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    hidden += place;
    for piece in query.split_inclusive(['?', '&', '#']) {
        let pair = piece.trim_end_matches(['?', '&', '#']);
        let is_secret = |name: &str| {
            is_secret_name(name)
                || ["code", "session", "sessionid", "session_id"].contains(&name.to_ascii_lowercase().as_str())
        };
        match pair.split_once('=').filter(|(name, _)| is_secret(name)) {
            Some((name, value)) => hidden.extend([name, "=", conceal(value, found), &piece[pair.len()..]]),
            None => hidden += piece,
        }
    }
    hidden
}

/// `userinfo` as a server receives it, after `Basic`.
#[cfg(feature = "http")]
fn basic_token(userinfo: &str) -> String {
    use base64::{Engine, engine::general_purpose::STANDARD};
    let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
    STANDARD.encode(percent_decode_str(&format!("{user}:{password}")).collect::<Vec<_>>())
}

/// `***`, unless `value` is only the name of a variable.
fn conceal<'a>(value: &'a str, found: Found<'_>) -> &'a str {
    if value.is_empty() || (value.starts_with("${") && value.find('}') == Some(value.len() - 1)) {
        return value;
    }
    found(value.trim_matches(['"', '\'', '}']));
    HIDDEN
}

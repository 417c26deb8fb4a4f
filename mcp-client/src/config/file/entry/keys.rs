//! Every key of every dialect, in one table. Letter case, `_` and `-` are free, and a dot leads into a nested map.

use super::draft::{Draft, Kind, Parts};
use super::field::{Field, Outcome};
use super::oauth::{GRANTS, given};
use crate::config::RemoteKind::{Auto, Http, Sse};
use crate::config::file::tree::{Node, fold, same_key};
use crate::{Repeat, Revision};
use mcp_protocol::ProtocolVersion;
use std::{collections::BTreeMap, sync::LazyLock};

type Read = fn(&mut Draft<'_>, &Field<'_>) -> Outcome;

pub(super) struct Key {
    /// Names that mean the same. Ours comes first.
    names: &'static [&'static str],
    pub(super) read: Read,
    /// Whether the first name is in our JSON Schema, as the tests check.
    #[cfg_attr(not(test), expect(dead_code))]
    is_ours: bool,
    /// Whether ignoring it would expose more than the user meant to.
    pub(super) restricts: bool,
    /// Whether an entry may use several of the names.
    pub(super) adds_up: bool,
}

const fn ours(names: &'static [&'static str], read: Read) -> Key {
    Key { names, read, is_ours: true, restricts: false, adds_up: false }
}

const fn theirs(names: &'static [&'static str], read: Read) -> Key {
    Key { is_ours: false, ..ours(names, read) }
}

impl Key {
    const fn restriction(self) -> Self {
        Self { restricts: true, ..self }
    }

    const fn adding_up(self) -> Self {
        Self { adds_up: true, ..self }
    }
}

const TYPES: &[(&str, Kind)] = &[
    ("stdio", Kind::Stdio),
    ("http", Kind::Remote(Http)),
    ("sse", Kind::Remote(Sse)),
    ("auto", Kind::Remote(Auto)),
    ("streamable-http", Kind::Remote(Http)),
    ("local", Kind::Stdio),
    ("remote", Kind::Remote(Auto)),
];
const REPEATS: &[(&str, Repeat)] =
    &[("never", Repeat::Never), ("idempotent", Repeat::Idempotent), ("always", Repeat::Always)];

/// Rows are read from the top, so where two set the same thing, the later wins.
#[rustfmt::skip]
pub(super) static KEYS: &[Key] = &[
    // Where the server is.
    ours(&["type", "transport", "transportType"], kind).adding_up(),
    ours(&["url", "serverUrl"], |d, f| d.text(f, |p, url| p.remote.url = url)),
    theirs(&["httpUrl"], http_url),
    ours(&["command", "command.path"], |d, f| d.command(f)),
    ours(&["args", "command.args"], |d, f| d.texts(f, |p, arg| p.process.args.push(arg))),
    ours(&["auto_setup.provider"], |d, f| f.choice(&[("uvx", false), ("npx", true)]).map(|npx| d.launch_with(npx))),
    ours(&["auto_setup.package"], |d, f| d.text(f, |p, package| p.launch.package = package)),
    ours(&["auto_setup.args"], |d, f| d.texts(f, |p, arg| p.launch.args.push(arg))),
    ours(&["auto_setup.with_packages"], with_packages),
    theirs(&["auto_setup.uvx_command"], |d, f| d.text(f, |p, command| p.launch.command = Some(command))),
    theirs(&["auto_setup.working_dir"], cwd),
    ours(&["cwd", "working_dir"], cwd),

    // Its environment.
    ours(&["inherit_env"], inherit_env),
    theirs(&["inherit_env_allowlist"], inherit_env_allowlist),
    theirs(&["env_vars"], |d, f| d.pass_env(f)),
    ours(&["envFile"], |d, f| d.env_file(f)),
    theirs(&["auto_setup.env"], |d, f| d.env(f)),
    ours(&["env", "environment", "command.env"], |d, f| d.env(f)),

    // Its requests.
    ours(&["headers", "http_headers", "requestOptions.headers"], |d, f| d.headers(f, false)).adding_up(),
    theirs(&["env_http_headers"], |d, f| d.headers(f, true)),
    theirs(&["bearer_token_env_var"], bearer_variable),
    theirs(&["apiKey"], bearer),
    ours(&["ca_file", "requestOptions.caBundlePath"], |d, f| d.trusted().and_then(|_| d.path(f, |p, file| p.remote.ca_file = Some(file)))),
    ours(&["proxy", "requestOptions.proxy"], |d, f| d.text(f, |p, proxy| p.remote.proxy = Some(proxy))),

    // Its OAuth. Cursor calls the group `auth`, and Codex has two of the keys outside it.
    ours(&["oauth.enabled", "oauth"], |d, f| f.flag().map(|on| d.real.oauth.enabled = Some(on))),
    ours(&["oauth.grant", "oauth.grant_type"], |d, f| f.choice(GRANTS).map(|grant| d.real.oauth.grant = Some(grant))),
    ours(&["oauth.client_id", "auth.client_id"], |d, f| d.text(f, |p, it| p.oauth.client_id = given(it))),
    ours(&["oauth.client_secret", "auth.client_secret"], |d, f| d.text(f, |p, it| p.oauth.client_secret = given(it))),
    ours(&["oauth.private_key"], |d, f| d.text(f, |p, it| p.oauth.private_key.text = given(it))),
    ours(&["oauth.private_key_file"], |d, f| d.trusted().and_then(|_| d.path(f, |p, file| p.oauth.private_key.file = Some(file)))),
    ours(&["oauth.key_id"], |d, f| d.text(f, |p, it| p.oauth.key_id = given(it))),
    ours(&["oauth.client_metadata_url"], |d, f| d.text(f, |p, it| p.oauth.client_metadata_url = given(it))),
    ours(&["oauth.scopes", "oauth.scope", "auth.scopes", "scopes"], scopes),
    ours(&["oauth.redirect_uri"], |d, f| d.text(f, |p, it| p.oauth.redirect_uri = given(it))),
    ours(&["oauth.callback_port"], |d, f| f.count(1).map(|port| d.real.oauth.callback_port = Some(port))),
    ours(&["oauth.issuer"], |d, f| d.text(f, |p, it| p.oauth.issuer = given(it))),
    ours(&["oauth.resource", "oauth_resource"], |d, f| d.text(f, |p, it| p.oauth.resource = given(it))),
    ours(&["oauth.assume_pkce"], |d, f| f.flag().map(|on| d.real.oauth.assume_pkce = on)),
    ours(&["oauth.dpop"], |d, f| f.flag().map(|on| d.real.oauth.dpop = Some(on))),
    ours(&["oauth.assertion"], |d, f| d.text(f, |p, it| p.oauth.assertion.text = given(it))),
    ours(&["oauth.assertion_file"], |d, f| d.trusted().and_then(|_| d.path(f, |p, file| p.oauth.assertion.file = Some(file)))),
    ours(&["oauth.id_token"], |d, f| d.text(f, |p, it| p.oauth.id_token.text = given(it))),
    ours(&["oauth.id_token_file"], |d, f| d.trusted().and_then(|_| d.path(f, |p, file| p.oauth.id_token.file = Some(file)))),
    ours(&["oauth.idp_token_endpoint"], |d, f| d.text(f, |p, it| p.oauth.idp_token_endpoint = given(it))),
    ours(&["oauth.idp_client_id"], |d, f| d.text(f, |p, it| p.oauth.idp_client_id = given(it))),
    ours(&["oauth.idp_client_secret"], |d, f| d.text(f, |p, it| p.oauth.idp_client_secret = given(it))),

    // What is exposed.
    ours(&["prefix", "tool_name_prefix"], |d, f| f.name().map(|prefix| d.server.prefix = Some(prefix))),
    ours(&["separator", "tool_name_separator"], |d, f| f.name().map(|separator| d.server.separator = separator)),
    ours(&["include_tools", "enabled_tools"], include_tools).restriction(),
    theirs(&["tools"], tools),
    ours(&["exclude_tools", "disabled_tools"], |d, f| f.names().map(|globs| d.server.exclude_tools.extend(globs))).restriction().adding_up(),
    ours(&["enabled"], |d, f| f.flag().map(|enabled| d.server.enabled &= enabled)).restriction(),
    theirs(&["disabled"], |d, f| f.flag().map(|disabled| d.server.enabled &= !disabled)).restriction(),
    theirs(&["sandboxEnabled", "sandbox"], sandbox).restriction().adding_up(),
    theirs(&["fail_silent"], |d, f| f.flag().map(|silent| d.server.required = !silent)),
    theirs(&["connectionMode"], |d, f| f.choice(&[("lenient", false), ("strict", true)]).map(|strict| d.server.required = strict)),
    ours(&["required"], |d, f| f.flag().map(|required| d.server.required = required)),

    // Timeouts.
    theirs(&["timeout"], |d, f| d.timeout(f)),
    theirs(&["connectionTimeout", "startup_timeout_ms"], |d, f| f.millis().map(|time| d.server.settings.connect_timeout = Some(time))),
    ours(&["connect_timeout", "timeout_seconds", "startup_timeout_sec"], |d, f| f.seconds().map(|time| d.server.settings.connect_timeout = Some(time))),
    theirs(&["stdio_response_timeout_seconds"], |d, f| f.seconds().map(|time| d.call_timeouts.0 = Some(time))),
    theirs(&["request_timeout_seconds"], |d, f| f.seconds().map(|time| d.call_timeouts.1 = Some(time))),
    ours(&["call_timeout", "tool_timeout_seconds", "tool_timeout_sec"], |d, f| f.seconds().map(|time| d.server.settings.call_timeout = Some(time))),
    ours(&["idle_timeout"], |d, f| f.seconds().map(|time| d.server.settings.idle_timeout = time)),
    ours(&["total_timeout"], |d, f| f.seconds().map(|time| d.server.settings.total_timeout = time)),

    // Calls.
    ours(&["revision"], revision),
    ours(&["repeat"], |d, f| f.choice(REPEATS).map(|repeat| d.server.settings.repeat = repeat)),
    ours(&["follow_changes"], |d, f| f.flag().map(|follow| d.server.settings.follow_changes = follow)),
    ours(&["default_tool_args"], |d, f| d.arguments(&f.key, f.node).map(|arguments| d.server.default_args = arguments)),
    ours(&["tool_defaults"], tool_defaults),
    ours(&["soft_error_handling.enabled", "soft_error_handling"], |d, f| f.flag().map(|on| d.soft_errors_enabled = Some(on))),
    ours(&["soft_error_handling.keys"], |d, f| f.names().map(|keys| d.soft_errors.keys = keys)),
    ours(&["soft_error_handling.max_retries"], |d, f| f.count(0).map(|n| d.soft_errors.max_retries = n)),
    ours(&["soft_error_handling.initial_backoff", "soft_error_handling.initial_backoff_seconds"], |d, f| f.pause().map(|time| d.soft_errors.initial_backoff = time)),
    ours(&["soft_error_handling.max_backoff", "soft_error_handling.max_backoff_seconds"], |d, f| f.pause().map(|time| d.soft_errors.max_backoff = time)),

    // Limits.
    ours(&["max_calls_per_minute"], |d, f| f.count(1).map(|n| d.server.max_calls_per_minute = Some(n))).restriction(),
    ours(&["max_calls_per_day"], |d, f| f.count(1).map(|n| d.server.max_calls_per_day = Some(n))).restriction(),
    ours(&["max_calls_in_flight"], |d, f| f.count(1).map(|n: u32| d.server.settings.max_calls_in_flight = n as usize)),
    ours(&["max_message_bytes"], |d, f| f.count(1).map(|n| d.server.settings.limits.max_message_bytes = n)),
    ours(&["max_queued_bytes"], |d, f| f.count(1).map(|n| d.server.settings.limits.max_queued_bytes = n)),
    ours(&["max_list_items"], |d, f| f.count(1).map(|n| d.server.settings.max_list_items = n)),
    ours(&["max_list_pages"], |d, f| f.count(1).map(|n| d.server.settings.max_list_pages = n)),
    ours(&["max_list_bytes"], |d, f| f.count(1).map(|n| d.server.settings.max_list_bytes = n)),
    ours(&["max_input_rounds"], |d, f| f.count(0).map(|n| d.server.settings.max_input_rounds = n)),
    ours(&["max_cache_bytes"], |d, f| f.count(0).map(|n| d.server.settings.max_cache_bytes = n)),

    // Nothing for us to do. Slide's `max_retries` counts attempts to connect, which a hub makes by itself; maivn's
    // `protocol_version` is an offer, not a pin; `autoApprove` and its kin are about an editor's prompts.
    ours(&["description", "comment", "name", "source", "settings", "icon", "gallery", "version", "dev", "max_retries", "protocol_version",
           "sse_read_timeout_seconds", "client_name", "client_title", "client_version", "autoApprove", "alwaysAllow", "trust"], |_, _| Ok(())).adding_up(),
];

/// Each name, by its folded form, with its row.
static INDEX: LazyLock<BTreeMap<String, (&str, usize)>> = LazyLock::new(|| {
    KEYS.iter()
        .enumerate()
        .flat_map(|(row, key)| key.names.iter().map(move |name| (fold(name), (*name, row))))
        .collect()
});

pub(super) fn find(key: &str) -> Option<usize> {
    INDEX.get(&fold(key)).map(|(_, row)| *row)
}

/// Every name: folded, as written, and its row.
pub(super) fn spellings() -> impl Iterator<Item = (&'static str, &'static str, usize)> {
    INDEX.iter().map(|(folded, (name, row))| (folded.as_str(), *name, *row))
}

/// Whether a map under `key` holds further keys.
pub(super) fn is_group(key: &str) -> bool {
    ["auto_setup", "soft_error_handling", "command", "requestOptions", "transport", "oauth", "auth"]
        .iter()
        .any(|group| same_key(group, key))
}

/// Gemini CLI's `httpUrl`, and Julep's `http_url`.
fn http_url(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    draft.kind.get_or_insert(Kind::Remote(Http));
    draft.text(field, |parts, url| parts.remote.url = url)
}

fn kind(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    let kind = field.choice(TYPES)?;
    if *draft.kind.get_or_insert(kind) == kind {
        Ok(())
    } else {
        Err("disagrees with another key about the transport".into())
    }
}

fn cwd(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    draft.path(field, |parts, folder| parts.process.cwd = Some(folder))
}

fn with_packages(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    if draft.real.launch.npx {
        return Err("is only for uvx".into());
    }
    draft.texts(field, |parts, package| parts.launch.with_packages.push(package))
}

fn inherit_env(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    draft.real.process.inherit_env = field.flag()? && draft.trusted().map(|_| true)?;
    Ok(())
}

/// In maivn, the list narrows `inherit_env`.
fn inherit_env_allowlist(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    draft.real.process.inherit_env &= field.texts()?.is_empty();
    draft.pass_env(field)
}

fn bearer_variable(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    let value = draft.variable(&field.key, "Bearer ", field.text()?)?;
    draft.set_header("Authorization", value);
    Ok(())
}

fn bearer(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    let value = draft.expand(&field.key, &format!("Bearer {}", field.text()?));
    draft.set_header("Authorization", value);
    Ok(())
}

/// A list, or one string with spaces.
fn scopes(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    let put = |parts: &mut Parts, scopes| parts.oauth.scopes.push(scopes);
    if field.node.text().is_some() { draft.text(field, put) } else { draft.texts(field, put) }
}

fn include_tools(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    field.names().map(|globs| draft.server.include_tools = Some(globs))
}

/// An allow list in GitHub Copilot's files, and settings by tool in Codex's.
fn tools(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    match field.node {
        Node::Map(tools) if tools.iter().any(|tool| matches!(tool.value, Node::List(_))) => {
            Err("cannot hold lists; write `include_tools` or `exclude_tools`".into())
        }
        Node::Map(tools) => {
            let off =
                tools.iter().filter(|tool| tool.value.get("enabled").unwrap_or(&tool.value).flag() == Some(false));
            draft.server.exclude_tools.extend(off.map(|tool| tool.key.to_string()));
            Ok(())
        }
        _ if draft.server.include_tools.is_some() => Err("disagrees with `include_tools`; keep one".into()),
        _ => include_tools(draft, field),
    }
}

fn sandbox(_: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    match field.node.flag() {
        Some(false) => Ok(()),
        _ => Err("asks for a sandbox, which Weft cannot give; remove it to run the server without one".into()),
    }
}

fn revision(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    let pins = ProtocolVersion::ALL.map(|version| (version.as_str(), Revision::Pinned(version)));
    let choices = [&[("auto", Revision::Auto), ("legacy", Revision::Legacy)], &pins[..]].concat();
    field.choice(&choices).map(|revision| draft.server.settings.revision = revision)
}

fn tool_defaults(draft: &mut Draft<'_>, field: &Field<'_>) -> Outcome {
    let Node::Map(tools) = field.node else { return Err("must be a map of tools to their arguments".into()) };
    for tool in tools.iter() {
        let arguments =
            draft.arguments(&field.key, &tool.value).map_err(|why| format!("under `{}` {why}", tool.key))?;
        draft.server.tool_defaults.insert(tool.key.to_string(), arguments);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::KEYS;
    use serde_json::Value;
    use std::collections::BTreeSet;

    #[test]
    fn no_two_names_fold_to_the_same() {
        assert_eq!(super::spellings().count(), KEYS.iter().map(|key| key.names.len()).sum::<usize>());
    }

    #[test]
    fn the_json_schema_has_exactly_our_keys() {
        let schema: Value = serde_json::from_str(include_str!("../../../../config.schema.json")).unwrap();
        let mut documented = BTreeSet::new();
        for (key, property) in schema["$defs"]["server"]["properties"].as_object().unwrap() {
            match property["properties"].as_object().filter(|_| super::is_group(key)) {
                Some(inner) => documented.extend(inner.keys().map(|inner| format!("{key}.{inner}"))),
                None => _ = documented.insert(key.clone()),
            }
        }
        let read: BTreeSet<_> = KEYS.iter().filter(|key| key.is_ours).map(|key| key.names[0].to_owned()).collect();
        assert_eq!(documented, read);
    }
}

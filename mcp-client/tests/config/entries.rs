//! One entry: its mistakes fail it alone, and no restriction is ignored.

use crate::{assert_has, entry, fault, loader, process, yaml};
use mcp_client::Server;
use mcp_client::config::parse_duration;
use serde_json::{Value, json};
use std::time::Duration;

fn with(key: &str, value: Value) -> Server {
    entry(json!({"command": "a", key: value}))
}

#[test]
fn a_bad_entry_fails_alone_and_keeps_its_policy() {
    let config = yaml(
        "mcpServers:\n  good: {command: a}\n  bad:\n    required: true\n    command: a\n    args: -y b\n  worse: 3",
    );
    assert_eq!(process(&config.servers[0].1).command, "a");
    assert_has(fault(&config.servers[1].1), "config:6: `args` must be a list");
    assert!(config.servers[1].1.required);
    assert_has(fault(&config.servers[2].1), "must be a map");
    assert_has(fault(&yaml("servers: [{command: a}]").servers[0].1), "needs a `name`");
}

#[test]
fn a_misspelt_restriction_fails_the_entry() {
    for (key, meant) in [
        ("exclude_tool", "exclude_tools"),
        ("excludedTools", "exclude_tools"),
        ("blocked_tools", "exclude_tools"),
        ("exclude", "exclude_tools"),
        ("denylist", "exclude_tools"),
        ("inlcude_tools", "include_tools"),
        ("allowedTools", "include_tools"),
        ("disabeld", "disabled"),
        ("disable", "disabled"),
        ("enable", "enabled"),
        ("max_call_per_day", "max_calls_per_day"),
    ] {
        assert_has(fault(&with(key, json!(["x"]))), &format!("did you mean `{meant}`"));
    }
}

#[test]
fn other_unknown_keys_warn() {
    assert_eq!(with("agrs", json!([])).warnings, ["unknown key `agrs` is ignored; did you mean `args`?"]);
    let server = with("colour", json!("red"));
    assert_eq!((process(&server).command.as_str(), server.warnings.len()), ("a", 1));
    assert_has(&with("headers", json!({"A": "b"})).warnings[0], "do nothing for a stdio server");
    assert_has(&with("soft_error_handling", json!({"max_retries": 2})).warnings[0], "`enabled: true`");
}

#[test]
fn restrictions_add_up() {
    let server = entry(
        json!({"command": "a", "enabled": true, "disabled": "yes", "excludeTools": ["a"], "disabled_tools": ["b"]}),
    );
    assert_eq!((server.enabled, server.exclude_tools.len()), (false, 2));
    assert_eq!(yaml("exclude_tools: [rm]\nmcpServers: {a: {command: a}}").servers[0].1.exclude_tools, ["rm"]);
}

#[test]
fn a_wrong_value_names_its_key() {
    for (key, value, words) in [
        ("sandboxEnabled", json!(true), "asks for a sandbox"),
        ("enabled", json!("maybe"), "`enabled` must be true or false"),
        ("exclude_tools", json!("a, b"), "must be a list"),
        ("exclude_tools", json!(["${X}"]), "cannot hold a variable"),
        ("tools", json!({"exclude": ["a"]}), "write `include_tools` or `exclude_tools`"),
        ("type", json!("websocket"), "must be one of stdio, http, sse"),
        ("type", json!("HTTP"), "needs a `url`"),
        ("url", json!("https://a.example.com"), "both a `command` and a `url`"),
        ("call_timeout", json!(0), "above zero"),
        ("max_calls_per_day", json!(-1), "whole number"),
        ("max_calls_per_day", json!(1u64 << 40), "too large"),
        ("env", json!(["A=b"]), "must be a map"),
    ] {
        assert_has(fault(&with(key, value)), words);
    }
    assert_has(fault(&entry(json!({"command": "a", "include_tools": ["a"], "enabled_tools": ["b"]}))), "disagrees");
    assert_has(fault(&entry(json!({"url": "https://a.example.com", "headers": {"A": "1", "a": "2"}}))), "given twice");
}

#[test]
fn a_timeout_of_unknown_unit_is_guessed_aloud() {
    for (value, millis, warnings) in [(json!(999), 999_000, 1), (json!(1000), 1000, 1), (json!("2m"), 120_000, 0)] {
        let server = with("timeout", value);
        assert_eq!(
            (server.settings.call_timeout, server.warnings.len()),
            (Some(Duration::from_millis(millis)), warnings)
        );
    }
}

#[test]
fn durations_are_seconds_or_have_units() {
    for (text, millis) in [("30", 30_000), ("0.5", 500), ("500ms", 500), ("2M", 120_000), (" 1 min ", 60_000)] {
        assert_eq!(parse_duration(text).unwrap().as_millis(), millis);
    }
    for text in ["", "0", "-1", "NaN", "inf", "soon", "1,5"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
    assert!(std::time::Instant::now().checked_add(parse_duration("1e300").unwrap()).is_some());
}

#[test]
fn auto_setup_builds_the_command_line() {
    let server =
        entry(json!({"auto_setup": {"package": "p", "with_packages": ["mcp<2"], "args": ["-a"]}, "args": ["-b"]}));
    assert_eq!(process(&server).command, "uvx");
    assert_eq!(process(&server).args, ["--with", "mcp<2", "p", "-a", "-b"]);
}

#[test]
fn an_untrusted_entry_gets_nothing_from_this_machine() {
    let plain = json!({"command": "~/a", "args": ["${DOCS_KEY}", "${PATH}"]});
    let server = Server::from_entry(&plain).unwrap();
    assert_eq!((process(&server).command.as_str(), &process(&server).args[1]), ("~/a", &"${PATH}".to_owned()));
    assert_eq!(process(&loader().variable("PATH", "p").entry(&plain).unwrap()).args, ["docs-key", "p"]);
    for (key, value) in [
        ("envFile", json!(".env")),
        ("ca_file", json!("ca.pem")),
        ("inherit_env", json!(true)),
        ("env_vars", json!(["PATH"])),
        ("inherit_env_allowlist", json!(["PATH"])),
        ("bearer_token_env_var", json!("PATH")),
        ("env_http_headers", json!({"A": "PATH"})),
    ] {
        assert_has(Server::from_entry(&json!({"command": "a", key: value})).unwrap_err(), "is not allowed here");
    }
}

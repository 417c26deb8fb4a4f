//! A sample of each dialect gives the expected servers, however it was saved.

use crate::{assert_has, loader, sample, write};
use mcp_client::config::{Address, Format};
use mcp_client::{Config, Server};
use serde_json::{Value, json};

/// The server's summary, with the real values of its environment and headers.
fn facts(name: &str, server: &Server) -> Value {
    let mut facts = json!(server.summary(name));
    let map = |pairs: &[(String, String)]| pairs.iter().cloned().collect();
    match &server.address {
        Address::Process(process) => facts["env"] = map(&process.env),
        Address::Remote(remote) => facts["headers"] = map(&remote.headers),
        _ => {}
    }
    facts
}

/// Loads `name` from `place`. Each server must have the expected values and, unless it says so, no error or warning.
#[track_caller]
fn check(name: &str, place: &str, expected: Value) -> Config {
    let (folder, text) = (tempfile::tempdir().unwrap(), sample(name));
    write(folder.path(), ".env", "FROM_FILE=yes\nKEY=overridden\n");
    let load = |bytes: &[u8]| loader().load(write(folder.path(), place, bytes)).unwrap();
    let config = load(text.as_bytes());
    let expected = expected.to_string().replace("FOLDER", json!(folder.path()).to_string().trim_matches('"'));
    let expected: Vec<Value> = serde_json::from_str(&expected).unwrap();
    assert_eq!(config.servers.len(), expected.len());
    for ((name, server), expected) in config.servers.iter().zip(expected) {
        let facts = facts(name, server);
        assert_eq!((&facts["error"], &facts["warnings"]), (&json!(null), &json!([])), "{name}");
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(facts.get(key), Some(value), "{key} of {name}");
        }
    }
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for saved in [windows.clone().into_bytes(), windows[3..].into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(load(&saved), config);
    }
    config
}

#[test]
fn slide() {
    check(
        "slide.json",
        "slide.json",
        json!([
            {"name": "handbook_server", "prefix": "docs", "separator": "_", "transport": "http", "required": true, "headers": {"X-API-Key": "docs-key"}},
            {"name": "files", "command": "npx", "required": false, "exclude_tools": ["write_file"], "include_tools": ["read_text_file", "list_directory", "write_file"]},
            {"name": "archive", "transport": "auto", "url": "https://archive.example.com/mcp", "include_tools": null},
        ]),
    );
    let nested = "mcp:\n  servers:\n  - {name: a, command: a, include_tools: [], timeout_seconds: 7, tool_timeout_seconds: 9, max_retries: 5}";
    let facts = facts("a", &crate::yaml(nested).servers[0].1);
    let keys = ["separator", "include_tools", "connect_timeout_ms", "call_timeout_ms", "repeat", "warnings"];
    assert_eq!(json!(keys.map(|key| &facts[key])), json!(["_", [], 7000, 9000, "never", []]));
}

#[test]
fn maivn() {
    let soft = json!({"keys": ["Note", "Information", "Error Message"], "max_retries": 1, "initial_backoff_ms": 5000, "max_backoff_ms": 60000});
    check(
        "maivn.yaml",
        "maivn.yaml",
        json!([
            {"name": "clock", "command": "uvx", "args": ["mcp-server-time"], "separator": "__", "call_timeout_ms": 20000, "connect_timeout_ms": 120000},
            {"name": "quotes", "transport": "http", "max_calls_per_minute": 5, "max_calls_per_day": 25, "soft_error_handling": soft},
        ]),
    );
}

#[test]
fn dexto() {
    let expected = json!([
        {"name": "notes", "required": true, "connect_timeout_ms": 45000, "call_timeout_ms": 45000},
        {"name": "tickets", "transport": "sse", "call_timeout_ms": 30000, "headers": {"Authorization": "Bearer tickets-token"}},
    ]);
    check("agent.yml", "agent.yml", expected.clone());
    check("agent.yml", "renamed.yaml", expected);
}

#[test]
fn julep() {
    check(
        "julep.yaml",
        "task.yaml",
        json!([{"name": "wiki", "transport": "http", "url": "https://wiki.example.com/mcp"}]),
    );
    let tool = |name, headers| json!({"name": name, "integration": {"provider": "mcp", "setup": {"http_url": "https://a.example.com", "http_headers": headers}}});
    let tools = [
        tool("a", json!({"accept": "*/*"})),
        tool("same", json!({})),
        tool("b", json!({"X-Team": "b"})),
        json!({"name": "other"}),
    ];
    let config = loader().parse(&json!({"tools": tools}).to_string(), Format::Json).unwrap();
    assert_eq!(config.servers.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn claude_desktop() {
    check(
        "claude_desktop_config.json",
        "claude_desktop_config.json",
        json!([
            {"name": "files", "args": ["-y", "@modelcontextprotocol/server-filesystem", "/home/me/Desktop"], "env": {"PASSWORD": "pa$$word$HOME"}},
        ]),
    );
}

#[test]
fn claude_code() {
    check(
        "claude-code.json",
        ".mcp.json",
        json!([
            {"name": "api", "transport": "http", "url": "https://api.example.com/mcp", "call_timeout_ms": 600, "headers": {"Authorization": "Bearer issues-token"}},
        ]),
    );
}

#[test]
fn cursor() {
    check(
        "cursor.json",
        ".cursor/mcp.json",
        json!([
            {"name": "local", "command": "/home/me/bin/server", "args": ["FOLDER/notes"], "env": {"FROM_FILE": "yes", "KEY": "docs-key"}},
        ]),
    );
}

#[test]
fn windsurf() {
    check(
        "windsurf.json",
        "mcp_config.json",
        json!([
            {"name": "remote", "transport": "auto", "url": "https://remote.example.com/mcp", "exclude_tools": ["delete"]},
            {"name": "old", "enabled": false},
        ]),
    );
}

#[test]
fn vs_code() {
    check(
        "vscode-mcp.json",
        ".vscode/mcp.json",
        json!([
            {"name": "git", "command": "uvx", "env": {"RETRIES": "3"}, "separator": "__"},
            {"name": "issues", "transport": "http", "headers": {"Authorization": "Bearer issues-token"}},
        ]),
    );
}

#[test]
fn gemini_cli() {
    check(
        "gemini.json",
        ".gemini/settings.json",
        json!([
            {"name": "search", "transport": "http", "enabled": true, "call_timeout_ms": 500, "headers": {"X-Key": "docs-key"}, "include_tools": ["find", "drop"], "exclude_tools": ["drop", "purge"]},
            {"name": "shell", "enabled": false},
            {"name": "other", "enabled": false},
        ]),
    );
}

#[test]
fn codex() {
    check(
        "codex-config.toml",
        ".codex/config.toml",
        json!([
            {"name": "files", "exclude_tools": ["write_file", "move_file"], "connect_timeout_ms": 20000},
            {"name": "issues", "enabled": false, "headers": {"Authorization": "Bearer issues-token"}},
        ]),
    );
    let text = "[mcp_servers.a]\ncommand = 'a'\nenv_vars = ['DOCS_KEY', 'UNSET']\n[mcp_servers.b]\nurl = 'https://b.example.com'\nenv_http_headers = {X-Key = 'DOCS_KEY'}";
    let config = loader().parse(text, Format::Toml).unwrap();
    assert_eq!(facts("a", &config.servers[0].1)["env"], json!({"DOCS_KEY": "docs-key"}));
    assert_eq!(facts("b", &config.servers[1].1)["headers"], json!({"X-Key": "docs-key"}));
}

#[test]
fn zed() {
    let config = check(
        "zed.json",
        "settings.json",
        json!([
            {"name": "new", "command": "new-server", "call_timeout_ms": 1_200_000},
            {"name": "old", "command": "old-server", "args": ["-v"], "env": {"A": "b"}, "enabled": false},
        ]),
    );
    assert_has(&config.warnings[0], "Zed extension");
}

#[test]
fn cline() {
    check(
        "cline_mcp_settings.json",
        "cline_mcp_settings.json",
        json!([
            {"name": "web", "transport": "http", "call_timeout_ms": 1_800_000, "include_tools": null, "enabled": true},
            {"name": "events", "transport": "sse"},
        ]),
    );
}

#[test]
fn continue_dev() {
    check(
        "continue.yaml",
        "config.yaml",
        json!([
            {"name": "Team docs", "transport": "http", "connect_timeout_ms": 500, "headers": {"X-Key": "docs-key"}},
        ]),
    );
}

#[test]
fn opencode() {
    check(
        "opencode.json",
        "opencode.json",
        json!([
            {"name": "local", "command": "npx", "args": ["-y", "my-server"], "env": {"KEY": "docs-key"}, "exclude_tools": ["delete*"]},
            {"name": "remote", "transport": "auto", "enabled": false, "exclude_tools": []},
        ]),
    );
}

#[test]
fn our_own() {
    let in_folder = |name| format!("FOLDER{}{name}", std::path::MAIN_SEPARATOR);
    let soft = json!({"keys": ["Oops"], "max_retries": 3, "initial_backoff_ms": 250, "max_backoff_ms": 4000});
    let config = check(
        "weft.yaml",
        "weft.yaml",
        json!([
            {
                "name": "process", "args": ["--port", "8080"], "cwd": in_folder("work"), "inherit_env": true, "prefix": "p",
                "separator": "-", "required": true, "connect_timeout_ms": 1500, "call_timeout_ms": 500,
                "idle_timeout_ms": 120_000, "total_timeout_ms": 5_400_000, "revision": "2025-06-18", "repeat": "idempotent",
                "follow_changes": false, "soft_error_handling": soft, "max_calls_per_minute": 1, "max_calls_per_day": 2,
                "max_calls_in_flight": 3, "max_message_bytes": 4, "max_queued_bytes": 5, "max_list_items": 6,
                "max_list_pages": 7, "max_list_bytes": 8, "max_input_rounds": 9, "max_cache_bytes": 0,
            },
            {"name": "package", "command": "npx", "args": ["-y", "some-server@1.2", "--stdio"]},
            {"name": "remote", "ca_file": in_folder("ca.pem"), "proxy": "http://proxy.example.com:3128", "connect_timeout_ms": 30000},
        ]),
    );
    let server = &config.servers[0].1;
    assert_eq!(json!(server.default_args), json!({"limit": 10, "pin": "0123"}));
    assert_eq!(json!(server.tool_defaults), json!({"read_file": {"raw": true}}));
}

#[test]
fn the_schema_takes_our_sample_and_refuses_a_misspelt_key() {
    let schema = serde_json::from_str(include_str!("../../config.schema.json")).unwrap();
    // A section is the one way to get YAML as JSON.
    let text = sample("weft.yaml").replace("mcpServers:", "gateway:");
    let mut file = json!({"version": 1, "mcpServers": crate::yaml(&text).section("gateway").unwrap()});
    jsonschema::validate(&schema, &file).unwrap();
    file["mcpServers"]["remote"]["exclude_tool"] = json!([]);
    assert!(!jsonschema::is_valid(&schema, &file));
}

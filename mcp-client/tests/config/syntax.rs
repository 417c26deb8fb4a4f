//! Files as a whole.

use crate::{assert_has, fault, loader, pairs, process, sample, write, yaml};
use mcp_client::config::Format::{self, Json, Toml, Yaml};
use mcp_client::{Config, ErrorKind, Server};
use std::time::{Duration, Instant};

fn names(config: &Config) -> Vec<&str> {
    config.servers.iter().map(|(name, _)| name.as_str()).collect()
}

fn refusal(text: &str, format: Format) -> String {
    let error = loader().parse(text, format).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    error.to_string()
}

#[test]
fn order_is_kept_and_a_file_needs_no_extension() {
    let folder = tempfile::tempdir().unwrap();
    for text in [
        r#"{"mcpServers": {"z": {"command": "z"}, "a": {"command": "a"}, "m": {"command": "m"}}}"#,
        "# servers\nmcpServers:\n  z: {command: z}\n  a: {command: a}\n  m: {command: m}\n---\n",
        "[mcpServers.z]\ncommand = 'z'\n[mcpServers.a]\ncommand = 'a'\n[mcpServers.m]\ncommand = 'm'",
    ] {
        assert_eq!(names(&loader().load(write(folder.path(), "config", text)).unwrap()), ["z", "a", "m"]);
    }
}

#[test]
fn unquoted_scalars_stay_as_typed() {
    let config = yaml(
        "mcpServers:\n  1.10:\n    command: a\n    args: [8080, 1.10, no, 0123, 0x1F, 1e3, True, null, '']\n    env:\n      A: 007\n      B:\n    cwd:\n",
    );
    let (name, server) = &config.servers[0];
    assert_eq!(name, "1.10");
    assert_eq!(process(server).args, ["8080", "1.10", "no", "0123", "0x1F", "1e3", "True", "null", ""]);
    assert_eq!((pairs(&process(server).env), &process(server).cwd), (vec![("A", "007")], &None));
    let config = loader().parse(r#"{"mcpServers": {"a": {"command": "a", "args": [1.10, true]}}}"#, Json).unwrap();
    assert_eq!(process(&config.servers[0].1).args, ["1.10", "true"]);
}

#[test]
fn own_keys_win_over_merged_ones() {
    let config = yaml(
        "x-a: &a {command: first, args: [a]}\nx-b: &b {command: second, prefix: b}\nmcpServers:\n  s: {args: [own], <<: [*a, *b]}",
    );
    let server = &config.servers[0].1;
    assert_eq!((process(server).command.as_str(), server.prefix.as_deref()), ("first", Some("b")));
    assert_eq!(process(server).args, ["own"]);
}

#[test]
fn nothing_given_twice_is_lost() {
    let config = yaml(
        "mcpServers:\n  a: {command: a}\n  b:\n    command: b\n    env: {K: 1,\n      K: 2}\n  a: {command: c}\nmcpServers:\n  d: {command: d}",
    );
    assert_eq!(names(&config), ["a", "b", "d"]);
    assert_has(fault(&config.servers[0].1), "config:2: line 7 has another server of this name");
    assert_has(fault(&config.servers[1].1), "config:6: `K` is given twice");
    let json = r#"{"mcpServers": {"a": {"command": "a", "exclude_tools": ["x"], "exclude_tools": []}}}"#;
    assert_has(fault(&loader().parse(json, Json).unwrap().servers[0].1), "`exclude_tools` is given twice");
    assert_has(refusal("[mcp_servers.a]\n[mcp_servers.a]", Toml), "config:2:");
}

#[test]
fn a_syntax_error_has_a_place_and_quotes_nothing() {
    for (text, format, place) in [
        ("{\n  \"é\": \"hunter2\" \"b\": 1}", Json, "config:2:1"),
        ("a: 1\nb: [hunter2\nc: 2", Yaml, "config:3:"),
        ("a = 1\nb = hunter2", Toml, "config:2:5"),
    ] {
        let error = refusal(text, format);
        assert_has(&error, place);
        assert!(!error.contains("hunter2"), "{error}");
    }
    assert_has(refusal(r#"{"a": "C:\Users"}"#, Json), "Windows path");
    assert_has(refusal("{“a”: 1}", Json), "curly quotes");
    assert_has(refusal("```json\n{}\n```", Json), "Markdown fence");
    assert_has(refusal("a:\u{a0}1\nb: 2", Yaml), "line 1 has a no-break space");
}

#[test]
fn a_file_that_is_no_config_says_why() {
    assert_has(refusal(" \n", Json), "is empty");
    assert_has(refusal("", Toml), "is empty");
    assert_has(refusal(r#"{"mcpServer": {}}"#, Json), "did you mean `mcpServers`");
    assert_has(refusal(r#"{"mcpServers": "none"}"#, Json), "must be a map or a list");
    assert_has(refusal("version: 2\nmcpServers: {}", Yaml), "format version 2");
    assert_has(refusal("mcpServers: {}\n---\nmcpServers: {}", Yaml), "second YAML document");
    assert_has(refusal("mcpServers: {}\nmcp: {exclued: [a]}", Yaml), "did you mean `excluded`");
    assert!(yaml("mcpServers:").servers.is_empty());
    let folder = tempfile::tempdir().unwrap();
    assert_has(loader().load(folder.path().join("absent.json")).unwrap_err(), "absent.json: cannot be read");
    assert_has(loader().load(write(folder.path(), "a.yml", b"a: 1\nb: caf\xe9")).unwrap_err(), "line 2 is not UTF-8");
}

#[test]
fn size_nesting_and_aliases_are_bounded() {
    assert_has(refusal(&" ".repeat(17 << 20), Json), "limit of 16 MiB");
    for depth in [70, 100_000] {
        let nested = "[".repeat(depth) + &"]".repeat(depth);
        for (text, format) in [
            (nested.clone(), Json),
            (nested.clone(), Yaml),
            (format!("a = {nested}"), Toml),
            ("- ".repeat(depth), Yaml),
        ] {
            assert_has(refusal(&text, format), "config:1:");
        }
    }
    let chain = |copies: usize| {
        (1..100).fold("a0: &a0 x\n".to_owned(), |text, n| {
            format!("{text}a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(copies))
        })
    };
    assert_has(refusal(&chain(9), Yaml), "aliases add more");
    assert_has(refusal(&chain(1), Yaml), "levels deep");
    assert_has(refusal("a: &a [*a]", Yaml), "inside its own anchor");
}

#[test]
fn a_cut_or_garbled_file_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, format) in
        [("gemini.json", Json), ("julep.yaml", Yaml), ("weft.yaml", Yaml), ("codex-config.toml", Toml)]
    {
        for _ in 0..200 {
            let mut text: Vec<char> = sample(name).chars().collect();
            let at = random.usize(..text.len());
            text[at] = random.choice("é{}[]$*&:\"\n~".chars().collect::<Vec<_>>()).unwrap();
            text.truncate(if random.bool() { at + 1 } else { text.len() });
            match loader().parse(&String::from_iter(text), format) {
                Ok(config) => assert_eq!(config.summary().servers.len(), config.servers.len()),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Config),
            }
        }
    }
}

#[test]
fn ten_thousand_servers_load_and_merge() {
    let entries: String = (0..10_000).map(|n| format!("  s{n}: {{command: a, args: ['${{DOCS_KEY}}']}}\n")).collect();
    let start = Instant::now();
    let config = yaml(&format!("mcpServers:\n{entries}"));
    assert_eq!(config.clone().merge(config).servers.len(), 10_000);
    assert!(start.elapsed() < Duration::from_secs(60));
}

#[test]
fn a_later_config_replaces_a_server_in_its_place() {
    let first = yaml("mcpServers: {a: {command: old, prefix: p}, b: {command: b}}\ngateway: {port: 1}");
    let merged = first.merge(yaml("mcpServers: {c: {command: c}, b: {command: b}}\ngateway: {port: 2}"));
    let merged = merged.merge(Config::default().server("a", Server::stdio("new")));
    assert_eq!(names(&merged), ["a", "b", "c"]);
    assert_eq!(merged.servers[0].1, Server::stdio("new"));
    assert_eq!(merged.warnings, [r#"server "a" is in two configs; the later one is used"#]);
    assert_eq!(merged.section("gateway").unwrap().unwrap()["port"], 2);
}

//! Variables, inputs, `.env` files and sections.

use crate::{assert_has, entry, fault, loader, pairs, process, remote, write, yaml};
use mcp_client::config::Format;
use serde_json::json;

#[test]
fn variables_expand_once() {
    let loader = loader().variable("A", "a").variable("EMPTY", "").variable("AGAIN", "~/${A}");
    for (text, expected) in [
        ("${A}${env:A}-${{ secrets.A }}", "aa-a"),
        ("${UNSET:-x} ${EMPTY:-y} ${A:-z} ${UNSET:-${A}} <${EMPTY}${UNSET:-}>", "x y a a <>"),
        ("${AGAIN}", "~/${A}"),
        ("~/a/~/b", "/home/me/a/~/b"),
        ("$${A}", "${A}"),
    ] {
        assert_eq!(loader.expand(text).unwrap(), expected);
    }
    for literal in ["pa$$word", "$A", "~me", "${1} ${f%.*} ${f:0:2} ${", "{env:A}", r#"{"a": {}}$"#] {
        assert_eq!(loader.expand(literal).unwrap(), literal);
    }
    for wrong in ["${UNSET}", "${A:-", "${command:pick}", &("${U:-".repeat(10_000) + &"}".repeat(10_000))] {
        assert!(loader.expand(wrong).is_err());
    }
}

#[test]
fn bare_variables_expand_in_dialects_that_have_them() {
    let config = yaml("systemPrompt: hi\nmcpServers: {a: {command: a, args: [$DOCS_KEY/x, pa$$word, $5]}}");
    assert_eq!(process(&config.servers[0].1).args, ["docs-key/x", "pa$$word", "$5"]);
}

#[test]
fn an_unset_variable_fails_its_server_unless_that_is_disabled() {
    let mut written = json!({"type": "http", "url": "https://a.example.com", "headers": {"X-Key": "${UNSET}"}});
    assert_has(fault(&entry(written.clone())), "`headers.X-Key`: the variable UNSET is not set");
    written["enabled"] = false.into();
    let server = entry(written.clone());
    let summary = server.summary("one");
    assert_eq!((summary.enabled, summary.transport, summary.error, summary.warnings), (false, "http", None, vec![]));
    assert_has(fault(&server), "UNSET");
    assert!(!loader().entry(&written).unwrap().enabled);
}

#[test]
fn an_input_comes_from_the_caller_a_variable_or_its_default() {
    let text = r#"{"inputs": [{"id": "c", "default": "3"}], "servers": {"s": {"url": "${input:a}${input:api-key}${input:c}"}}}"#;
    let loader = loader().input("a", "1");
    assert_has(fault(&loader.parse(text, Format::Json).unwrap().servers[0].1), "set the variable WEFT_INPUT_API_KEY");
    let config = loader.variable("WEFT_INPUT_API_KEY", "2").parse(text, Format::Json).unwrap();
    assert_eq!(remote(&config.servers[0].1).url, "123");
}

#[test]
fn an_env_file_keeps_its_values_as_typed() {
    let folder = tempfile::tempdir().unwrap();
    let config = write(folder.path(), "mcp.json", r#"{"mcpServers": {"a": {"command": "a", "envFile": ".env"}}}"#);
    let load = || loader().load(&config).unwrap().servers.remove(0).1;
    assert_has(fault(&load()), "`envFile`: .env: cannot be read");
    write(
        folder.path(),
        ".env",
        "\u{feff}# note\r\nexport A = pa$$word # why\r\nB=C:\\new dir\n\nC=\"x\\ny\nz\"\nD='#'\nE=\n",
    );
    let expected = [("A", "pa$$word"), ("B", r"C:\new dir"), ("C", "x\ny\nz"), ("D", "#"), ("E", "")];
    assert_eq!(pairs(&process(&load()).env), expected);
    write(folder.path(), ".env", "A=1\nhunter2\nB=2");
    assert!(fault(&load()).ends_with(".env: line 2 is not NAME=VALUE"));
}

#[test]
fn a_section_is_expanded_and_hidden() {
    let config = yaml("mcpServers: {}\ngateway: {token: '${DOCS_KEY}', port: 80, pin: 0123}\nother: {a: '${UNSET}'}");
    assert_eq!(config.section("gateway").unwrap(), Some(json!({"token": "docs-key", "port": 80, "pin": "0123"})));
    assert_eq!(config.section("absent").unwrap(), None);
    assert_has(config.section("other").unwrap_err(), "the variable UNSET is not set");
    assert!(!format!("{config:?}").contains("docs-key"));
}

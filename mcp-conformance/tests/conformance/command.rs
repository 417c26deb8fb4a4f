use crate::{program, recorder::connect, sample::endpoint};
use mcp_conformance::sample::{Era, Sample};
use mcp_protocol::transport::Connect;
use mcp_transport_http::StreamableHttp;
use mcp_transport_stdio::Stdio;
use serde_json::{Value, json};
use std::fs;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

/// The exit code, stdout and stderr.
async fn run(arguments: &[&str]) -> (i32, String, String) {
    let output = Command::new(program()).args(arguments).output().await.unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

async fn add(transport: impl Connect, b: i64) -> Result<String, String> {
    let client = connect(transport).await;
    client.list_tools().await.unwrap();
    let sum = client.call("add", json!({"a": 3, "b": b})).await;
    client.close().await;
    sum.map(|sum| sum.text().into_owned()).map_err(|why| why.to_string())
}

#[tokio::test]
async fn a_session_is_recorded_then_run_then_replayed() {
    let (legacy, modern) = (Sample::new(Era::Legacy), Sample::new(Era::Modern));
    let servers = [legacy.http().await.unwrap(), modern.http().await.unwrap(), legacy.sse().await.unwrap()];
    for server in [
        &["--", &program(), "sample", "--era", "legacy"][..],
        &["--", &program(), "sample"],
        &["--url", servers[0].url(), "--header", "Authorization: Bearer not-for-the-file"],
        &["--url", servers[1].url()],
        &["--url", servers[2].url(), "--sse"],
    ] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("f.jsonl").display().to_string();
        assert_eq!(add(Stdio::new(program()).args(["record", "--out", &file]).args(server), 5).await.unwrap(), "8");
        let text = fs::read_to_string(&file).unwrap();
        assert!(text.contains("recorded from weft-sample") && !text.contains("not-for-the-file"), "{text}");

        let (code, table, _) = run(&["run", &file, "--transport", "memory,http-json"]).await;
        assert_eq!(code, 0, "{table}\n{text}");

        let replay = || Stdio::new(program()).args(["replay", &file]);
        assert_eq!(add(replay(), 5).await.unwrap(), "8");
        assert!(add(replay(), 6).await.unwrap_err().contains("the recording has no answer"));

        let mut http = Command::new(program());
        http.args(["replay", &file, "--http"]).stdout(std::process::Stdio::piped()).kill_on_drop(true);
        let mut http = http.spawn().unwrap();
        let url = BufReader::new(http.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
        assert_eq!(add(StreamableHttp::new(endpoint(&url)), 5).await.unwrap(), "8");
    }
}

#[tokio::test]
async fn a_failure_shows_in_the_exit_code_and_every_report() {
    let folder = tempfile::tempdir().unwrap();
    let [file, junit] = ["a&b.jsonl", "junit.xml"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&file, include_str!("../../recordings/contract/call-legacy.jsonl").to_owned() + "{\"fails\":1}\n")
        .unwrap();
    let (code, table, _) = run(&["run", &file, "--transport", "memory", "--junit", &junit]).await;
    assert!(code == 1 && table.contains("a&b.jsonl:5 at the transport level"), "{table}");
    let xml = fs::read_to_string(junit).unwrap();
    assert!(xml.contains(r#"tests="4" failures="4""#) && xml.contains("a&amp;b.jsonl"), "{xml}");
    let report: Value = serde_json::from_str(&run(&["run", &file, "--transport", "sse", "--json"]).await.1).unwrap();
    assert_eq!((&report["success"], &report["runs"][0]["line"]), (&json!(false), &json!(5)));
}

#[tokio::test]
async fn running_nothing_is_no_success() {
    for (arguments, code, cause) in [
        (&["run", "--filter", "no such case"][..], 1, "no case was run"),
        (&["run", "--filter", "http/cookies", "--transport", "memory"], 1, "no case was run"),
        (&["run", "--transport", "pigeon"], 2, "there are memory, stdio"),
        (&["run", "missing.jsonl"], 2, "missing.jsonl: "),
        (&["replay", "Cargo.toml"], 2, "Cargo.toml:1: not JSON"),
    ] {
        let (found, _, stderr) = run(arguments).await;
        assert!(found == code && stderr.contains(cause), "{arguments:?}: {found} {stderr}");
    }
}

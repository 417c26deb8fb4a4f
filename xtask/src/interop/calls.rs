//! Through the `weft` command, each server settles on the right transport and revision, and answers a real call.

use super::servers::{NOTE, Servers};
use crate::outcome::Outcome;
use crate::process::Run;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::{path::Path, process::Command};

const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";

/// A tool, its arguments, and a part of its answer.
type Call = (&'static str, Value, &'static str);

pub(super) fn check(weft: &Path, servers: &Servers) -> Result<Vec<Outcome>> {
    let sum: Call = ("get-sum", json!({ "a": 1200, "b": 34 }), "1234");
    let add: Call = ("add", json!({ "a": 1200, "b": 34 }), "1234");
    let read: Call = ("read_text_file", json!({ "path": servers.note }), NOTE);
    let noon = json!({ "source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo" });
    let convert: Call = ("convert_time", noon, "T21:00:00+09:00");
    let expected = [
        ("everything", "stdio", LEGACY, &sum),
        ("everything-http", "http", LEGACY, &sum),
        ("everything-sse", "sse", LEGACY, &sum),
        ("everything-bare", "sse", LEGACY, &sum),
        ("files", "stdio", LEGACY, &read),
        ("time", "stdio", LEGACY, &convert),
        ("time-old", "stdio", "2024-11-05", &convert),
        ("time-uvx", "stdio", MODERN, &convert),
        ("sdk", "stdio", MODERN, &add),
        ("sdk-http", "http", MODERN, &add),
        ("fast", "stdio", MODERN, &add),
        ("fast-http", "http", MODERN, &add),
    ];

    let weft = |words: &[&str]| {
        let mut weft = Command::new(weft);
        weft.arg("--config").arg(&servers.config).args(words);
        weft
    };
    // Both commands fail if any server does, and say which in their output.
    let status: Value = serde_json::from_slice(&weft(&["status", "--json"]).output()?.stdout)?;
    let calls = servers.stage.folder.join("calls.jsonl");
    let line = |(server, .., (tool, arguments, _)): &(&str, &str, &str, &Call)| {
        format!("{}\n", json!({ "tool": format!("{server}__{tool}"), "arguments": arguments }))
    };
    fs::write(&calls, expected.iter().map(line).collect::<String>())?;
    let answers = String::from_utf8(weft(&["batch"]).stdin(File::open(calls)?).output()?.stdout)?;

    let mut answers = answers.lines();
    let mut outcomes = Vec::new();
    for (server, transport, revision, (.., part)) in expected {
        let outcome = settled(&status, server, transport, revision).and(answered(answers.next(), part));
        outcomes.push((format!("{server}: {transport}, {revision}"), outcome));
    }
    let typed = weft(&["call", "sdk__add", "a=1200", "b=34"]).read().and_then(|sum| {
        ensure!(sum == "1234\n", "it printed {sum:?}");
        Ok(())
    });
    outcomes.push(("weft call, with arguments typed by a real schema".into(), typed));
    Ok(outcomes)
}

fn settled(status: &Value, server: &str, transport: &str, revision: &str) -> Result<()> {
    let mut entries = status["servers"].as_array().into_iter().flatten();
    let entry = entries.find(|entry| entry["name"] == server).context("no status")?;
    ensure!(entry["transport"] == transport && entry["revision"] == revision, "its status is {entry}");
    Ok(())
}

fn answered(line: Option<&str>, part: &str) -> Result<()> {
    let answer: Value = serde_json::from_str(line.context("no answer")?)?;
    let is_right = answer["is_error"] == false && answer["text"].as_str().is_some_and(|text| text.contains(part));
    ensure!(is_right, "expected {part:?} in {answer}");
    Ok(())
}

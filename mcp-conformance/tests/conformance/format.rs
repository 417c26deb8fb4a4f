use crate::rig;
use mcp_conformance::{Recording, Suite};
use proptest::prelude::*;

const HEADER: &str = r#"{"mcp_recording":1,"purpose":"A test","origin":"written","revision":"2025-11-25"}"#;
const PING: &str = r#"{"client":{"jsonrpc":"2.0","id":1,"method":"ping"}}"#;

#[test]
fn a_malformed_step_gets_its_line_and_cause() {
    for (step, cause) in [
        (r#"{"client":{"id":1}"#, "not JSON"),
        ("[]", "a step is a JSON object"),
        (r#"{"clinet":{}}"#, "exactly one of: client, server"),
        (r#"{"client":{},"server":{}}"#, "exactly one of"),
        (r#"{"client":{},"haeders":{}}"#, "unknown field `haeders`"),
        (r#"{"server":"text"}"#, "a message is a JSON object"),
        (r#"{"fault":"fire"}"#, "expected `disconnect`"),
        (r#"{"call":{"method":"ping"}}"#, "an id and a method"),
        (r#"{"server":{},"times":999999999999}"#, "at most 256 MiB"),
        (r#"{"client":{"params":1},"drop_within":1}"#, "a request with arguments"),
    ] {
        let error = Recording::parse("f.jsonl", &format!("{HEADER}\n\n{PING}\n{step}\n")).unwrap_err().to_string();
        assert!(error.starts_with("f.jsonl:4: ") && error.contains(cause), "{step}: {error}");
    }
}

#[test]
fn a_bad_header_is_refused() {
    for (text, cause) in [
        (String::new(), "it is empty"),
        (PING.to_owned(), "starts with a header"),
        (HEADER.replace(":1,", r#":2,"new":1,"#), "version 2, and this program reads version 1"),
        (HEADER.replace("2025-11-25", "2031-01-01"), "unknown protocol revision"),
        (HEADER.replace('}', r#","needs":["magic"]}"#), "unknown variant `magic`"),
    ] {
        let error = Recording::parse("f.jsonl", &text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_file_is_read_as_windows_editors_save_it() {
    let text = format!("\u{feff}{HEADER}\r\n{PING}\r\n");
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(Recording::load(&file).unwrap().purpose(), "A test");
    }
}

#[tokio::test]
async fn a_case_that_does_not_hold_fails_at_its_line() {
    let answer = r#"{"server":{"jsonrpc":"2.0","id":1,"result":{}}}"#;
    for (steps, line, cause) in [
        (format!("{PING}\n{answer}\n{{\"fails\":1}}"), 5, "1 did not fail"),
        (format!("{PING}\n{{\"fault\":\"disconnect\"}}"), 4, "failed, and no step expects that"),
        (
            r#"{"call":{"jsonrpc":"2.0","id":1,"method":"ping"}}"#.to_owned() + "\n" + &PING.replace('1', "2"),
            4,
            "another message",
        ),
        (PING.replace("}}", r#"},"with":{"/method":"pong"}}"#), 3, r#"at /method: expected "pong", found "ping""#),
    ] {
        let case = Recording::parse("case", &format!("{HEADER}\n{{\"handshake\":{{}}}}\n{steps}")).unwrap();
        let report = Suite::new([case]).run(&[rig("memory")]).await;
        let (_, failure) = report.failures().next().expect(&steps);
        assert!(failure.line == line && failure.message.contains(cause), "{steps}: {failure:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_case_is_read_or_refused_with_a_line(at in any::<prop::sample::Index>(), damage in ".{0,3}") {
        let mut text = include_str!("../../recordings/http/session-renewed-404.jsonl").to_owned();
        let at = at.index(text.len());
        text.replace_range(at..=at, &damage);
        match Recording::parse("case", &text) {
            Ok(recording) => drop(mcp_conformance::Playback::new(&recording)),
            Err(error) => prop_assert_eq!(error.line(), Some(text[..at].matches('\n').count() + 1)),
        }
    }
}

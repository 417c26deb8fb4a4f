//! Any text is a recording, or gets an error that is safe to print and names a line that exists.
#![no_main]

use mcp_conformance::Recording;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Recording::parse("fuzz", text) {
        Ok(recording) => assert!(recording.levels().count() > 0),
        Err(error) => {
            assert!(error.line().is_none_or(|line| (1..=text.lines().count()).contains(&line)));
            assert!(!error.to_string().contains(['\u{1b}', '\u{7}', '\u{9b}']), "{error:?}");
        }
    }
});

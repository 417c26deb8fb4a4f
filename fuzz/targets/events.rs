//! Any bytes, in pieces of any size, give the events, id and delay that the HTML standard's algorithm does.
#![no_main]

use bytes::Bytes;
use mcp_transport_http::events::EventParser;
use std::{mem, time::Duration};

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    events: Vec<(String, String)>,
    last_id: String,
    retry: Option<Duration>,
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [piece_size, limit, bytes @ ..] = input else { return };
    let (piece_size, limit) = (usize::from(*piece_size) + 1, usize::from(*limit));
    let expected = by_the_standard(&String::from_utf8_lossy(bytes));
    assert_eq!(by_the_guard(bytes, piece_size, usize::MAX).as_ref(), Some(&expected));
    match by_the_guard(bytes, piece_size, limit) {
        Some(outcome) => assert_eq!(outcome, expected),
        None => assert!(bytes.len() > limit),
    }
});

fn by_the_guard(bytes: &[u8], piece_size: usize, limit: usize) -> Option<Outcome> {
    let (mut parser, mut events) = (EventParser::new(limit), Vec::new());
    for mut piece in bytes.chunks(piece_size).map(Bytes::copy_from_slice) {
        while let Some(event) = parser.parse(&mut piece).ok()? {
            assert!(event.data.len() <= limit);
            events.push((event.name.into(), String::from_utf8_lossy(&event.data).into()));
        }
    }
    Some(Outcome { events, last_id: parser.last_id().unwrap_or_default().into(), retry: parser.retry() })
}

/// But for two things: an event with empty data is skipped, and a delay counts from the end of its block.
fn by_the_standard(text: &str) -> Outcome {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
    let (mut outcome, mut name, mut id, mut retry, mut data) = (Outcome::default(), "", "", None, Vec::new());
    for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "data" => data.push(value),
            "event" => name = value,
            "id" if !value.contains('\0') => id = value,
            "retry" if value.bytes().all(|byte| byte.is_ascii_digit()) => retry = value.parse().ok().or(retry),
            _ if line.is_empty() => {
                (outcome.last_id, outcome.retry) = (id.into(), retry.map(Duration::from_millis));
                let name = Some(mem::take(&mut name)).filter(|name| !name.is_empty()).unwrap_or("message");
                let data = Some(mem::take(&mut data).join("\n")).filter(|data| !data.is_empty());
                outcome.events.extend(data.map(|data| (name.into(), data)));
            }
            _ => {}
        }
    }
    outcome
}

//! The event guard, against a plain reading of the standard.

use bytes::Bytes;
use mcp_transport_http::events::EventParser;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The events that have data, the last id, and the delay in milliseconds.
type Reading = (Vec<(String, String)>, String, Option<u128>);

fn by_the_standard(stream: &[u8]) -> Reading {
    let text = String::from_utf8_lossy(stream).replace("\r\n", "\n").replace('\r', "\n");
    let mut reading = Reading::default();
    let (mut name, mut data, mut id, mut retry) = ("", Vec::new(), "", None);
    for line in
        text.strip_prefix('\u{feff}').unwrap_or(&text).split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'))
    {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        match (field, value.strip_prefix(' ').unwrap_or(value)) {
            _ if line.is_empty() => {
                if !data.join("\n").is_empty() {
                    reading.0.push((if name.is_empty() { "message" } else { name }.into(), data.join("\n")));
                }
                (name, data, reading.1, reading.2) = ("", Vec::new(), id.into(), retry);
            }
            ("event", value) => name = value,
            ("data", value) => data.push(value),
            ("id", value) if !value.contains('\0') => id = value,
            ("retry", value) => retry = value.parse::<u64>().ok().map(u128::from).or(retry),
            _ => {}
        }
    }
    reading
}

fn by_the_guard(stream: &[u8], chunk: usize) -> Reading {
    let (mut parser, mut events) = (EventParser::new(1 << 26), Vec::new());
    for mut input in stream.chunks(chunk).map(Bytes::copy_from_slice) {
        while let Some(event) = parser.parse(&mut input).unwrap() {
            events.push((event.name.into(), String::from_utf8_lossy(&event.data).into_owned()));
        }
    }
    (events, parser.last_id().unwrap_or_default().into(), parser.retry().map(|retry| retry.as_millis()))
}

const PIECES: &[&[u8]] = &[
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b"\ndata: ",
    b"data",
    b"\nid:",
    b"\nevent: ",
    b"\nretry: ",
    b":",
    b" ",
    b"7",
    b"{}",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\xc3\xa9",
    &[b'x'; 300],
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_stream_in_any_chunks_reads_as_the_standard_says(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40), chunk in 1..400usize) {
        let stream = pieces.concat();
        prop_assert_eq!(by_the_guard(&stream, chunk), by_the_standard(&stream));
    }
}

#[test]
fn a_block_of_many_lines_takes_linear_time() {
    let stream = format!("{}\n", ":\ndata: 1\nid: 2\n".repeat(50_000));
    let began = std::time::Instant::now();
    assert!(by_the_guard(stream.as_bytes(), stream.len()) == by_the_standard(stream.as_bytes()));
    assert!(began.elapsed().as_secs() < 30);
}

use crate::block_on;
use bytes::Bytes;
use futures::{SinkExt, StreamExt};
use mcp_protocol::transport::{Limits, LineReader, LineWriter, TransportError, TransportErrorKind};
use proptest::prelude::*;
use tokio::io::AsyncWriteExt;

/// Reads `input`, delivered in pieces whose sizes cycle through `sizes`.
fn lines(input: Vec<u8>, sizes: Vec<usize>, limit: usize) -> Vec<Result<Bytes, TransportError>> {
    block_on(async {
        let (mut near, far) = tokio::io::duplex(1 << 20);
        tokio::spawn(async move {
            let (mut rest, mut sizes) = (&input[..], sizes.into_iter().cycle());
            while !rest.is_empty() {
                let piece = rest.split_off(..sizes.next().unwrap().min(rest.len())).unwrap();
                let _ = near.write_all(piece).await;
                tokio::task::yield_now().await;
            }
        });
        let mut limits = Limits::default();
        limits.max_message_bytes = limit;
        LineReader::new(far, limits).collect().await
    })
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn any_chunking_gives_the_same_lines(
        sent in prop::collection::vec("\\{[a-zé世 ]{0,40}\\}", 1..12),
        sizes in prop::collection::vec(1..30_usize, 1..5),
        (bom, crlf, terminated) in any::<(bool, bool, bool)>(),
    ) {
        let ending = if crlf { "\r\n" } else { "\n" };
        let input = [if bom { "\u{feff}" } else { "" }, &sent.join(ending), if terminated { ending } else { "" }].concat();
        let longest = sent.iter().map(String::len).max().unwrap();
        let read: Vec<_> = lines(input.into(), sizes, longest).into_iter().map(Result::unwrap).collect();
        prop_assert_eq!(read, sent);
    }
}

#[test]
fn a_line_past_the_limit_ends_the_stream_and_names_the_setting() {
    for input in ["ok\n123456789\nlater\n", "ok\nnever-ending-line-with-no-break"] {
        let read = lines(input.into(), vec![3], 8);
        let [Ok(_), Err(error)] = &read[..] else { panic!("{read:?}") };
        assert_eq!(error.kind(), TransportErrorKind::Limit);
        assert!(error.to_string().contains("max_message_bytes"));
    }
}

#[test]
fn content_length_framing_is_named() {
    let read = lines(b"Content-Length: 2\r\n\r\n{}".into(), vec![64], 64);
    assert!(matches!(&read[..], [Err(error)] if error.to_string().contains("Content-Length")));
}

#[test]
fn line_breaks_inside_a_frame_are_written_as_spaces() {
    let mut output = Vec::new();
    block_on(LineWriter::new(&mut output).send("{\r\n\"a\": 1\n}".into())).unwrap();
    assert_eq!(output, b"{  \"a\": 1 }\n");
}

#[tokio::test]
async fn a_last_message_with_no_line_break_counts_only_if_it_is_whole() {
    let whole = r#"{"jsonrpc":"2.0","id":1,"result":{"a":[1.5,"b"]}}"#;
    for end in 1..=whole.len() {
        let lines = LineReader::new(&whole.as_bytes()[..end], Limits::default()).count().await;
        assert_eq!(lines, usize::from(end == whole.len()), "{}", &whole[..end]);
    }
}

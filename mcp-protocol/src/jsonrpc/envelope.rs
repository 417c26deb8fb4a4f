//! Finds the top-level members of a message without decoding their values.

use crate::json::open::Key;
use bytes::Bytes;
use serde::{Deserialize, de::IgnoredAny};
use std::ops::Range;

/// Where each member's value lies in the frame. A `null` counts as absent, except as a result.
#[derive(Debug, Default)]
pub(super) struct Envelope {
    pub(super) id: Option<Range<usize>>,
    pub(super) method: Option<Range<usize>>,
    pub(super) params: Option<Range<usize>>,
    pub(super) result: Option<Range<usize>>,
    pub(super) error: Option<Range<usize>>,
    /// It has a `jsonrpc` member.
    pub(super) versioned: bool,
    /// It has a member that JSON-RPC does not define.
    pub(super) foreign: bool,
}

/// How much of a frame to read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scan {
    /// Once the id is known, take a result to fill the rest of the frame, unread. The one pass that decodes it will
    /// find out if it does not.
    UntilResult,
    Whole,
}

impl Envelope {
    /// Reads the object that `frame` starts with.
    pub(super) fn scan(frame: &[u8], scan: Scan) -> Option<Self> {
        let mut cursor = Cursor { frame, at: 0 };
        let mut envelope = Self::default();
        cursor.eat(b'{')?;
        loop {
            let Key(key) = cursor.read()?;
            cursor.eat(b':')?;
            if scan == Scan::UntilResult && key == "result" && envelope.is_routable() && cursor.peek() == Some(b'{') {
                envelope.result = Some(cursor.at..frame.trim_ascii_end().len() - 1);
                return Some(envelope);
            }
            let value = cursor.skip()?;
            let present = (&frame[value.clone()] != b"null").then(|| value.clone());
            match &*key {
                "jsonrpc" => envelope.versioned = true,
                "id" => envelope.id = present,
                "method" => envelope.method = present,
                "params" => envelope.params = present,
                "result" => envelope.result = Some(value),
                "error" => envelope.error = present,
                _ => envelope.foreign = true,
            }
            if cursor.eat(b',').is_none() {
                return cursor.eat(b'}').map(|()| envelope);
            }
        }
    }

    fn is_routable(&self) -> bool {
        self.versioned && self.id.is_some() && self.method.is_none()
    }
}

/// The items of the array in `frame`, one at a time: a list of them could be many times its size.
pub(super) fn batch_items(frame: &Bytes) -> Option<impl Iterator<Item = Bytes> + use<>> {
    let mut cursor = Cursor { frame, at: 0 };
    cursor.peek().filter(|first| *first == b'[')?;
    let (mut at, frame) = (cursor.skip()?.start + 1, frame.clone());
    Some(std::iter::from_fn(move || {
        let mut cursor = Cursor { frame: &frame, at };
        let item = cursor.skip()?;
        cursor.eat(b',');
        at = cursor.at;
        Some(frame.slice(item))
    }))
}

/// Steps over punctuation, and has serde_json step over values.
struct Cursor<'a> {
    frame: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn peek(&mut self) -> Option<u8> {
        let rest = self.frame[self.at..].trim_ascii_start();
        self.at = self.frame.len() - rest.len();
        rest.first().copied()
    }

    fn eat(&mut self, punctuation: u8) -> Option<()> {
        (self.peek()? == punctuation).then(|| self.at += 1)
    }

    fn read<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_slice(&self.frame[self.at..]).into_iter();
        let value = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(value)
    }

    fn skip(&mut self) -> Option<Range<usize>> {
        self.peek()?;
        let start = self.at;
        self.read().map(|IgnoredAny| start..self.at)
    }
}

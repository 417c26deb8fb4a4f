//! Finds the top-level members of a message without decoding their values.

use crate::json::utf8;
use bytes::Bytes;
use serde::de::IgnoredAny;
use std::{borrow::Cow, ops::Range};

/// Where each member's value lies in the frame. A `null` counts as absent, except as a result.
#[derive(Debug, Clone, Default)]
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
    /// Jump over a result that is an object, to the last `}` that could close it. The one pass that decodes the
    /// result will find out if that was wrong.
    AroundResult,
    Whole,
}

impl Envelope {
    /// Reads the object that `frame` starts with.
    pub(super) fn scan(frame: &[u8], scan: Scan) -> Option<Self> {
        let mut cursor = Cursor { frame, at: 0 };
        cursor.eat(b'{')?;
        Self::default().read_members(cursor, scan)
    }

    fn read_members(mut self, mut cursor: Cursor<'_>, scan: Scan) -> Option<Self> {
        loop {
            let key = cursor.key()?;
            if scan == Scan::AroundResult && *key == *b"result" && cursor.peek() == Some(b'{') {
                match self.clone().jump_over_result(&cursor).filter(Self::is_routable) {
                    Some(whole) => return Some(whole),
                    // It may be cut short, which its caller should hear rather than wait.
                    None if self.is_routable() => return Some(self),
                    None => {}
                }
            }
            let value = cursor.skip()?;
            let present = (&cursor.frame[value.clone()] != b"null").then(|| value.clone());
            match &*key {
                b"jsonrpc" => self.versioned = true,
                b"id" => self.id = present,
                b"method" => self.method = present,
                b"params" => self.params = present,
                b"result" => self.result = Some(value),
                b"error" => self.error = present,
                _ => self.foreign = true,
            }
            if cursor.eat(b',').is_none() {
                return cursor.eat(b'}').map(|()| self);
            }
        }
    }

    fn jump_over_result(mut self, &Cursor { frame, at: start }: &Cursor<'_>) -> Option<Self> {
        let last = frame.trim_ascii_end().len() - 1;
        let mut cursor = Cursor { frame, at: start + frame[start..last].iter().rposition(|byte| *byte == b'}')? + 1 };
        self.result = Some(start..cursor.at);
        match cursor.eat(b',') {
            Some(()) => self.read_members(cursor, Scan::Whole),
            None => cursor.eat(b'}').map(|()| self),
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

/// Steps over punctuation and values.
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

    /// Reads a member's name, and the colon after it.
    fn key(&mut self) -> Option<Cow<'a, [u8]>> {
        let quoted = &self.frame[self.skip()?];
        let [b'"', name @ .., b'"'] = quoted else { return None };
        self.eat(b':')?;
        Some(if name.contains(&b'\\') { unescaped(quoted).into() } else { name.into() })
    }

    fn skip(&mut self) -> Option<Range<usize>> {
        self.peek()?;
        let (start, rest) = (self.at, &self.frame[self.at..]);
        self.at += plain_length(rest).or_else(|| length(rest))?;
        Some(start..self.at)
    }
}

/// The length of the short, plain string or integer that `json` starts with. Most of an envelope is those, and setting
/// up a parser for each costs more than the rest of routing.
fn plain_length(json: &[u8]) -> Option<usize> {
    let (first, rest) = json[..json.len().min(24)].split_first()?;
    match first {
        b'"' => {
            let end = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
            (rest[end] == b'"').then_some(end + 2)
        }
        b'1'..=b'9' => {
            let end = rest.iter().position(|byte| !byte.is_ascii_digit())?;
            matches!(rest[end], b',' | b'}').then_some(end + 1)
        }
        _ => None,
    }
}

/// The length of the value that `json` starts with.
#[inline(never)]
fn length(json: &[u8]) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

#[cold]
fn unescaped(quoted: &[u8]) -> Vec<u8> {
    serde_json::from_str::<String>(&utf8(quoted)).unwrap_or_default().into()
}

//! Replaces what is not Unicode with U+FFFD.

use memchr::memmem::Finder;
use std::{borrow::Cow, sync::LazyLock};

/// `bytes` as text. The common, valid case is checked with SIMD and not copied.
pub(crate) fn utf8(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// `json` without unpaired surrogate escapes, which JavaScript writes for a string cut inside an emoji.
pub(super) fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(br"\u"));
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    let mut repaired = Cow::Borrowed(json);
    let mut paired = None;
    for at in ESCAPE.find_iter(json.as_bytes()) {
        let Some(first @ 0xD800..=0xDFFF) = unit(at) else { continue };
        let backslashes_before = json[..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
        if backslashes_before % 2 == 1 || paired == Some(at) {
            continue;
        }
        if first < 0xDC00 && matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) {
            paired = Some(at + 6);
        } else {
            repaired.to_mut().replace_range(at..at + 6, r"\ufffd");
        }
    }
    repaired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unpaired_surrogates_are_replaced() {
        for (json, expected) in [
            (r"\ud83d\ude00 \u00e9", r"\ud83d\ude00 \u00e9"),
            (r"cut \ud83d", r"cut \ufffd"),
            (r"\uDE00\ud83d\ud83d\ude00", r"\ufffd\ufffd\ud83d\ude00"),
            (r"\\ud83d \\\ud83d", r"\\ud83d \\\ufffd"),
            (r"\ud8é", r"\ud8é"),
        ] {
            assert_eq!(without_lone_surrogates(json), expected);
        }
    }
}

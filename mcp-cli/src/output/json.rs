//! JSON that is one line, and harmless on a terminal.

use mcp_client::Error;
use mcp_client::protocol::{Json, Object};
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{self, Write};

/// Appends `value` and a line break.
pub(crate) fn push_json(output: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    let start = output.len();
    serde_json::to_writer(&mut *output, value)?;
    // The lead bytes of all that is replaced below. With no early exit, the loop is vectorised.
    let is_suspect = |byte: u8| byte < b' ' || matches!(byte, 0x7f | 0xc2 | 0xe2);
    if output[start..].iter().fold(false, |found, &byte| found | is_suspect(byte)) {
        let json = String::from_utf8(output.split_off(start)).map_err(io::Error::other)?;
        let mut copied = 0;
        for (at, found) in json.match_indices(is_unsafe) {
            output.extend(&json.as_bytes()[copied..at]);
            copied = at + found.len();
            // Below the space is only the white space between the tokens of a server's raw JSON.
            found.chars().filter(|c| *c > ' ').try_for_each(|c| write!(output, "\\u{:04x}", u32::from(c)))?;
        }
        output.extend(&json.as_bytes()[copied..]);
    }
    output.push(b'\n');
    Ok(())
}

/// What commands a terminal, reorders text or ends a line for some readers.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn error_json(error: &Error) -> Value {
    json!({"kind": error.kind().as_str(), "message": error.to_string(), "may_have_run": error.may_have_run()})
}

/// `own`, and then those members of a server's `item` that do not clash with it.
pub(crate) fn joined(own: Object, item: &impl Serialize) -> Object {
    let members = Json::of(item).to::<Object>().unwrap_or_default();
    let rest: Vec<_> = members.into_iter().filter(|(key, _)| own.get(key).is_none()).collect();
    own.into_iter().chain(rest).collect()
}

#[test]
fn raw_json_becomes_one_harmless_line_of_the_same_value() {
    let raw: Json = "{\r\n\t\"a\": \"\u{9b}2J \u{7f} \u{202e} \u{2028} \\u001b £ –\"\n}".parse().unwrap();
    let mut line = b"before\n".to_vec();
    push_json(&mut line, &raw).unwrap();
    assert_eq!(str::from_utf8(&line).unwrap(), "before\n{\"a\": \"\\u009b2J \\u007f \\u202e \\u2028 \\u001b £ –\"}\n");
}

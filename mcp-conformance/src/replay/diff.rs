//! Says how two JSON values differ.

use mcp_protocol::excerpt;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// More differences than this mean that it is another message altogether.
const MAX_SHOWN: usize = 6;

pub(super) fn brief(value: &Value) -> String {
    excerpt(value.to_string().as_bytes())
}

/// Fails, starting with `what`, unless the values are equal.
pub(super) fn same(what: &str, expected: &Value, found: &Value) -> Result<(), String> {
    let mut differences = Vec::new();
    walk("", Some(expected), Some(found), &mut differences);
    conclude(what, differences)
}

/// Fails unless `found` has what `with` asks for at each JSON pointer: a value, null for nothing, or a string that
/// `{"contains": TEXT}`.
pub(super) fn satisfies(what: &str, with: &Map<String, Value>, found: &Value) -> Result<(), String> {
    let mut differences = Vec::new();
    for (pointer, expected) in with {
        let here = found.pointer(pointer).filter(|here| !here.is_null());
        let part = expected["contains"].as_str().zip(here.and_then(Value::as_str));
        if !part.is_some_and(|(part, whole)| whole.contains(part)) {
            walk(pointer, Some(expected).filter(|expected| !expected.is_null()), here, &mut differences);
        }
    }
    conclude(what, differences).map_err(|why| format!("{why}\n  in {}", brief(found)))
}

/// What [`satisfies`] must find for nothing of `value` to be lost: each leaf, and the end of each array.
pub(super) fn leaves(value: &Value) -> Map<String, Value> {
    let within = |name: &str, part| {
        let name = name.replace('~', "~0").replace('/', "~1");
        leaves(part).into_iter().map(move |(pointer, leaf)| (format!("/{name}{pointer}"), leaf))
    };
    match value {
        Value::Null => Map::new(),
        Value::Object(members) => members.iter().flat_map(|(name, member)| within(name, member)).collect(),
        Value::Array(items) => {
            let leaves = items.iter().enumerate().flat_map(|(index, item)| within(&index.to_string(), item));
            leaves.chain([(format!("/{}", items.len()), Value::Null)]).collect()
        }
        leaf => Map::from_iter([(String::new(), leaf.clone())]),
    }
}

fn conclude(what: &str, mut differences: Vec<String>) -> Result<(), String> {
    if differences.len() > MAX_SHOWN {
        let more = differences.drain(MAX_SHOWN..).count();
        differences.push(format!("and {more} more"));
    }
    if differences.is_empty() { Ok(()) } else { Err(format!("{what}\n  {}", differences.join("\n  "))) }
}

fn walk(path: &str, expected: Option<&Value>, found: Option<&Value>, differences: &mut Vec<String>) {
    match (expected, found) {
        (Some(Value::Object(expected)), Some(Value::Object(found))) => {
            for name in expected.keys().chain(found.keys()).collect::<BTreeSet<_>>() {
                walk(&format!("{path}/{}", excerpt(name.as_bytes())), expected.get(name), found.get(name), differences);
            }
        }
        (Some(Value::Array(expected)), Some(Value::Array(found))) => {
            for index in 0..expected.len().max(found.len()) {
                walk(&format!("{path}/{index}"), expected.get(index), found.get(index), differences);
            }
        }
        _ if expected == found => {}
        // A typed field that held 1 is written 1.0.
        (Some(Value::Number(a)), Some(Value::Number(b))) if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() => {}
        _ => {
            let show = |value: Option<&Value>| value.map_or("nothing".into(), brief);
            differences.push(format!("at {path}: expected {}, found {}", show(expected), show(found)));
        }
    }
}

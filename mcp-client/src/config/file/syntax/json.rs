//! JSON, with comments and trailing commas.

use super::mistake::{Lines, Mistake, too_deep};
use crate::config::file::tree::{MAX_DEPTH, Member, Node};
use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let lines = Lines::of(text);
    // `["a" "b"]` could be one argument or two, and JSON5 reads "C:\Users" as "C:Users".
    let options =
        ParseOptions { allow_missing_commas: false, allow_extended_string_escapes: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)
        .map_err(|error| lines.mistake(error.range().start, error.kind().to_string().to_lowercase()))?;
    parsed.value.map_or(Ok(Node::Null), |value| convert(&value, &lines, 0))
}

fn convert(value: &Value<'_>, lines: &Lines<'_>, depth: usize) -> Result<Node, Mistake> {
    let child = |value| convert(value, lines, depth + 1);
    Ok(match value {
        Value::NullKeyword(_) => Node::Null,
        Value::StringLit(string) => Node::Quoted(string.value.as_ref().into()),
        Value::NumberLit(number) => Node::Bare(number.value.into()),
        Value::BooleanLit(boolean) => Node::Bare(boolean.value.to_string().into()),
        _ if depth >= MAX_DEPTH => return Err(lines.mistake(value.start(), too_deep())),
        Value::Array(array) => Node::List(array.elements.iter().map(child).collect::<Result<_, _>>()?),
        Value::Object(object) => {
            let members = object.properties.iter().map(|ObjectProp { name, value, .. }| {
                Ok(Member { key: name.as_str().into(), value: child(value)?, line: lines.line(name.start()) })
            });
            Node::Map(members.collect::<Result<_, _>>()?)
        }
    })
}

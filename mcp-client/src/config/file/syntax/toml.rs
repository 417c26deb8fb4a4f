//! TOML.

use super::mistake::{Lines, Mistake, too_deep};
use crate::config::file::tree::{MAX_DEPTH, Member, Node};
use toml::Spanned;
use toml::de::DeValue;

pub(super) fn parse(text: &str) -> Result<Node, Mistake> {
    let lines = Lines::of(text);
    let table = toml::de::DeTable::parse(text)
        .map_err(|error| lines.mistake(error.span().map_or(0, |span| span.start), error.message().into()))?;
    if table.get_ref().is_empty() {
        return Ok(Node::Null);
    }
    convert(&Spanned::new(table.span(), DeValue::Table(table.into_inner())), &lines, 0)
}

fn convert(value: &Spanned<DeValue<'_>>, lines: &Lines<'_>, depth: usize) -> Result<Node, Mistake> {
    let child = |value| convert(value, lines, depth + 1);
    Ok(match value.get_ref() {
        DeValue::String(string) => Node::Quoted(string.as_ref().into()),
        DeValue::Integer(integer) => Node::Bare(integer.to_string().into()),
        DeValue::Float(float) => Node::Bare(float.as_str().into()),
        DeValue::Boolean(boolean) => Node::Bare(boolean.to_string().into()),
        DeValue::Datetime(_) => Node::Quoted(lines.text[value.span()].into()),
        _ if depth >= MAX_DEPTH => return Err(lines.mistake(value.span().start, too_deep())),
        DeValue::Array(items) => Node::List(items.iter().map(child).collect::<Result<_, _>>()?),
        DeValue::Table(table) => {
            let members = table.iter().map(|(key, value)| {
                Ok(Member {
                    key: key.get_ref().as_ref().into(),
                    value: child(value)?,
                    line: lines.line(key.span().start),
                })
            });
            Node::Map(members.collect::<Result<_, _>>()?)
        }
    })
}

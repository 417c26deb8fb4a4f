//! What JSON, YAML and TOML all become. Unlike `serde_json::Value`, it keeps order, repeated keys and spelling.

use serde_json::{Number, Value};
use std::{collections::HashSet, rc::Rc};

/// Far deeper than any config, and shallow enough to walk by recursion.
pub(super) const MAX_DEPTH: usize = 64;

/// Cheap to clone, so that a YAML alias costs nothing.
#[derive(Clone, PartialEq)]
pub(super) enum Node {
    Null,
    Quoted(Rc<str>),
    /// A number, a boolean or unquoted YAML, as typed: where text is wanted, `1.10` must not become `1.1`.
    Bare(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[Member]>),
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) key: Rc<str>,
    pub(super) value: Node,
    pub(super) line: usize,
}

impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        (&self.key, &self.value) == (&other.key, &other.value)
    }
}

/// `key` without what differs between `exclude_tools`, `excludeTools` and `exclude-tools`.
pub(super) fn fold(key: &str) -> String {
    letters(key).collect()
}

/// Whether two keys [`fold`] to the same.
pub(super) fn same_key(one: &str, other: &str) -> bool {
    letters(one).eq(letters(other))
}

fn letters(key: &str) -> impl Iterator<Item = char> {
    key.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
}

/// Whether `key` is one of those that people use for comments.
pub(super) fn is_comment(key: &str) -> bool {
    ["//", "#", "$comment", "$schema", "_comment"].iter().any(|start| key.starts_with(start))
}

/// Whether `key` is a comment or holds YAML anchors. Among headers, such a name is meant.
pub(super) fn is_remark(key: &str) -> bool {
    is_comment(key) || key.starts_with("x-")
}

impl Node {
    /// `None` if `value` is nested too deeply.
    pub(super) fn from_json(value: &Value, depth: usize) -> Option<Self> {
        let child = |value| Self::from_json(value, depth + 1);
        Some(match value {
            Value::Null => Self::Null,
            Value::String(text) => Self::Quoted(text.as_str().into()),
            Value::Bool(_) | Value::Number(_) => Self::Bare(value.to_string().into()),
            _ if depth >= MAX_DEPTH => return None,
            Value::Array(items) => Self::List(items.iter().map(child).collect::<Option<_>>()?),
            Value::Object(map) => {
                let member = |(key, value): (&String, _)| {
                    Some(Member { key: key.as_str().into(), value: child(value)?, line: 0 })
                };
                Self::Map(map.iter().map(member).collect::<Option<_>>()?)
            }
        })
    }

    pub(super) fn is_null(&self) -> bool {
        match self {
            Self::Bare(text) => matches!(&**text, "~" | "null" | "Null" | "NULL"),
            other => matches!(other, Self::Null),
        }
    }

    /// A scalar, as typed.
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Quoted(text) | Self::Bare(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn flag(&self) -> Option<bool> {
        match self.text()?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    /// A list of scalars.
    pub(super) fn texts(&self) -> Option<Vec<&str>> {
        if let Self::List(items) = self { items.iter().map(Self::text).collect() } else { None }
    }

    /// A map's members. Anything else has none.
    pub(super) fn members(&self) -> &[Member] {
        if let Self::Map(members) = self { members } else { &[] }
    }

    /// What a map has under any spelling of `key`, unless that is null.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.members()
            .iter()
            .find(|member| same_key(&member.key, key) && !member.value.is_null())
            .map(|member| &member.value)
    }

    /// [`get`](Self::get) along a path with dots.
    pub(super) fn at(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, Self::get)
    }

    /// The first member, at any depth, whose key its map already has.
    pub(super) fn repeated(&self) -> Option<&Member> {
        if let Self::List(items) = self {
            return items.iter().find_map(Self::repeated);
        }
        let mut seen = HashSet::new();
        let mut members = self.members().iter().filter(|member| !is_comment(&member.key));
        members.find_map(|member| if seen.insert(&member.key) { member.value.repeated() } else { Some(member) })
    }

    /// This as JSON, with each string passed through `string` along with the key that it stands under.
    pub(super) fn to_json(&self, key: &str, string: &mut impl FnMut(&str, &str) -> String) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bare(_) if self.is_null() => Value::Null,
            Self::Bare(text) => typed(text).unwrap_or_else(|| string(key, text).into()),
            Self::Quoted(text) => string(key, text).into(),
            Self::List(items) => items.iter().map(|item| item.to_json(key, string)).collect(),
            Self::Map(members) => members.iter().map(|m| (&*m.key, m.value.to_json(&m.key, string))).collect(),
        }
    }
}

/// The boolean or number that `text` spells. `no`, `0123` and an integer too long to keep its digits stay text.
fn typed(text: &str) -> Option<Value> {
    match text {
        "true" | "True" | "TRUE" => Some(true.into()),
        "false" | "False" | "FALSE" => Some(false.into()),
        _ => text
            .parse::<Number>()
            .ok()
            .filter(|n| n.is_i64() || n.is_u64() || text.contains(['.', 'e', 'E']))
            .map(Value::Number),
    }
}

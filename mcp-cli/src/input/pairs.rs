//! `KEY=VALUE`, typed by a schema.

use crate::exit::{Failure, Result};
use crate::schema::{Kind, Schema, Shape};
use crate::terminal;
use mcp_client::protocol::{Json, Object};
use std::{collections::HashMap, str::FromStr};

#[derive(Debug, Clone)]
pub(crate) struct Pair {
    pub(crate) key: String,
    pub(crate) value: String,
}

impl FromStr for Pair {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        if word.trim_start().starts_with('{') {
            return Err("write KEY=VALUE, or put JSON after --args");
        }
        let (key, value) = word.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write KEY=VALUE")?;
        Ok(Self { key: key.into(), value: value.into() })
    }
}

/// `pairs` as JSON. A value that fits none of its types stays a string, for the check of the arguments to report.
pub(crate) fn typed(schema: &Schema, pairs: &[Pair]) -> Result<Object> {
    let (whole, fields) = (schema.shape(), schema.fields());
    let names: Vec<_> = fields.iter().map(|field| field.name).collect();
    let mut values = HashMap::<_, Vec<_>>::new();
    pairs.iter().for_each(|pair| values.entry(&pair.key).or_default().push(pair.value.as_str()));
    let member = |(key, texts): (&String, Vec<&str>)| {
        if !whole.is_open() {
            check_name(key, &names)?;
        }
        let value = value(&whole.property(key), &texts).map_err(|why| Failure::usage(format_args!("{key}: {why}")))?;
        Ok((key.clone(), value))
    };
    pairs.iter().filter_map(|pair| values.remove_entry(&pair.key)).map(member).collect()
}

/// Refuses what looks like a mistyped name, since a server would ignore `dryrun=true` and run for real.
pub(crate) fn check_name(key: &str, names: &[&str]) -> Result<()> {
    if names.is_empty() || names.contains(&key) {
        return Ok(());
    }
    let distance = |name: &str| strsim::osa_distance(&key.to_lowercase(), &name.to_lowercase());
    match names.iter().min_by_key(|name| distance(name)).filter(|name| distance(name) <= name.len().max(key.len()) / 3)
    {
        Some(name) => Err(Failure::usage(format_args!("there is no argument {key:?}; did you mean {name:?}?"))),
        None => {
            terminal::warn(format_args!("{key:?} is not among the declared arguments ({})", names.join(", ")));
            Ok(())
        }
    }
}

/// The value of a key that was given once for each of `texts`.
fn value(shape: &Shape, texts: &[&str]) -> Result<Json, String> {
    if let [text] = texts {
        let value = scalar(shape, text);
        if shape.allows(Kind::of(value.as_str())) || !shape.allows(Kind::Array) {
            return Ok(value);
        }
        if let (true, Err(why)) = (text.starts_with('[') && text.ends_with(']'), text.parse::<Json>()) {
            return Err(format!(r#"not a JSON array ({why}); write '["a", "b"]', or repeat the key for each item"#));
        }
    } else if !shape.allows(Kind::Array) {
        return Err("given more than once, but is no array".into());
    }
    let item = shape.items();
    Ok(Json::of(&texts.iter().map(|text| scalar(&item, text)).collect::<Vec<_>>()))
}

/// One text as one value. Numbers keep their digits.
pub(crate) fn scalar(shape: &Shape, text: &str) -> Json {
    let string = Json::of(text);
    let choices = shape.choices();
    if let Some(choice) = choices.iter().find(|choice| choice.text() == text) {
        return Json::of(choice.value);
    }
    let literal = text.parse::<Json>().ok().filter(|json| Kind::of(json.as_str()) != Kind::String);
    let value = if shape.allows(Kind::String) {
        // Where a string would do, the text is something else only if that loses nothing: `1.10` is a version.
        literal.filter(|json| match Kind::of(json.as_str()) {
            Kind::Null => shape.is_untyped(),
            Kind::Number => shape.allows(Kind::Number) && text.parse::<f64>().is_ok_and(|it| it.to_string() == text),
            kind => shape.allows(kind),
        })
    } else {
        let flag = boolean(text).filter(|_| shape.allows(Kind::Boolean)).map(|flag| Json::of(&flag));
        let literal = literal.or_else(|| number(text.trim())).filter(|json| match Kind::of(json.as_str()) {
            Kind::Number => shape.allows(Kind::Integer),
            kind => shape.allows(kind),
        });
        literal.or(flag)
    };
    value.unwrap_or(string)
}

pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Some(true),
        "false" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// A number in a spelling that JSON lacks: `+5`, `007`, `.5`.
fn number(text: &str) -> Option<Json> {
    text.parse::<f64>().ok()?;
    let sign = if text.starts_with('-') { "-" } else { "" };
    let digits = text.trim_start_matches(['+', '-']).trim_start_matches('0').trim_end_matches('.');
    let zero = if digits.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "0" };
    format!("{sign}{zero}{digits}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(property: &str, words: &[&str]) -> Result<String> {
        let schema = format!(r#"{{"properties": {{"key": {property}}}, "$defs": {{"Count": {{"type": "integer"}}}}}}"#);
        let pairs: Vec<Pair> = words.iter().map(|word| format!("key={word}").parse().unwrap()).collect();
        Ok(typed(&Schema::new(Some(&schema.parse().unwrap())), &pairs)?.get("key").unwrap().to_string())
    }

    #[test]
    fn values_take_the_type_of_their_schema() {
        let (string, integer) = (r#"{"type": "string"}"#, r#"{"type": "integer"}"#);
        let optional = r##"{"anyOf": [{"$ref": "#/$defs/Count"}, {"type": "null"}]}"##;
        let either = r#"{"type": ["string", "number"]}"#;
        let counts = r##"{"type": "array", "items": {"allOf": [{"$ref": "#/$defs/Count"}]}}"##;
        let strings = r#"{"type": "array", "items": {"type": "string"}}"#;
        let cases: &[(&str, &[&str], &str)] = &[
            (string, &["000123"], r#""000123""#),
            (string, &["123"], r#""123""#),
            (string, &[r#""a=b""#], r#""\"a=b\"""#),
            (string, &[""], r#""""#),
            (integer, &["123456789012345678901234567890"], "123456789012345678901234567890"),
            (integer, &["-007"], "-7"),
            (integer, &["00"], "0"),
            (integer, &["three"], r#""three""#),
            (integer, &["NaN"], r#""NaN""#),
            (r#"{"type": "number"}"#, &["0.10000000000000000001"], "0.10000000000000000001"),
            (r#"{"type": "number"}"#, &["+.5"], "0.5"),
            (r#"{"type": "boolean"}"#, &["False"], "false"),
            (r#"{"type": "boolean"}"#, &["1"], "true"),
            (optional, &["5"], "5"),
            (optional, &["null"], "null"),
            (r#"{"type": ["string", "null"]}"#, &["null"], r#""null""#),
            (either, &["1.5"], "1.5"),
            (either, &["1.10"], r#""1.10""#),
            (either, &["007"], r#""007""#),
            (r#"{"enum": ["1", 2]}"#, &["1"], r#""1""#),
            (r#"{"enum": ["1", 2]}"#, &["2"], "2"),
            (counts, &["[1,2]"], "[1,2]"),
            (counts, &["1"], "[1]"),
            (counts, &["1", "2"], "[1,2]"),
            (strings, &["1", "a,b"], r#"["1","a,b"]"#),
            (r#"{"type": "object"}"#, &[r#"{"n":18446744073709551617}"#], r#"{"n":18446744073709551617}"#),
            ("{}", &["true"], "true"),
            ("{}", &["000123"], r#""000123""#),
        ];
        for (schema, words, json) in cases {
            assert_eq!(read(schema, words).unwrap(), *json, "{words:?} as {schema}");
        }
        assert!(read(strings, &["[a,b]"]).is_err());
        assert!(read(string, &["a", "b"]).is_err());
    }

    #[test]
    fn a_near_miss_is_refused() {
        assert!(check_name("dryrun", &["path", "dry_run"]).is_err());
        assert!(check_name("A", &["a", "b"]).is_err());
        assert!(check_name("dry_run", &["path", "dry_run"]).is_ok());
    }
}

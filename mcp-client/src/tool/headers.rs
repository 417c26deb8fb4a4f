//! `x-mcp-header`: arguments that are repeated as HTTP headers.

use mcp_protocol::{Json, Object};
use memchr::memmem::Finder;
use serde_json::Value;
use std::sync::LazyLock;

const KEYWORD: &str = "x-mcp-header";

/// The argument at `path` is sent as `Mcp-Param-{name}`.
pub(super) struct Mirror {
    name: String,
    path: Vec<String>,
}

/// The mirrors that `schema` asks for, or why it may not.
pub(super) fn find(schema: &Json) -> Result<Vec<Mirror>, String> {
    static MENTION: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(KEYWORD));
    let mut mirrors = Vec::new();
    // Hardly any schema has the keyword, and those that do not are never parsed.
    if MENTION.find(schema.as_str().as_bytes()).is_some() {
        let schema: Value = schema.to().map_err(|why| format!("its inputSchema cannot be read: {why}"))?;
        walk(&schema, Some(Vec::new()), &mut mirrors)?;
    }
    Ok(mirrors)
}

/// `path` is `None` once the way from the root has left `properties`.
fn walk(schema: &Value, path: Option<Vec<String>>, mirrors: &mut Vec<Mirror>) -> Result<(), String> {
    if let Value::Array(schemas) = schema {
        return schemas.iter().try_for_each(|schema| walk(schema, None, mirrors));
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            KEYWORD => mirrors.push(mirror(schema, value, path.clone(), mirrors)?),
            "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
                for (name, schema) in value.as_object().into_iter().flatten() {
                    let path = path.as_ref().filter(|_| keyword == "properties");
                    walk(schema, path.map(|path| [path, std::slice::from_ref(name)].concat()), mirrors)?;
                }
            }
            "default" | "const" | "enum" | "examples" => {}
            _ => walk(value, None, mirrors)?,
        }
    }
    Ok(())
}

fn mirror(schema: &Value, name: &Value, path: Option<Vec<String>>, earlier: &[Mirror]) -> Result<Mirror, String> {
    let invalid = |why| format!("its {KEYWORD} {name} {why}");
    let is_token = |name: &&str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
    };
    let name = name.as_str().filter(is_token).ok_or_else(|| invalid("is no valid header name"))?;
    let path = path.filter(|path| !path.is_empty()).ok_or_else(|| invalid("is not on a plain property"))?;
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let mut types = types.iter().filter(|kind| *kind != "null").peekable();
    if types.peek().is_none() || !types.all(|kind| matches!(kind.as_str(), Some("string" | "integer" | "boolean"))) {
        return Err(invalid("is not on a string, integer or boolean"));
    }
    if earlier.iter().any(|mirror| mirror.name.eq_ignore_ascii_case(name)) {
        return Err(invalid("is used twice"));
    }
    Ok(Mirror { name: name.to_owned(), path })
}

/// The header for each mirrored argument that is present and not `null`.
pub(super) fn values(mirrors: &[Mirror], arguments: &Json) -> Vec<(String, String)> {
    expected(mirrors, arguments).into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// Each mirror's name, and its argument as a header's value.
pub(super) fn expected<'a>(mirrors: &'a [Mirror], arguments: &Json) -> Vec<(&'a str, Option<String>)> {
    if mirrors.is_empty() {
        return Vec::new();
    }
    let arguments: Object = arguments.decode().unwrap_or_default();
    let header = |mirror: &Mirror| {
        let (first, rest) = mirror.path.split_first()?;
        let value =
            rest.iter().try_fold(arguments.get(first)?.clone(), |at, key| at.decode::<Object>().ok()?.remove(key))?;
        match value.to().ok()? {
            Value::String(text) => Some(text),
            Value::Bool(_) | Value::Number(_) => Some(value.as_str().trim_end_matches(".0").to_owned()),
            _ => None,
        }
    };
    mirrors.iter().map(|mirror| (&*mirror.name, header(mirror))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn mirrors(properties: Value) -> Result<Vec<Mirror>, String> {
        find(&json!({ "type": "object", "properties": properties }).into())
    }

    #[test]
    fn present_arguments_become_headers() {
        let found = mirrors(json!({
            "a": { "type": ["string", "null"], KEYWORD: "A" },
            "b": { "type": "object", "properties": { "c": { "type": "integer", KEYWORD: "C" } } },
            "d": { "type": "boolean", KEYWORD: "D", "default": { KEYWORD: "data, not a keyword" } },
            KEYWORD: { "type": "string" },
        }));
        let headers = values(&found.unwrap(), &json!({ "a": null, "b": { "c": 42.0 }, "d": false }).into());
        assert_eq!(headers, [("C".into(), "42".into()), ("D".into(), "false".into())]);
    }

    #[test]
    fn each_broken_rule_is_named() {
        let named = |name: &str| json!({ "type": "string", KEYWORD: name });
        for (properties, reason) in [
            (json!({ "a": named("") }), "no valid header name"),
            (json!({ "a": named("A\r\nB") }), "no valid header name"),
            (json!({ "a": named("Key"), "b": named("KEY") }), "used twice"),
            (json!({ "a": { "type": "number", KEYWORD: "A" } }), "not on a string"),
            (json!({ "a": { "type": "null", KEYWORD: "A" } }), "not on a string"),
            (json!({ "a": { "items": named("A") } }), "not on a plain property"),
            (json!({ "a": { "anyOf": [{ "properties": { "b": named("B") } }] } }), "not on a plain property"),
        ] {
            let found = mirrors(properties).err().unwrap();
            assert!(found.contains(reason), "{found}");
        }
    }
}

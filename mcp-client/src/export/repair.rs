//! Makes a schema one that a provider will take.

use super::{Provider, flatten::flatten, rename::Renames};
use mcp_protocol::Json;
use serde_json::{Map, Value, json};
use std::borrow::Cow;

type Schema = Map<String, Value>;

/// A deeper schema is left open. serde_json reads 128 levels, and `json!` panics on a request that has more.
const MOST_LEVELS: usize = 100;

/// `schema` for `provider`, and the properties that had to be renamed.
///
/// One that needs no repair stays the server's own text, so that its properties keep their order.
pub(super) fn repaired(schema: Option<&Json>, provider: Provider) -> (Cow<'_, Json>, Renames) {
    let parsed = schema.and_then(|schema| schema.to::<Schema>().ok());
    let mut root = parsed.filter(|root| root.values().all(|value| fits(value, MOST_LEVELS))).unwrap_or_default();
    let combines = ["allOf", "anyOf", "oneOf"].iter().any(|keyword| root.contains_key(*keyword));
    let mut is_changed = root.contains_key("$ref") || (combines && provider != Provider::Gemini);
    if is_changed {
        root = flatten(root);
    }
    is_changed |= make_object(&mut root);
    let (mut root, mut renames) = (Value::from(root), Renames::default());
    for_each_schema(&mut root, &mut |schema| {
        // Go writes `null` for an empty list, and draft 3 put `required: true` on the property.
        if schema.get("required").is_some_and(|required| !required.is_array()) {
            is_changed |= schema.remove("required").is_some();
        }
        match provider {
            Provider::OpenAi => is_changed |= give_arrays_items(schema),
            Provider::Anthropic => renames.apply(schema),
            Provider::Gemini => {}
        }
    });
    if !renames.is_empty() {
        for_each_schema(&mut root, &mut |schema| renames.update_mentions(schema));
    }
    let intact = schema.filter(|_| !is_changed && renames.is_empty());
    (intact.map_or_else(|| Cow::Owned(root.into()), Cow::Borrowed), renames)
}

fn fits(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
        Value::Object(members) => levels > 0 && members.values().all(|member| fits(member, levels - 1)),
        _ => true,
    }
}

/// Arguments are an object, whatever the schema says. Returns whether that took a change.
fn make_object(root: &mut Schema) -> bool {
    let keywords = root.len();
    root.retain(|keyword, _| !matches!(keyword.as_str(), "enum" | "const" | "not" | "items"));
    let has_properties = root.get("properties").is_some_and(Value::is_object);
    if has_properties && root.len() == keywords && root.get("type").is_some_and(|kind| kind == "object") {
        return false;
    }
    root.insert("type".into(), "object".into());
    if !has_properties {
        root.insert("properties".into(), json!({}));
    }
    true
}

/// Returns whether that took a change.
fn give_arrays_items(schema: &mut Schema) -> bool {
    let is_array =
        |kind: &Value| kind == "array" || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "array"));
    if !schema.get("type").is_some_and(is_array) {
        return false;
    }
    let items = match schema.get_mut("items") {
        Some(Value::Object(_)) => return false,
        Some(Value::Array(tuple)) if !tuple.is_empty() => Value::from_iter([("anyOf", std::mem::take(tuple))]),
        _ => json!({}),
    };
    schema.insert("items".into(), items);
    true
}

/// Visits `value` and every schema within it, but no data such as a `default`. Parsing has bounded the depth.
fn for_each_schema(value: &mut Value, visit: &mut impl FnMut(&mut Schema)) {
    if let Value::Array(schemas) = value {
        return schemas.iter_mut().for_each(|schema| for_each_schema(schema, visit));
    }
    let Value::Object(schema) = value else { return };
    visit(schema);
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            (
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                Value::Object(named),
            ) => {
                named.values_mut().for_each(|schema| for_each_schema(schema, visit));
            }
            ("default" | "const" | "enum" | "examples" | "dependentRequired", _) => {}
            (_, inner) => for_each_schema(inner, visit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repair(schema: Value, provider: Provider) -> Value {
        json!(repaired(Some(&schema.into()), provider).0)
    }

    #[test]
    fn every_root_becomes_an_object_with_properties() {
        for provider in [Provider::OpenAi, Provider::Anthropic, Provider::Gemini] {
            for schema in [json!({}), json!([]), json!({ "type": "array", "items": {} }), json!({ "required": null })] {
                assert_eq!(repair(schema, provider), json!({ "type": "object", "properties": {} }));
            }
        }
    }

    #[test]
    fn openai_gets_items_for_every_array_and_data_is_left_alone() {
        let data = json!({ "type": "array" });
        let schema =
            json!({ "properties": { "default": { "anyOf": [{ "type": ["array", "null"] }], "default": data } } });
        let expected = json!({ "anyOf": [{ "type": ["array", "null"], "items": {} }], "default": data });
        assert_eq!(repair(schema, Provider::OpenAi)["properties"]["default"], expected);
    }

    #[test]
    fn a_root_of_choices_takes_what_any_of_them_does() {
        let choice = |kind, field: &str| json!({ "properties": { "kind": { "const": kind }, field: {} }, "required": ["kind", field] });
        let schema =
            json!({ "oneOf": [{ "$ref": "#/$defs/a" }, choice("b", "y")], "$defs": { "a": choice("a", "x") } });
        let flat = repair(schema.clone(), Provider::Anthropic);
        assert_eq!(
            flat["properties"],
            json!({ "kind": { "anyOf": [{ "const": "a" }, { "const": "b" }] }, "x": {}, "y": {} })
        );
        assert_eq!((&flat["required"], flat.get("oneOf")), (&json!(["kind"]), None));
        assert_eq!(repair(schema.clone(), Provider::Gemini)["oneOf"], schema["oneOf"]);
    }

    #[test]
    fn one_choices_limits_do_not_bind_another() {
        let short = json!({ "type": "string", "anyOf": [{ "maxLength": 1 }] });
        let choices = [&short, &json!({ "type": "number" })].map(|a| json!({ "properties": { "a": a } }));
        let flat = repair(json!({ "oneOf": choices }), Provider::OpenAi);
        assert_eq!(flat["properties"]["a"], json!({ "anyOf": [short, { "type": "number" }] }));
    }

    #[test]
    fn a_sound_schema_stays_the_servers_own_text() {
        let text = r#"{"type":"object","properties":{"why":{},"answer":{"maximum":123456789012345678901234567890}}}"#;
        for provider in [Provider::OpenAi, Provider::Anthropic, Provider::Gemini] {
            assert_eq!(repaired(Some(&text.parse().unwrap()), provider).0.as_str(), text);
        }
    }

    #[test]
    fn a_schema_of_any_depth_can_be_put_in_a_request() {
        for depth in 90..140 {
            let text =
                format!(r#"{{"type":"object","properties":{{}},"a":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
            let schema = text.parse().unwrap();
            let tools = Json::of(&[[[[repaired(Some(&schema), Provider::Gemini).0]]]]);
            assert_eq!(json!(tools)[0][0][0][0].get("a").is_some(), depth <= MOST_LEVELS);
        }
    }

    #[test]
    fn what_many_parts_require_is_listed_once() {
        let names: Vec<_> = (0..50_000).map(|n| format!("p{n}")).collect();
        let part = json!({ "required": names });
        let flat = repair(json!({ "allOf": [part], "anyOf": [part, part], "required": ["p0"] }), Provider::OpenAi);
        assert_eq!(flat["required"], part["required"]);
    }

    #[test]
    fn a_root_that_refers_to_itself_still_ends() {
        let schema = json!({ "allOf": [{ "$ref": "#" }, { "$ref": "#" }], "properties": { "a": {} } });
        assert_eq!(repair(schema, Provider::Anthropic)["properties"], json!({ "a": {} }));
    }

    #[test]
    fn anthropic_gets_safe_keys_that_map_back() {
        let schema = json!({
            "properties": { "$top": {}, "ok": { "items": { "properties": { "a b": {} } } }, "same": { "$ref": "#/properties/$top" } },
            "required": ["$top"],
        });
        let schema = Json::from(schema);
        let (safe, renames) = repaired(Some(&schema), Provider::Anthropic);
        let safe = json!(safe);
        let top = safe["required"][0].as_str().unwrap();
        let inner = safe["properties"]["ok"]["items"]["properties"].as_object().unwrap().keys().next().unwrap();
        assert!(top.starts_with("_top_") && safe["properties"].get(top).is_some() && inner.starts_with("a_b_"));
        assert_eq!(safe["properties"]["same"]["$ref"], format!("#/properties/{top}"));
        let mut arguments = json!({ top: 1, "ok": [{ inner: 2 }] });
        renames.undo(&mut arguments);
        assert_eq!(arguments, json!({ "$top": 1, "ok": [{ "a b": 2 }] }));
    }
}

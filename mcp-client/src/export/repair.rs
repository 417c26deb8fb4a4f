//! Makes a copy of a schema that a provider will take.

use super::Provider;
use super::rename::Renames;
use mcp_protocol::model::Tool;
use serde_json::{Map, Value, json};

type Schema = Map<String, Value>;

/// How many references and branches are followed while the root is flattened. Schemas can refer to themselves.
const MOST_STEPS: usize = 256;

/// The input schema of `tool` for `provider`, and the properties that had to be renamed.
pub(super) fn repaired(tool: &Tool, provider: Provider) -> (Value, Renames) {
    let mut root: Schema = tool.input_schema.as_ref().and_then(|schema| schema.to().ok()).unwrap_or_default();
    let combines = ["allOf", "anyOf", "oneOf"].iter().any(|keyword| root.contains_key(*keyword));
    if root.contains_key("$ref") || (combines && provider != Provider::Gemini) {
        root = flattened(root.clone(), &root.into(), &mut { MOST_STEPS });
    }
    // Arguments are an object, whatever the schema says.
    root.insert("type".into(), "object".into());
    root.retain(|keyword, _| !matches!(keyword.as_str(), "enum" | "const" | "not" | "items"));
    if !root.get("properties").is_some_and(Value::is_object) {
        root.insert("properties".into(), json!({}));
    }
    let (mut root, mut renames) = (Value::from(root), Renames::default());
    for_each_schema(&mut root, &mut |schema| {
        // Go writes `null` for an empty list, and draft 3 put `required: true` on the property.
        if schema.get("required").is_some_and(|required| !required.is_array()) {
            schema.remove("required");
        }
        match provider {
            Provider::OpenAi => give_arrays_items(schema),
            Provider::Anthropic => renames.apply(schema),
            Provider::Gemini => {}
        }
    });
    if !renames.is_empty() {
        for_each_schema(&mut root, &mut |schema| renames.update_mentions(schema));
    }
    (root, renames)
}

fn give_arrays_items(schema: &mut Schema) {
    let is_array =
        |kind: &Value| kind == "array" || kind.as_array().is_some_and(|kinds| kinds.contains(&json!("array")));
    if schema.get("type").is_some_and(is_array) {
        let items = schema.entry("items").or_insert(Value::Null);
        match items {
            Value::Object(_) => {}
            Value::Array(tuple) if !tuple.is_empty() => *items = json!({ "anyOf": tuple }),
            _ => *items = json!({}),
        }
    }
}

/// One object schema that takes everything that `schema` does, with no `$ref`, `allOf`, `anyOf` or `oneOf` at its top.
fn flattened(mut schema: Schema, document: &Value, steps_left: &mut usize) -> Schema {
    let target = schema.remove("$ref").and_then(|to| document.pointer(to.as_str()?.strip_prefix('#')?).cloned());
    let [all, any, one] = ["allOf", "anyOf", "oneOf"].map(|keyword| match schema.remove(keyword) {
        Some(Value::Array(branches)) => branches,
        _ => Vec::new(),
    });
    let mut flatten_all = |branches: Vec<Value>| -> Vec<Schema> {
        let flatten = |branch| {
            let Value::Object(branch) = branch else { return None };
            *steps_left = steps_left.checked_sub(1)?;
            Some(flattened(branch, document, steps_left))
                .filter(|branch| branch.get("type").is_none_or(|kind| kind != "null"))
        };
        branches.into_iter().filter_map(flatten).collect()
    };
    for part in flatten_all(target.into_iter().chain(all).collect()) {
        require(&mut schema, required(&part).cloned());
        add_properties(&mut schema, &part, "allOf");
        if let Some(description) = part.get("description") {
            schema.entry("description").or_insert_with(|| description.clone());
        }
    }
    for choices in [flatten_all(any), flatten_all(one)] {
        let by_all = |name: &&Value| choices.iter().all(|choice| required(choice).any(|other| other == *name));
        require(&mut schema, choices.iter().take(1).flat_map(required).filter(by_all).cloned());
        let mut union = Schema::new();
        choices.iter().for_each(|choice| add_properties(&mut union, choice, "anyOf"));
        add_properties(&mut schema, &union, "allOf");
    }
    schema
}

fn required(schema: &Schema) -> impl Iterator<Item = &Value> {
    schema.get("required").and_then(Value::as_array).into_iter().flatten()
}

fn require(schema: &mut Schema, names: impl Iterator<Item = Value>) {
    for name in names {
        if let Value::Array(required) = schema.entry("required").or_insert(json!([]))
            && !required.contains(&name)
        {
            required.push(name);
        }
    }
}

/// Copies the properties of `part`. One that both define differently gets both definitions, under `combinator`.
fn add_properties(schema: &mut Schema, part: &Schema, combinator: &str) {
    let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) else { return };
    for (name, new) in part.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let known = properties.entry(name).or_insert_with(|| new.clone());
        if known != new {
            match known.get_mut(combinator).and_then(Value::as_array_mut) {
                Some(definitions) if definitions.contains(new) => {}
                Some(definitions) => definitions.push(new.clone()),
                None => *known = json!({ combinator: [known.take(), new] }),
            }
        }
    }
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
        repaired(&Tool::new("tool", schema), provider).0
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
        let (safe, renames) = repaired(&Tool::new("tool", schema), Provider::Anthropic);
        let top = safe["required"][0].as_str().unwrap();
        let inner = safe["properties"]["ok"]["items"]["properties"].as_object().unwrap().keys().next().unwrap();
        assert!(top.starts_with("_top_") && safe["properties"].get(top).is_some() && inner.starts_with("a_b_"));
        assert_eq!(safe["properties"]["same"]["$ref"], format!("#/properties/{top}"));
        let mut arguments = json!({ top: 1, "ok": [{ inner: 2 }] });
        renames.undo(&mut arguments);
        assert_eq!(arguments, json!({ "$top": 1, "ok": [{ "a b": 2 }] }));
    }
}

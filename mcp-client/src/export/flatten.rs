//! Merges the references and branches at the top of a schema.

use foldhash::HashSet;
use serde_json::{Map, Value, json};

type Schema = Map<String, Value>;

/// How many references and branches are followed. Schemas can refer to themselves.
const MOST_STEPS: usize = 256;

/// One object schema that takes everything that `root` does, with no `$ref`, `allOf`, `anyOf` or `oneOf` at its top.
pub(super) fn flatten(root: Schema) -> Schema {
    flattened(root.clone(), &root.into(), &mut { MOST_STEPS })
}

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
    let (parts, unions) = (flatten_all(target.into_iter().chain(all).collect()), [flatten_all(any), flatten_all(one)]);
    let by_parts = parts.iter().flat_map(required);
    let names = required(&schema).chain(by_parts).chain(unions.iter().flat_map(|choices| required_by_all(choices)));
    let mut seen = HashSet::default();
    let names: Vec<_> = names.filter(|name| seen.insert(*name)).map(Value::from).collect();
    if !names.is_empty() {
        schema.insert("required".into(), names.into());
    }
    for part in &parts {
        add_properties(&mut schema, part, "allOf");
        if let Some(description) = part.get("description") {
            schema.entry("description").or_insert_with(|| description.clone());
        }
    }
    for choices in &unions {
        let mut union = Schema::new();
        choices.iter().for_each(|choice| add_properties(&mut union, choice, "anyOf"));
        add_properties(&mut schema, &union, "allOf");
    }
    schema
}

fn required(schema: &Schema) -> impl Iterator<Item = &str> {
    schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn required_by_all(choices: &[Schema]) -> impl Iterator<Item = &str> {
    let others: Vec<HashSet<_>> = choices.iter().skip(1).map(|choice| required(choice).collect()).collect();
    choices.iter().take(1).flat_map(required).filter(move |name| others.iter().all(|other| other.contains(name)))
}

/// Copies the properties of `part`. One that both define differently gets both definitions, under `combinator`.
fn add_properties(schema: &mut Schema, part: &Schema, combinator: &str) {
    let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) else { return };
    for (name, new) in part.get("properties").and_then(Value::as_object).into_iter().flatten() {
        let known = properties.entry(name).or_insert_with(|| new.clone());
        if known == new {
            continue;
        }
        // Beside other keywords, a branch's own `anyOf` narrows it, and is no list to add to.
        let is_only_a_list = known.as_object().is_some_and(|keywords| keywords.len() == 1);
        match known.get_mut(combinator).and_then(Value::as_array_mut).filter(|_| is_only_a_list) {
            Some(definitions) if definitions.contains(new) => {}
            Some(definitions) => definitions.push(new.clone()),
            None => *known = json!({ combinator: [known.take(), new] }),
        }
    }
}

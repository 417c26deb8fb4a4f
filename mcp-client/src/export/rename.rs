//! Property names that Anthropic refuses.

use crate::fingerprint::fingerprint;
use foldhash::HashMap;
use serde_json::{Map, Value};

/// The original name of each renamed property. A new name ends in a hash, so it means the same at any depth.
#[derive(Default)]
pub(super) struct Renames(HashMap<String, String>);

impl Renames {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Renames the properties that `schema` defines.
    pub(super) fn apply(&mut self, schema: &mut Map<String, Value>) {
        let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
        if properties.keys().any(|name| replacement(name).is_some()) {
            rename_keys(properties, |name| {
                replacement(name).inspect(|new| drop(self.0.insert(new.clone(), name.to_owned())))
            });
        }
    }

    /// Follows the renaming in `required` and `$ref`.
    pub(super) fn update_mentions(&self, schema: &mut Map<String, Value>) {
        let renamed = |name: &str| replacement(name).filter(|new| self.0.contains_key(new));
        for name in schema.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(new) = name.as_str().and_then(renamed) {
                *name = new.into();
            }
        }
        if let Some(Value::String(pointer)) = schema.get_mut("$ref") {
            let mut parent = "";
            let steps = pointer.split('/').map(|step| {
                let name = step.replace("~1", "/").replace("~0", "~");
                let is_property = std::mem::replace(&mut parent, step) == "properties";
                renamed(&name).filter(|_| is_property).unwrap_or_else(|| step.to_owned())
            });
            *pointer = steps.collect::<Vec<_>>().join("/");
        }
    }

    /// Gives the members of `arguments` their original names.
    pub(super) fn undo(&self, arguments: &mut Value) {
        match arguments {
            Value::Array(items) => items.iter_mut().for_each(|item| self.undo(item)),
            Value::Object(members) => {
                rename_keys(members, |name| self.0.get(name).cloned());
                members.values_mut().for_each(|member| self.undo(member));
            }
            _ => {}
        }
    }
}

fn rename_keys(map: &mut Map<String, Value>, mut new_name: impl FnMut(&str) -> Option<String>) {
    *map = std::mem::take(map).into_iter().map(|(name, value)| (new_name(&name).unwrap_or(name), value)).collect();
}

/// A name that matches `^[a-zA-Z0-9_.-]{1,64}$`, if `name` does not.
fn replacement(name: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    (name.is_empty() || name.len() > 64 || !name.chars().all(is_allowed)).then(|| {
        let readable: String = name.chars().take(55).map(|c| if is_allowed(c) { c } else { '_' }).collect();
        format!("{readable}_{:08x}", fingerprint(&[name]) >> 32)
    })
}

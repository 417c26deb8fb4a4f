//! What a JSON Schema says about the arguments that a person types.

use mcp_client::protocol::{Json, Object};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// More choices than this make a signature harder to read than their type would.
const MOST_CHOICES_SHOWN: usize = 6;
const COMBINERS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// The schema of an object.
pub(crate) struct Schema {
    root: Value,
    /// The place of each property, which `Value` forgets.
    order: HashMap<String, usize>,
}

/// One property of a [`Schema`].
pub(crate) struct Field<'a> {
    pub(crate) name: &'a str,
    pub(crate) required: bool,
    pub(crate) schema: &'a Value,
    pub(crate) shape: Shape<'a>,
}

impl Schema {
    pub(crate) fn new(schema: Option<&Json>) -> Self {
        // A schema that parses is not nested too deeply to walk.
        let parsed = schema.and_then(|schema| Some((schema.to().ok()?, property_names(schema))));
        let (root, names) = parsed.unwrap_or_default();
        Self { root, order: names.into_iter().enumerate().rev().map(|(place, name)| (name, place)).collect() }
    }

    /// The properties, in the server's order.
    pub(crate) fn fields(&self) -> Vec<Field<'_>> {
        let whole = self.shape();
        // One branch of a union does not speak for the others.
        let binding = Shape::following(&self.root, [&self.root], &["allOf"]);
        let required: HashSet<_> = binding.lists("required").filter_map(Value::as_str).collect();
        let mut seen = HashSet::new();
        let properties = whole.members("properties").filter_map(Value::as_object).flatten();
        let mut fields: Vec<_> = properties
            .filter(|(name, _)| seen.insert(*name))
            .map(|(name, schema)| Field {
                name,
                required: required.contains(&**name),
                schema,
                shape: whole.property(name),
            })
            .collect();
        fields.sort_by_key(|field| self.order.get(field.name).unwrap_or(&usize::MAX));
        fields
    }

    pub(crate) fn shape(&self) -> Shape<'_> {
        Shape::new(&self.root, [&self.root])
    }

    /// Such as `(path: string, lines?: integer)`.
    pub(crate) fn signature(&self) -> String {
        let show =
            |field: &Field| format!("{}{}: {}", field.name, if field.required { "" } else { "?" }, field.shape.name());
        format!("({})", self.fields().iter().map(show).collect::<Vec<_>>().join(", "))
    }
}

/// The names under `properties`, as written: the schema's own, and then those of the schemas that it may be made of.
fn property_names(schema: &Json) -> Vec<String> {
    let schema: Object = schema.decode().unwrap_or_default();
    let members = |keyword| schema.read::<Object>(keyword).unwrap_or_default().into_iter();
    let combined = COMBINERS.iter().filter_map(|keyword| schema.get(keyword)?.to::<Vec<Json>>().ok()).flatten();
    let defined = members("$defs").chain(members("definitions")).map(|(_, definition)| definition);
    let inner = combined.chain(defined).flat_map(|part| property_names(&part));
    members("properties").map(|(name, _)| name).chain(inner).collect()
}

/// A type of JSON Schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    Null,
}

const KINDS: [(Kind, &str); 7] = [
    (Kind::String, "string"),
    (Kind::Integer, "integer"),
    (Kind::Number, "number"),
    (Kind::Boolean, "boolean"),
    (Kind::Array, "array"),
    (Kind::Object, "object"),
    (Kind::Null, "null"),
];

impl Kind {
    /// The kind of a valid JSON text.
    pub(crate) fn of(json: &str) -> Self {
        match json.as_bytes().first() {
            Some(b'"') => Self::String,
            Some(b'[') => Self::Array,
            Some(b'{') => Self::Object,
            Some(b't' | b'f') => Self::Boolean,
            Some(b'n') => Self::Null,
            _ if json.contains(['.', 'e', 'E']) => Self::Number,
            _ => Self::Integer,
        }
    }
}

/// One of the values that a schema lists.
pub(crate) struct Choice<'a> {
    pub(crate) value: &'a Value,
    pub(crate) title: Option<&'a str>,
}

impl Choice<'_> {
    /// The value as a person types it.
    pub(crate) fn text(&self) -> Cow<'_, str> {
        self.value.as_str().map_or_else(|| self.value.to_string().into(), Cow::from)
    }
}

/// The schemas that describe one value, with `$ref`, `anyOf`, `oneOf` and `allOf` followed.
pub(crate) struct Shape<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    fn new(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        Self::following(root, schemas, &COMBINERS)
    }

    fn following(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>, keywords: &[&str]) -> Self {
        let (mut parts, mut followed) = (Vec::from_iter(schemas), HashSet::new());
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            let reference = part["$ref"].as_str().filter(|reference| followed.insert(*reference));
            parts.extend(reference.and_then(|reference| root.pointer(reference.strip_prefix('#')?)));
            parts.extend(keywords.iter().filter_map(|keyword| part[keyword].as_array()).flatten());
            next += 1;
        }
        Self { root, parts }
    }

    fn members(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    fn lists(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.members(keyword).filter_map(Value::as_array).flatten()
    }

    pub(crate) fn property(&self, name: &str) -> Self {
        let declared = Self::new(self.root, self.members("properties").filter_map(|properties| properties.get(name)));
        if declared.parts.is_empty() { Self::new(self.root, self.members("additionalProperties")) } else { declared }
    }

    /// Whether the object says that it takes properties besides those that it names.
    pub(crate) fn is_open(&self) -> bool {
        self.members("additionalProperties").chain(self.members("patternProperties")).any(|schema| *schema != false)
    }

    pub(crate) fn items(&self) -> Self {
        Self::new(self.root, self.members("items").chain(self.lists("items")).chain(self.lists("prefixItems")))
    }

    pub(crate) fn choices(&self) -> Vec<Choice<'a>> {
        let of_part = |&part: &&'a Value| {
            let listed = part["enum"].as_array().into_iter().flatten().enumerate();
            let listed = listed.map(move |(index, value)| Choice { value, title: part["enumNames"][index].as_str() });
            listed.chain(part.get("const").map(|value| Choice { value, title: part["title"].as_str() }))
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// The kinds that the schemas name or imply. None means any.
    fn kinds(&self) -> Vec<(Kind, &'static str)> {
        let named: Vec<_> = self.members("type").chain(self.lists("type")).filter_map(Value::as_str).collect();
        let listed: Vec<_> = self.choices().iter().map(|choice| Kind::of(&choice.value.to_string())).collect();
        let is_implied = |kind| match kind {
            Kind::Object => self.members("properties").next().is_some(),
            Kind::Array => self.members("items").next().is_some(),
            _ => listed.contains(&kind),
        };
        let is_named = |name: &str| named.iter().any(|named| named.eq_ignore_ascii_case(name));
        let kinds: Vec<_> = KINDS.into_iter().filter(|(kind, name)| is_named(name) || is_implied(*kind)).collect();
        // `anyOf: [{}, {"type": "null"}]` is how Python spells an optional value of any type.
        if matches!(kinds[..], [(Kind::Null, _)]) && self.parts.len() > 1 { Vec::new() } else { kinds }
    }

    pub(crate) fn is_untyped(&self) -> bool {
        self.kinds().is_empty()
    }

    pub(crate) fn allows(&self, wanted: Kind) -> bool {
        let is_numeric = |kind| matches!(kind, Kind::Integer | Kind::Number);
        let kinds = self.kinds();
        kinds.is_empty()
            || kinds.iter().any(|&(kind, _)| kind == wanted || (kind == Kind::Number && is_numeric(wanted)))
    }

    /// Such as `string[]` or `"asc"|"desc"`.
    pub(crate) fn name(&self) -> String {
        self.name_with(|| match self.items().name_with(|| "array".into()) {
            union if union.contains('|') => format!("({union})[]"),
            item => format!("{item}[]"),
        })
    }

    fn name_with(&self, array: impl Fn() -> String) -> String {
        let choices = self.choices();
        let names: Vec<_> = if (1..=MOST_CHOICES_SHOWN).contains(&choices.len()) {
            choices.iter().map(|choice| choice.value.to_string()).collect()
        } else {
            let kinds = self.kinds().into_iter().filter(|(kind, _)| *kind != Kind::Null);
            kinds.map(|(kind, name)| if kind == Kind::Array { array() } else { name.into() }).collect()
        };
        if names.is_empty() { "any".into() } else { names.join("|") }
    }
}

#[test]
fn a_signature_keeps_the_order_and_survives_cycles() {
    let schema = r##"{"required": ["z"], "$defs": {"Loop": {"anyOf": [{"$ref": "#/$defs/Loop"}, {"type": "number"}]}},
        "properties": {"z": {"type": "array", "items": {"type": ["string", "integer"]}}, "a": {"$ref": "#/$defs/Loop"},
            "order": {"enum": ["asc", "desc"]}, "tree": {"type": "array", "items": {"$ref": "#/properties/tree"}}, "x": true}}"##;
    assert_eq!(
        Schema::new(Some(&schema.parse().unwrap())).signature(),
        r#"(z: (string|integer)[], a?: number, order?: "asc"|"desc", tree?: array[], x?: any)"#
    );
}

#[test]
fn a_composed_schema_keeps_the_order_too() {
    let schema = r##"{"allOf": [{"properties": {"to": {}, "from": {}}}, {"$ref": "#/$defs/Page"}],
        "$defs": {"Page": {"properties": {"offset": {}, "limit": {}}}}}"##;
    let signature = Schema::new(Some(&schema.parse().unwrap())).signature();
    assert_eq!(signature, "(to?: any, from?: any, offset?: any, limit?: any)");
}

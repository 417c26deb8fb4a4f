//! The catalog, as a request's `tools`.

use super::{Provider, repair::repaired};
use crate::{Catalog, Exposed, ToolSpec};
use serde_json::{Map, Value};

impl Catalog {
    /// The `tools` of an OpenAI Chat Completions request.
    ///
    /// One schema that a provider dislikes fails the whole request, so each export repairs its copy of the schemas.
    pub fn to_openai(&self) -> Value {
        let function = |declaration| Value::from_iter([("type", "function".into()), ("function", declaration)]);
        self.declarations(Provider::OpenAi, "parameters").map(function).collect()
    }

    /// The `tools` of an Anthropic Messages request.
    ///
    /// Properties whose names Anthropic refuses are renamed. [`Hub::answer`](crate::Hub::answer) names them back.
    pub fn to_anthropic(&self) -> Value {
        self.declarations(Provider::Anthropic, "input_schema").collect()
    }

    /// The `tools` of a Gemini `generateContent` request.
    pub fn to_gemini(&self) -> Value {
        let declarations: Value = self.declarations(Provider::Gemini, "parametersJsonSchema").collect();
        (!self.is_empty()).then(|| Value::from_iter([("functionDeclarations", declarations)])).into_iter().collect()
    }

    fn declarations(&self, provider: Provider, schema_key: &'static str) -> impl Iterator<Item = Value> {
        self.iter().map(move |Exposed::<ToolSpec> { name, item, .. }| {
            let mut declaration = Map::from_iter([("name".into(), (**name).into())]);
            if let Some(description) = item.description.as_ref().or(item.title.as_ref()) {
                declaration.insert("description".into(), description.as_str().into());
            }
            declaration.insert(schema_key.into(), repaired(item, provider).0);
            declaration.into()
        })
    }
}

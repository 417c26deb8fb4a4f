//! The catalog, as a request's `tools`. Each tool is repaired and written in turn, so no large tree is ever held.

use super::{Provider, repair::repaired};
use crate::{Catalog, Exposed, ToolSpec};
use mcp_protocol::{Json, Object};
use serde::ser::{Serialize, SerializeMap, Serializer};

impl Catalog {
    /// The `tools` of an OpenAI Chat Completions request.
    ///
    /// An export is JSON text, which goes into `json!` or any `Serialize` type as the value that it spells. One schema
    /// that a provider dislikes fails the whole request, so such a schema is exported as a repaired copy.
    ///
    /// ```
    /// # let catalog = mcp_client::Catalog::default();
    /// let request = serde_json::json!({ "messages": [], "tools": catalog.to_openai() });
    /// assert!(request["tools"].is_array());
    /// ```
    pub fn to_openai(&self) -> Json {
        Json::of(&self.declarations(Provider::OpenAi).map(Function).collect::<Vec<_>>())
    }

    /// The `tools` of an Anthropic Messages request.
    ///
    /// Properties whose names Anthropic refuses are renamed. [`Hub::answer`](crate::Hub::answer) names them back.
    pub fn to_anthropic(&self) -> Json {
        Json::of(&self.declarations(Provider::Anthropic).collect::<Vec<_>>())
    }

    /// The `tools` of a Gemini `generateContent` request.
    pub fn to_gemini(&self) -> Json {
        let declarations: Vec<_> = self.declarations(Provider::Gemini).collect();
        Json::of((!self.is_empty()).then(|| Object::new().with("functionDeclarations", &declarations)).as_slice())
    }

    fn declarations(&self, provider: Provider) -> impl Iterator<Item = Declaration<'_>> {
        self.iter().map(move |tool| Declaration(tool, provider))
    }
}

struct Declaration<'a>(&'a Exposed<ToolSpec>, Provider);

impl Serialize for Declaration<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(Exposed { name, item, .. }, provider) = *self;
        let schema_key = match provider {
            Provider::OpenAi => "parameters",
            Provider::Anthropic => "input_schema",
            Provider::Gemini => "parametersJsonSchema",
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &**name)?;
        if let Some(description) = item.description.as_deref().or(item.title.as_deref()) {
            map.serialize_entry("description", description)?;
        }
        map.serialize_entry(schema_key, &repaired(item.input_schema.as_ref(), provider).0)?;
        map.end()
    }
}

/// OpenAI's wrapper around a declaration.
struct Function<'a>(Declaration<'a>);

impl Serialize for Function<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", "function")?;
        map.serialize_entry("function", &self.0)?;
        map.end()
    }
}

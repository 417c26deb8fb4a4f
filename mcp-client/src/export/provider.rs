//! The providers, and how each writes a model's call.

use serde_json::Value;

/// A model API.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI's Chat Completions, which many others copy.
    OpenAi,
    /// Anthropic's Messages.
    Anthropic,
    /// Gemini's `generateContent`.
    Gemini,
}

/// A model's request to call a tool.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelCall {
    /// The provider's id for the call, which the result repeats. Gemini's may be empty.
    pub id: String,
    /// The tool's exposed name.
    pub name: String,
    /// The arguments, as the JSON text that the model wrote.
    pub arguments: String,
}

impl ModelCall {
    /// A call of the tool `name`, with `arguments` as JSON text.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into() }
    }
}

impl Provider {
    /// The tool calls in a model's `message`: OpenAI's `choices[].message`, Anthropic's response, or Gemini's
    /// `candidates[].content`. Given a whole response, it reads the first choice or candidate.
    ///
    /// ```
    /// use mcp_client::{ModelCall, Provider};
    ///
    /// let message = serde_json::json!({ "parts": [{ "functionCall": { "name": "fs__list", "args": {} } }] });
    /// assert_eq!(Provider::Gemini.calls_in(&message), [ModelCall::new("", "fs__list", "{}")]);
    /// ```
    pub fn calls_in(self, message: &Value) -> Vec<ModelCall> {
        let first = ["/choices/0/message", "/candidates/0/content"].iter().find_map(|path| message.pointer(path));
        let message = first.unwrap_or(message);
        let items = |list: &str| message[list].as_array().into_iter().flatten();
        let call = |id: &Value, name: &Value, arguments: &Value| {
            let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            Some(ModelCall::new(id.as_str().unwrap_or_default(), name.as_str()?, arguments))
        };
        match self {
            Self::OpenAi => items("tool_calls")
                .filter_map(|it| call(&it["id"], &it["function"]["name"], &it["function"]["arguments"]))
                .collect(),
            Self::Anthropic => (items("content").filter(|block| block["type"] == "tool_use"))
                .filter_map(|it| call(&it["id"], &it["name"], &it["input"]))
                .collect(),
            Self::Gemini => (items("parts").map(|part| &part["functionCall"]))
                .filter_map(|it| call(&it["id"], &it["name"], &it["args"]))
                .collect(),
        }
    }
}

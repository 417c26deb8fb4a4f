//! A tool's output, as a provider takes it.

use super::{ModelCall, Provider};
use crate::ToolOutput;
use mcp_protocol::Json;
use mcp_protocol::model::{Content, ContentKind};
use serde_json::{Value, json};

/// What a model can be shown.
enum Piece<'a> {
    Text(String),
    Image { mime_type: &'a str, data: &'a str },
}

impl Provider {
    /// `output` as the answer to `call`: OpenAI's `tool` message, Anthropic's `tool_result` block, or Gemini's
    /// `functionResponse` part. Content that the provider cannot take there is described in words.
    pub fn result(self, call: &ModelCall, output: &ToolOutput) -> Value {
        let mut pieces: Vec<_> = output.content().iter().map(|block| self.piece(block)).collect();
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.trim().is_empty()));
        // A server should repeat its structured content as text, and not all do.
        if let Some(structured) = output.structured_json().filter(|_| output.text().trim().is_empty()) {
            pieces.insert(0, Piece::Text(structured.to_string()));
        }
        let texts =
            pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text.as_str()) } else { None });
        let text = || texts.collect::<Vec<_>>().join("\n");
        match self {
            Self::OpenAi => {
                let content = if output.is_error() { format!("Error: {}", text()) } else { text() };
                json!({ "role": "tool", "tool_call_id": call.id, "content": content })
            }
            Self::Anthropic => anthropic(call, &pieces, output.is_error()),
            Self::Gemini => gemini(call, &pieces, text(), output.is_error()),
        }
    }

    fn piece(self, block: &Content) -> Piece<'_> {
        let resource = block.resource.as_deref();
        let uri = block.uri.as_deref().or(resource.map(|it| it.uri.as_str())).unwrap_or_default();
        let mime_type = block.mime_type.as_deref().or(resource.and_then(|it| it.mime_type.as_deref()));
        let data = block.data.as_deref().or(resource.and_then(|it| it.blob.as_deref()));
        Piece::Text(match (&block.kind, resource.and_then(|it| it.text.as_ref()), data.zip(mime_type)) {
            (ContentKind::Text, ..) => block.text.clone().unwrap_or_default(),
            (ContentKind::ResourceLink, ..) => {
                format!("[resource {}: {uri}]", block.name.as_deref().unwrap_or_default())
            }
            (_, Some(text), _) => format!("[resource {uri}]\n{text}"),
            (_, _, Some((data, mime_type))) if self.takes(mime_type) => return Piece::Image { mime_type, data },
            _ if data.is_some() => format!("[{} that cannot be shown here]", mime_type.unwrap_or("binary content")),
            _ => Json::of(block).to_string(),
        })
    }

    fn takes(self, mime_type: &str) -> bool {
        match mime_type {
            "image/png" | "image/jpeg" | "image/webp" => self != Self::OpenAi,
            "image/gif" => self == Self::Anthropic,
            _ => false,
        }
    }
}

fn anthropic(call: &ModelCall, pieces: &[Piece<'_>], is_error: bool) -> Value {
    let block = |piece: &Piece<'_>| match piece {
        Piece::Text(text) => json!({ "type": "text", "text": text }),
        Piece::Image { mime_type, data } => {
            json!({ "type": "image", "source": { "type": "base64", "media_type": mime_type, "data": data } })
        }
    };
    let mut content: Vec<_> = pieces.iter().map(block).collect();
    // An error with no content is refused.
    if is_error && content.is_empty() {
        content.push(block(&Piece::Text("The tool failed, and did not say why.".into())));
    }
    json!({ "type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": is_error })
}

fn gemini(call: &ModelCall, pieces: &[Piece<'_>], text: String, is_error: bool) -> Value {
    let mut response = json!({ "name": call.name, "response": { if is_error { "error" } else { "output" }: text } });
    if !call.id.is_empty() {
        response["id"] = call.id.as_str().into();
    }
    let part = |piece: &Piece<'_>| match piece {
        Piece::Image { mime_type, data } => Some(json!({ "inlineData": { "mimeType": mime_type, "data": data } })),
        Piece::Text(_) => None,
    };
    let parts: Vec<_> = pieces.iter().filter_map(part).collect();
    if !parts.is_empty() {
        response["parts"] = parts.into();
    }
    json!({ "functionResponse": response })
}

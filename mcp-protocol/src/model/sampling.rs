//! A server's requests to the client's model.

use super::{Content, Role, Tool};
use crate::{Json, Object};

open_struct! {
    /// One turn of the conversation to continue.
    SamplingMessage {
        /// Who speaks.
        role: Role = "role",
        /// One block or an array of them. [`blocks`](Self::blocks) reads both.
        content: Json = "content",
    }
}

impl SamplingMessage {
    /// What is said.
    pub fn blocks(&self) -> serde_json::Result<Vec<Content>> {
        self.content.decode()
    }
}

open_struct! {
    /// The parameters of `sampling/createMessage`.
    SamplingRequest {
        /// The conversation so far.
        messages: Vec<SamplingMessage> = "messages",
        /// The most tokens to generate.
        max_tokens: u64 = "maxTokens",
    } optional {
        /// The system prompt that the server would like.
        system_prompt: String = "systemPrompt",
        /// The temperature.
        temperature: f64 = "temperature",
        /// Where to stop.
        stop_sequences: Vec<String> = "stopSequences",
        /// Model name `hints`, and priorities for cost, speed and intelligence.
        model_preferences: Object = "modelPreferences",
        /// Tools that the model may call.
        tools: Vec<Tool> = "tools",
        /// Whether it must call one, as `mode`.
        tool_choice: Object = "toolChoice",
        /// Metadata.
        meta: Object = "_meta",
    }
}

open_struct! {
    /// The model's answer.
    SamplingResult {
        /// Who speaks.
        role: Role = "role",
        /// One [`Content`] block or, from 2025-11-25, an array of them.
        content: Json = "content",
        /// The model's name.
        model: String = "model",
    } optional {
        /// Why it stopped, such as `"endTurn"`, `"maxTokens"` or `"toolUse"`.
        stop_reason: String = "stopReason",
    }
}

impl SamplingResult {
    /// `model` said `text`.
    pub fn text(model: impl Into<String>, text: impl Into<String>) -> Self {
        Self { role: Role::Assistant, content: Json::of(&Content::text(text)), model: model.into(), ..Self::default() }
    }
}

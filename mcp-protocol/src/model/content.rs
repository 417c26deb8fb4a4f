//! Blocks of text, media and resources.

use super::{Annotations, ResourceContents};
use crate::{Object, json::LongString};

open_enum! {
    /// What a [`Content`] block holds, and so which of its fields are set.
    ContentKind {
        /// `text`.
        #[default]
        Text = "text",
        /// `data` and `mime_type`.
        Image = "image",
        /// `data` and `mime_type`.
        Audio = "audio",
        /// `uri` and `name`: a resource to read separately.
        ResourceLink = "resource_link",
        /// `resource`.
        Resource = "resource",
        /// In sampling, the model's call of the tool `name`; `id` and `input` are in `extra`.
        ToolUse = "tool_use",
        /// In sampling, a tool's answer; `toolUseId` and `content` are in `extra`.
        ToolResult = "tool_result",
    }
}

open_struct! {
    /// One block of a tool result, prompt or sampling message.
    Content {
        /// What the block holds.
        kind: ContentKind = "type",
    } optional {
        /// The text.
        text: String = "text" => LongString,
        /// The image or audio, in Base64.
        data: String = "data" => LongString,
        /// The media type of `data` or `uri`.
        mime_type: String = "mimeType",
        /// The linked resource.
        uri: String = "uri",
        /// The name of the linked resource or the called tool.
        name: String = "name",
        /// The embedded resource.
        resource: Box<ResourceContents> = "resource",
        /// Hints on how to use the block.
        annotations: Box<Annotations> = "annotations",
        /// Metadata.
        meta: Object = "_meta",
    }
}

impl Content {
    /// A text block.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// An image block, from Base64 `data`.
    pub fn image(data: impl Into<String>, mime_type: impl Into<String>) -> Self {
        Self { kind: ContentKind::Image, data: Some(data.into()), mime_type: Some(mime_type.into()), ..Self::default() }
    }

    /// The text, if this is a text block.
    pub fn as_text(&self) -> Option<&str> {
        self.text.as_deref().filter(|_| self.kind == ContentKind::Text)
    }
}

//! Prompt templates.

use super::{Content, Listed, ResultType, Role, result::outcome};
use crate::{Object, method};

open_struct! {
    /// A message template that a server offers to the user.
    Prompt {
        /// Its name on its server.
        name: String = "name",
    } optional {
        /// A name for people.
        title: String = "title",
        /// What it is for.
        description: String = "description",
        /// What fills it in.
        arguments: Vec<PromptArgument> = "arguments",
        /// Metadata.
        meta: Object = "_meta",
    }
}

impl Listed for Prompt {
    const METHOD: &'static str = method::LIST_PROMPTS;
    const MEMBER: &'static str = "prompts";

    fn key(&self) -> &str {
        &self.name
    }
}

open_struct! {
    /// A blank in a [`Prompt`].
    PromptArgument {
        /// Its name.
        name: String = "name",
    } optional {
        /// A name for people.
        title: String = "title",
        /// What goes there.
        description: String = "description",
        /// Whether it must be given.
        required: bool = "required",
    }
}

open_struct! {
    /// One turn of a filled-in prompt.
    PromptMessage {
        /// Who speaks.
        role: Role = "role",
        /// What is said.
        content: Content = "content",
    }
}

open_struct! {
    /// The result of `prompts/get`.
    GetPromptResult {
        /// The conversation.
        messages: Vec<PromptMessage> = "messages",
    } optional {
        /// What it is for.
        description: String = "description",
        /// Whether the result is final.
        result_type: ResultType = "resultType",
        /// Metadata.
        meta: Object = "_meta",
    }
}

outcome!(GetPromptResult);

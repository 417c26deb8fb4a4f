//! Tools and their results.

use super::{Content, Listed, ResultType, result::outcome};
use crate::{Json, Object, method};

open_struct! {
    /// A function that a server offers to the model.
    Tool {
        /// Its name on its server.
        name: String = "name",
    } optional {
        /// A name for people.
        title: String = "title",
        /// What it does, for the model.
        description: String = "description",
        /// The JSON Schema of its arguments. Without one, any object will do.
        input_schema: Json = "inputSchema",
        /// The JSON Schema of its structured result.
        output_schema: Json = "outputSchema",
        /// What the server claims about its behaviour.
        annotations: ToolAnnotations = "annotations",
        /// How it runs on a 2025-11-25 server.
        execution: Object = "execution",
        /// Metadata.
        meta: Object = "_meta",
    }
}

impl Tool {
    /// A tool with the given schema of arguments.
    pub fn new(name: impl Into<String>, input_schema: impl Into<Json>) -> Self {
        Self { name: name.into(), input_schema: Some(input_schema.into()), ..Self::default() }
    }

    /// Whether a 2025-11-25 server runs this tool as a task: `"required"`, `"optional"` or `"forbidden"`.
    pub fn task_support(&self) -> Option<String> {
        self.execution.as_ref()?.read("taskSupport")
    }
}

impl Listed for Tool {
    const METHOD: &'static str = method::LIST_TOOLS;
    const MEMBER: &'static str = "tools";

    fn key(&self) -> &str {
        &self.name
    }

    fn defect(&self) -> Option<&'static str> {
        let schema = self.input_schema.as_ref()?;
        (!schema.is_object() && schema.decode::<Object>().is_err()).then_some("its inputSchema is not an object")
    }
}

open_struct! {
    /// A server's own claims about a tool. Trust them only as far as the server.
    ToolAnnotations {} optional {
        /// A name for people.
        title: String = "title",
        /// It changes nothing.
        read_only_hint: bool = "readOnlyHint",
        /// It may delete or overwrite.
        destructive_hint: bool = "destructiveHint",
        /// Running it twice does what running it once does.
        idempotent_hint: bool = "idempotentHint",
        /// It reaches outside the server.
        open_world_hint: bool = "openWorldHint",
    }
}

open_struct! {
    /// The result of `tools/call`.
    CallToolResult {
        /// The blocks for the model to read.
        content: Vec<Content> = "content",
    } optional {
        /// The result as data.
        structured_content: Json = "structuredContent",
        /// Whether the tool failed.
        is_error: bool = "isError",
        /// Whether the result is final.
        result_type: ResultType = "resultType",
        /// Metadata.
        meta: Object = "_meta",
    }
}

outcome!(CallToolResult);

impl CallToolResult {
    /// A result of one text block.
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::text(text)], ..Self::default() }
    }

    /// A failure, explained in one text block.
    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: Some(true), ..Self::text(text) }
    }
}

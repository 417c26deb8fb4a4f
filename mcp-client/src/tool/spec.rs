//! A listed tool, with what is worked out from its schemas.

use super::Arguments;
use super::headers::{self, Mirror};
use mcp_protocol::{Json, model::Tool};
use std::sync::{Arc, OnceLock};
use std::{fmt, ops::Deref};

/// A [`Tool`] that a server listed. It is cheap to clone.
#[derive(Clone)]
pub struct ToolSpec(Arc<Inner>);

struct Inner {
    tool: Tool,
    mirrors: Box<[Mirror]>,
    asked_mirrors: OnceLock<Vec<Mirror>>,
    #[cfg(feature = "schema")]
    input: super::schema::LazyValidator,
    #[cfg(feature = "schema")]
    output: super::schema::LazyValidator,
}

impl ToolSpec {
    /// Fails, with its name and the reason, if `mirrors_headers` is set and the tool asks for headers that it may not.
    pub(crate) fn listed(tool: Tool, mirrors_headers: bool) -> Result<Self, (String, String)> {
        match tool.input_schema.as_ref().filter(|_| mirrors_headers).map(headers::find).transpose() {
            Ok(mirrors) => Ok(Self::with_mirrors(tool, mirrors.unwrap_or_default())),
            Err(reason) => Err((tool.name, reason)),
        }
    }

    fn with_mirrors(tool: Tool, mirrors: Vec<Mirror>) -> Self {
        Self(Arc::new(Inner {
            tool,
            mirrors: mirrors.into(),
            asked_mirrors: OnceLock::new(),
            #[cfg(feature = "schema")]
            input: Default::default(),
            #[cfg(feature = "schema")]
            output: Default::default(),
        }))
    }

    /// The `Mcp-Param-*` names and values for a call with `arguments`.
    pub(crate) fn headers(&self, arguments: &Arguments) -> Vec<(String, String)> {
        if self.0.mirrors.is_empty() { Vec::new() } else { headers::values(&self.0.mirrors, &arguments.json()) }
    }

    /// Each `Mcp-Param-*` name that the schema asks for, with the value that it must have in a call with `arguments`.
    /// For a proxy, which checks them whatever the server's own transport.
    pub fn expected_headers(&self, arguments: &Json) -> Vec<(&str, Option<String>)> {
        let find = || self.input_schema.as_ref().and_then(|schema| headers::find(schema).ok()).unwrap_or_default();
        headers::expected(self.0.asked_mirrors.get_or_init(find), arguments)
    }

    /// Whether the server claims that running the tool twice does no harm.
    pub(crate) fn is_idempotent(&self) -> bool {
        self.annotations.as_ref().is_some_and(|a| a.read_only_hint == Some(true) || a.idempotent_hint == Some(true))
    }

    /// Checks `arguments` against the input schema, and says what is wrong in words that a model can act on.
    ///
    /// A schema that is itself invalid, or refers to another document, lets everything through to the server.
    #[cfg(feature = "schema")]
    pub fn check_arguments(&self, arguments: &Json) -> crate::Result<()> {
        match self.input_schema.as_ref().and_then(|schema| self.0.input.violations(schema, arguments)) {
            Some(violations) => Err(crate::Error::new(crate::ErrorKind::InvalidArguments, violations)),
            None => Ok(()),
        }
    }

    #[cfg(feature = "schema")]
    pub(super) fn output_violations(&self, structured: Option<&Json>) -> Option<String> {
        let schema = self.output_schema.as_ref()?;
        let missing = || Some("the tool has an output schema, but gave no structured content".to_owned());
        structured.map_or_else(missing, |structured| self.0.output.violations(schema, structured))
    }
}

impl From<Tool> for ToolSpec {
    fn from(tool: Tool) -> Self {
        Self::with_mirrors(tool, Vec::new())
    }
}

impl Deref for ToolSpec {
    type Target = Tool;

    fn deref(&self) -> &Tool {
        &self.0.tool
    }
}

impl PartialEq for ToolSpec {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.tool == other.0.tool
    }
}

impl fmt::Debug for ToolSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.tool.fmt(f)
    }
}

//! Checks values against JSON Schemas.

use jsonschema::Validator;
use mcp_protocol::{Json, excerpt};
use serde_json::Value;
use std::sync::OnceLock;

/// Enough for a model to fix its call in one more try.
const MOST_VIOLATIONS: usize = 8;

/// A validator that is compiled on first use, since most listed tools are never called.
#[derive(Default)]
pub(super) struct LazyValidator(OnceLock<Option<Box<Validator>>>);

impl LazyValidator {
    /// What is wrong with `value`, if anything. `schema` must be the same on every call.
    pub(super) fn violations(&self, schema: &Json, value: &Json) -> Option<String> {
        let validator = self.0.get_or_init(|| compile(schema)).as_ref()?;
        let value: Value = value.to().ok()?;
        let describe = |error: jsonschema::ValidationError<'_>| {
            let what = excerpt(error.to_string().as_bytes());
            let what = if what.ends_with('…') { excerpt(error.masked().to_string().as_bytes()) } else { what };
            match error.instance_path().as_str().strip_prefix('/') {
                Some(path) => format!("{path}: {what}"),
                None => what,
            }
        };
        let violations: Vec<_> = validator.iter_errors(&value).take(MOST_VIOLATIONS).map(describe).collect();
        (!violations.is_empty()).then(|| violations.join("; "))
    }
}

fn compile(schema: &Json) -> Option<Box<Validator>> {
    // Older drafts assert formats by default, which would refuse values that the server takes.
    let options = jsonschema::options().offline().should_validate_formats(false);
    let compiled = options.build(&schema.to::<Value>().ok()?);
    compiled.inspect_err(|why| tracing::debug!("a tool's schema is not checked: {why}")).ok().map(Box::new)
}

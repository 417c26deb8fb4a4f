//! Runs the calls that a model asked for.

use super::{ModelCall, Provider, repair::repaired};
use crate::{Error, ErrorKind, Hub, Operation, Result, ToolOutput};
use futures::future::join_all;
use mcp_protocol::Json;
use mcp_protocol::model::CallToolResult;
use serde_json::Value;

/// How one of a model's calls went.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer {
    /// What to send back to the model, as by [`Provider::result`]. A failure is explained in it.
    pub message: Value,
    /// The same for the application, which may want to ask the user about an error that may have run.
    pub outcome: Result<ToolOutput>,
}

impl Hub {
    /// Runs one turn's `calls` side by side, and gives an answer to each, in order. A call that fails has an answer
    /// too, so the operation itself never does. Its options, such as a timeout, apply to each call.
    pub fn answer(&self, provider: Provider, calls: impl IntoIterator<Item = ModelCall>) -> Operation<Vec<Answer>> {
        let (hub, calls) = (self.clone(), calls.into_iter().collect::<Vec<_>>());
        Operation::new(async move |options| {
            let each = calls.iter().map(|call| async {
                let mut options = options.clone();
                let outcome = match options.before_sending(hub.arguments_of(provider, call)).await {
                    Ok(arguments) => hub.call(&call.name, arguments).run(options).await,
                    Err(error) => Err(error),
                };
                let message = match &outcome {
                    Ok(output) => provider.result(call, output),
                    Err(error) => provider.result(call, &CallToolResult::error(for_model(error)).into()),
                };
                Answer { message, outcome }
            });
            Ok(join_all(each.collect::<Vec<_>>()).await)
        })
    }

    async fn arguments_of(&self, provider: Provider, call: &ModelCall) -> Result<Json> {
        let tool = self.tool(&call.name).await?;
        let invalid = |why| Error::new(ErrorKind::InvalidArguments, format!("the arguments are not valid JSON: {why}"));
        // For a tool with no parameters, models often write nothing at all.
        let arguments: Json =
            if call.arguments.trim().is_empty() { Json::default() } else { call.arguments.parse().map_err(invalid)? };
        let renames = (provider == Provider::Anthropic).then(|| repaired(tool.item.input_schema.as_ref(), provider).1);
        let Some(renames) = renames.filter(|renames| !renames.is_empty()) else { return Ok(arguments) };
        let mut arguments = arguments.to().map_err(invalid)?;
        renames.undo(&mut arguments);
        Ok(arguments.into())
    }
}

fn for_model(error: &Error) -> String {
    match error.may_have_run() {
        true => format!("{error}. The call may have taken effect, so check before you repeat it."),
        false => format!("{error}. The call did not run."),
    }
}

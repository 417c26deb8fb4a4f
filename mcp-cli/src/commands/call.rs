//! `weft call`.

use crate::app::App;
use crate::exit::{Exit, Failure, Result};
use crate::input::{self, Deadline, Pair};
use crate::output::{Part, Presentation};
use crate::{schema::Schema, terminal};
use mcp_client::protocol::model::{ContentKind, Tool};
use mcp_client::protocol::{Json, Object};
use mcp_client::{ErrorKind, ToolOutput, ToolSpec};

const EXAMPLES: &str = r#"Examples:
  weft --demo call local__add a=3 b=5
  weft --demo call web__echo --args '{"text": "hello"}' --json
  weft --demo call local__image --save pictures"#;

/// Call a tool
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The tool, as `weft tools` names it
    name: String,
    /// An argument, typed by the tool's schema; repeat a key to fill an array
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<Pair>,
    /// The arguments as a JSON object, from a file, or from standard input; KEY=VALUE wins over them
    #[arg(long, value_name = "JSON|@FILE|-")]
    args: Option<String>,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    deadline: Deadline,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let Self { name, pairs, args, presentation, deadline } = self;
        let mut arguments = match args {
            Some(source) => input::arguments(&source).await?,
            None => Object::new(),
        };
        presentation.prepare()?;
        warm_up_checks();
        let (hub, tool) = app.tool(&name, deadline).await?;
        let schema = Schema::new(tool.item.input_schema.as_ref());
        for (key, value) in input::typed(&schema, &pairs)? {
            arguments.insert(&key, value);
        }
        let call = deadline.apply(hub.call(&name, arguments));
        let output = terminal::with_progress(&name, call).await.map_err(|error| match error.kind() {
            ErrorKind::InvalidArguments => Failure::usage(format_args!("{error}\nUsage: {name}{}", schema.signature())),
            _ => error.into(),
        })?;
        presentation.show(&name, &output, &parts(&output)).await?;
        if let Some(violation) = output.schema_violation() {
            terminal::warn(format_args!("the result breaks the output schema of {name}: {violation}"));
        }
        Ok(if output.is_error() { Exit::ToolError } else { Exit::Done })
    }
}

/// A process's first check of arguments compiles JSON Schema's own schema, which is most of a call's CPU time. This
/// does it while the server starts.
fn warm_up_checks() {
    // An empty schema would be taken on trust.
    let tool = ToolSpec::from(Tool::new("", serde_json::json!({"type": "object"})));
    std::thread::spawn(move || tool.check_arguments(&Json::of(&Object::new())));
}

/// The blocks, and the structured content where no text stands for it.
fn parts(output: &ToolOutput) -> Vec<Part<'_>> {
    let has_text = output.content().iter().any(|block| block.kind == ContentKind::Text);
    let structured = output.structured_json().filter(|_| !has_text).map(Part::Json);
    output.content().iter().map(Part::from).chain(structured).collect()
}

//! `weft describe`.

use crate::exit::{Exit, Result};
use crate::output::{self, Overflow, Table};
use crate::schema::{Field, Schema};
use crate::{app::App, input::Deadline};
use mcp_client::protocol::printable;

/// Show all that a tool says about itself and its arguments
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft --demo describe local__slow")]
pub(crate) struct Args {
    /// The tool, as `weft tools` names it
    name: String,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let (_, tool) = app.tool(&self.name, Deadline::default()).await?;
        let schema = Schema::new(tool.item.input_schema.as_ref());
        let (mut heading, mut arguments) = (Table::new(Overflow::Wrap), Table::new(Overflow::Wrap));
        heading.row([format!("{}{}", tool.name, schema.signature())]);
        for field in schema.fields() {
            arguments.row([field.name, &field.shape.name(), &explain(&field)]);
        }
        let description = tool.item.description.as_deref().unwrap_or_default().trim();
        let description = description.lines().map(|line| output::fill(&printable(line)) + "\n").collect();
        let sections = [heading.render(), description, arguments.render()];
        output::print(sections.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")).await?;
        Ok(Exit::Done)
    }
}

fn explain(field: &Field<'_>) -> String {
    let description = field.schema["description"].as_str().unwrap_or_default();
    match field.schema.get("default") {
        _ if field.required => format!("{description} (required)"),
        Some(default) => format!("{description} (default {default})"),
        None => description.to_owned(),
    }
}

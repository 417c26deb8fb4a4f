//! `weft tools`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::output::{self, Overflow, Table};
use crate::{schema::Schema, text};
use mcp_client::protocol::{Json, Object};
use mcp_client::{Catalog, Exposed, ToolSpec};

const EXAMPLES: &str = "\
Examples:
  weft --demo tools local
  weft --demo tools --format openai";

/// List the tools; `describe` shows one in full
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Start and list only this server
    server: Option<String>,
    /// Print JSON, with each tool's whole definition
    #[arg(long)]
    json: bool,
    /// Print the array that this provider's `tools` field takes
    #[arg(long, value_name = "PROVIDER")]
    format: Option<Provider>,
}

#[derive(Clone, clap::ValueEnum)]
enum Provider {
    Openai,
    Anthropic,
    Gemini,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let catalog = app.ready_hub(self.server.as_deref()).await?.catalog();
        let is_wanted = |tool: &&Exposed<_>| self.server.as_ref().is_none_or(|only| *tool.server == **only);
        let catalog: Catalog = catalog.iter().filter(is_wanted).cloned().collect();
        match self.format {
            Some(Provider::Openai) => output::print_json(&catalog.to_openai()).await?,
            Some(Provider::Anthropic) => output::print_json(&catalog.to_anthropic()).await?,
            Some(Provider::Gemini) => output::print_json(&catalog.to_gemini()).await?,
            None if self.json => output::print_json(&catalog.iter().map(as_json).collect::<Vec<_>>()).await?,
            None => {
                let mut table = Table::new(Overflow::Cut);
                for Exposed { name, item, .. } in &catalog {
                    let signature = Schema::new(item.input_schema.as_ref()).signature();
                    table.row([format!("{name}{signature}"), text::summary(item.description.as_deref())]);
                }
                output::print(table.render()).await?;
            }
        }
        Ok(Exit::Done)
    }
}

fn as_json(Exposed { name, server, item, .. }: &Exposed<ToolSpec>) -> Object {
    let any_object = || Json::of(&Object::new().with("type", "object"));
    let own = Object::new().with("name", &**name).with("server", &**server).with("tool", &item.name);
    let own = own.with("description", &item.description);
    output::joined(own.with("inputSchema", &item.input_schema.clone().unwrap_or_else(any_object)), &**item)
}

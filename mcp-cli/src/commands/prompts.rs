//! `weft prompts`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::output::{self, Overflow, Table};
use crate::{servers, text};
use mcp_client::Exposed;
use mcp_client::protocol::Object;
use mcp_client::protocol::model::{Prompt, PromptArgument};

/// List the prompts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft --demo prompts local")]
pub(crate) struct Args {
    /// Start and list only this server
    server: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let hub = app.ready_hub(self.server.as_deref()).await?;
        let prompts = servers::listed(hub, servers::while_starting(hub, hub.prompts()).await?, self.server.as_deref())?;
        if self.json {
            return output::print_json(&prompts.iter().map(as_json).collect::<Vec<_>>()).await.map(|()| Exit::Done);
        }
        let mut table = Table::new(Overflow::Cut);
        for prompt in &prompts {
            table.row([signature(prompt), text::summary(prompt.item.description.as_deref())]);
        }
        output::print(table.render()).await.map(|()| Exit::Done)
    }
}

/// Such as `review(code, language?)`.
pub(super) fn signature(prompt: &Exposed<Prompt>) -> String {
    let show = |it: &PromptArgument| format!("{}{}", it.name, if it.required == Some(true) { "" } else { "?" });
    format!("{}({})", prompt.name, prompt.item.arguments.iter().flatten().map(show).collect::<Vec<_>>().join(", "))
}

fn as_json(Exposed { name, server, item, .. }: &Exposed<Prompt>) -> Object {
    output::joined(Object::new().with("name", &**name).with("server", &**server).with("prompt", &item.name), item)
}

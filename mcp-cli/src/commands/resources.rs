//! `weft resources`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::output::{self, Overflow, Table};
use crate::{servers, text};
use mcp_client::Exposed;
use mcp_client::protocol::Object;
use serde::Serialize;

/// List the resources, and then the templates of resources
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft --demo resources local")]
pub(crate) struct Args {
    /// Start and list only this server
    server: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let only = self.server.as_deref();
        let hub = app.ready_hub(only).await?;
        let both = futures::future::try_join(hub.resources().into_future(), hub.resource_templates().into_future());
        let (resources, templates) = servers::while_starting(hub, both).await?;
        let resources = servers::listed(hub, resources, only)?;
        // Many servers with resources have no templates, so a failure there alone is no reason to show nothing.
        let templates = servers::listed(hub, templates, only).unwrap_or_else(|failure| {
            failure.warn();
            Vec::new()
        });
        if self.json {
            let resources = resources.iter().map(|it| as_json("uri", it));
            let all: Vec<_> = resources.chain(templates.iter().map(|it| as_json("uriTemplate", it))).collect();
            return output::print_json(&all).await.map(|()| Exit::Done);
        }
        let resources = resources.iter().map(|it| (&it.name, &it.server, &it.item.mime_type, &it.item.description));
        let templates = templates.iter().map(|it| (&it.name, &it.server, &it.item.mime_type, &it.item.description));
        let mut table = Table::new(Overflow::Cut);
        for (uri, server, media_type, description) in resources.chain(templates) {
            table.row([uri, server, media_type.as_deref().unwrap_or_default(), &text::summary(description.as_deref())]);
        }
        output::print(table.render()).await.map(|()| Exit::Done)
    }
}

fn as_json(key: &str, entry: &Exposed<impl Serialize>) -> Object {
    output::joined(Object::new().with(key, &*entry.name).with("server", &*entry.server), &entry.item)
}

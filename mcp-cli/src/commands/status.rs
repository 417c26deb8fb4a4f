//! `weft status`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::output::{self, Overflow, Table};
use crate::servers;
use console::Style;
use mcp_client::{Config, State, Status};
use serde_json::{Value, json};

const EXAMPLES: &str = "\
Examples:
  weft --demo status
  weft --config mcp.json status --json";

/// Start every server, and show where each stands
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        // A required server's failure would end the wait for the others.
        let none_required = |config: &mut Config| {
            config.servers.iter_mut().for_each(|(_, server)| server.required = false);
            Ok(())
        };
        let hub = app.hub(none_required).await?;
        let _ = servers::while_starting(hub, hub.settled()).await;
        let servers = hub.status();
        servers.iter().for_each(servers::warn_about);
        let mut text = Vec::new();
        match self.json {
            true => output::push_json(&mut text, &json!({"servers": servers.iter().map(as_json).collect::<Value>()}))?,
            false => text = table(&servers).render().into(),
        }
        output::write(text).await?;
        Ok(if servers.iter().any(|server| servers::failure(server).is_some()) { Exit::Unreachable } else { Exit::Done })
    }
}

fn table(servers: &[Status]) -> Table {
    let mut table = Table::new(Overflow::Wrap);
    for server in servers {
        let mut cells = vec![server.name.to_string(), server.state.to_string(), server.transport.into()];
        let colour = match (servers::failure(server), &server.info) {
            (Some(error), _) => {
                let cause = error.to_string();
                cells.push(cause.trim_start_matches(&format!("server {:?}: ", server.name)).into());
                Style::new().red()
            }
            (None, Some(info)) if server.state == State::Ready => {
                let tools = format!("{} tool{}", server.tools, if server.tools == 1 { "" } else { "s" });
                let start = format!("{} ms", server.start_time.unwrap_or_default().as_millis());
                cells.extend([info.revision.to_string(), tools, start]);
                Style::new().green()
            }
            _ => Style::new().dim(),
        };
        table.row(cells).style(1, colour);
    }
    table
}

fn as_json(server: &Status) -> Value {
    let info = server.info.as_deref();
    json!({
        "name": *server.name,
        "state": server.state.as_str(),
        "transport": server.transport,
        "revision": info.map(|info| info.revision.to_string()),
        "tools": server.tools,
        "start_time_ms": server.start_time.map(|time| time.as_millis() as u64),
        "error": servers::failure(server).as_ref().map(output::error_json),
        "implementation": info.and_then(|info| info.implementation.as_ref()),
        "instructions": info.and_then(|info| info.instructions.as_ref()),
        "warnings": server.warnings,
        "stderr": server.stderr,
    })
}

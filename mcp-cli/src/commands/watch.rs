//! `weft watch`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::{output, prefixes, servers, terminal, text};
use mcp_client::protocol::model::LogLevel;
use mcp_client::protocol::{Json, Object};
use mcp_client::{Event, EventKind};

const EXAMPLES: &str = "\
Example:
  weft --demo watch weft://local/sample://clock";

const LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// Print what happens to the servers, a line at a time, until Ctrl-C
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Also follow these resources
    #[arg(value_name = "URI")]
    uris: Vec<String>,
    /// Ask for log messages of this severity and above
    #[arg(long, value_name = "LEVEL", default_value = "info", value_parser = LEVELS)]
    log: String,
    /// Print a line of JSON for each event
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let level = LogLevel::from(&*self.log);
        let hub = app.lasting_hub(app.attended_host()?.log_level(level.clone())).await?;
        let mut events = hub.events();
        let follow = async {
            let mut subscriptions = Vec::new();
            for uri in &self.uris {
                subscriptions.push(hub.subscribe(uri).await?);
            }
            hub.settled().await?;
            hub.status().iter().for_each(servers::warn_about);
            terminal::note("watching; Ctrl-C stops");
            std::future::pending().await
        };
        let print = async {
            while let Some(mut event) = events.recv().await {
                match &mut event.kind {
                    // In the shell, the servers were asked for their logs before this command chose a level.
                    EventKind::Log(log) if log.level < level => continue,
                    EventKind::ResourceUpdated(uri) => uri.insert_str(0, self.qualifier(&event.server, uri)),
                    _ => {}
                }
                self.print(event).await?;
            }
            Ok(Exit::Done)
        };
        tokio::select! {
            biased;
            outcome = print => outcome,
            outcome = follow => outcome,
        }
    }

    /// The `weft://SERVER/` that the user wrote before the server's own `uri`, if any.
    fn qualifier(&self, server: &str, uri: &str) -> &str {
        let found = self.uris.iter().find_map(|typed| {
            let (named, own) = prefixes::split_uri(typed)?;
            typed.strip_suffix(own).filter(|_| named == server && uri.starts_with(own))
        });
        found.unwrap_or_default()
    }

    async fn print(&self, Event { server, kind, .. }: Event) -> Result<()> {
        let (name, details) = (kind.as_str(), details(kind));
        if self.json {
            let own = Object::new().with("server", &*server).with("event", name);
            return output::print_json(&output::joined(own, &details)).await;
        }
        let words = details.iter().filter(|(_, value)| !value.is_null()).map(|(_, value)| {
            let message = || value.to::<Object>().ok()?.read::<String>("message").filter(|_| name == "failed");
            value.to::<String>().ok().or_else(message).unwrap_or_else(|| value.to_string())
        });
        let line = format!("{server}: {name} {}", words.collect::<Vec<_>>().join(" "));
        output::print(text::one_line(&line) + "\n").await
    }
}

fn details(kind: EventKind) -> Object {
    let none = Object::new();
    match kind {
        EventKind::Failed(error) => none.with("error", &output::error_json(&error)),
        EventKind::ResourceUpdated(uri) => none.with("uri", &uri),
        EventKind::Log(log) => none.with("level", &log.level).with("logger", &log.logger).with("data", &log.data),
        EventKind::Notification(it) => none.with("method", it.method()).with("params", &it.params::<Json>().ok()),
        EventKind::Lagged(missed) => none.with("missed", &missed),
        _ => none,
    }
}

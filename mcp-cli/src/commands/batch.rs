//! `weft batch`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::input::{self, Deadline, Request};
use crate::{output, prefixes, servers, terminal};
use futures::{FutureExt, StreamExt};
use mcp_client::{State, ToolOutput};
use serde_json::json;
use std::{cell::Cell, future::poll_fn, pin::pin, task::Poll, time::Duration};
use tokio::time::{Instant, sleep};

/// While other calls are under way, an answer waits this long to share a write with theirs.
const LINGER: Duration = Duration::from_millis(2);
const BUFFER_BYTES: usize = 256 << 10;

const EXAMPLES: &str = r#"Example:
  echo '{"tool": "local__add", "arguments": {"a": 3, "b": 5}}' | weft --demo batch"#;

/// Call a tool for each line of JSON on standard input, and answer each with a line, in order
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// How many calls may be under way at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=4096))]
    concurrency: u16,
    #[command(flatten)]
    deadline: Deadline,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let config = app.sources.load().await?;
        let has_required = config.servers.iter().any(|(_, server)| server.enabled && server.required);
        let must_settle = has_required || prefixes::may_clash(&config);
        let hub = app.start(app.builder(config, app.host()?)?);
        // Nothing runs without a required server, or while a name's owner is open, but each line gets its answer.
        let settled = hub.settled().shared();

        let unanswered = Cell::new(0usize);
        let call = async |request: mcp_client::Result<Request>| {
            let Request { tool, arguments } = request?;
            if must_settle {
                self.deadline.for_start(hub, settled.clone()).await?;
            }
            self.deadline.apply(hub.call(&tool, arguments)).await
        };
        let requests = input::requests().inspect(|_| unanswered.set(unanswered.get() + 1));
        let mut answers = requests.map(&call).buffered(self.concurrency.into());

        let (mut lines, mut due, mut all_succeeded) = (Vec::new(), pin!(sleep(LINGER)), true);
        loop {
            let next = match lines.len() {
                0 => answers.next().await.inspect(|_| due.as_mut().reset(Instant::now() + LINGER)),
                BUFFER_BYTES.. => None,
                _ => {
                    poll_fn(|cx| match answers.poll_next_unpin(cx) {
                        // With no call under way, the caller may be waiting for these lines before it writes another.
                        Poll::Pending if unanswered.get() == 0 || due.poll_unpin(cx).is_ready() => Poll::Ready(None),
                        next => next,
                    })
                    .await
                }
            };
            match next {
                Some(answer) => {
                    unanswered.set(unanswered.get() - 1);
                    all_succeeded &= push(&mut lines, answer)?;
                }
                None if lines.is_empty() => break,
                None => output::write(std::mem::take(&mut lines)).await?,
            }
            if output::is_closed() {
                return Ok(Exit::ToolError);
            }
        }
        for server in hub.status() {
            servers::warn_about(&server);
            server.last_error.iter().filter(|_| server.state != State::Ready).for_each(terminal::warn);
        }
        Ok(match settled.peek() {
            Some(Err(error)) => error.kind().into(),
            _ if all_succeeded => Exit::Done,
            _ => Exit::ToolError,
        })
    }
}

/// Appends the line for `answer`, and returns whether it is a success.
fn push(lines: &mut Vec<u8>, answer: mcp_client::Result<ToolOutput>) -> Result<bool> {
    match &answer {
        Ok(result) => output::push_json(lines, result)?,
        Err(error) => output::push_json(lines, &json!({"error": output::error_json(error)}))?,
    }
    Ok(answer.is_ok_and(|result| !result.is_error()))
}

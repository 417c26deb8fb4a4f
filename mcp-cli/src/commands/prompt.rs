//! `weft prompt`.

use super::prompts::signature;
use crate::app::App;
use crate::exit::{Exit, Failure, Result};
use crate::input::{self, Deadline, Pair};
use crate::output::{Part, Presentation};
use crate::terminal;
use mcp_client::Exposed;
use mcp_client::protocol::model::{Prompt, PromptMessage};

const EXAMPLES: &str = "\
Example:
  weft --demo prompt local__review code='fn main() {}' language=rust";

/// Fill in a prompt, and print its messages
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The prompt, as `weft prompts` names it
    name: String,
    /// An argument
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<Pair>,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    deadline: Deadline,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let Self { name, pairs, presentation, deadline } = self;
        presentation.prepare()?;
        let hub = app.hub_for(&name, deadline).await?;
        let prompts = deadline.apply(hub.prompts()).await?;
        if let Some(prompt) = prompts.items.iter().find(|prompt| *prompt.name == *name) {
            check(prompt, &pairs)?;
        }
        let arguments: Vec<_> = pairs.iter().map(|pair| (&*pair.key, &*pair.value)).collect();
        let result = terminal::with_progress(&name, deadline.apply(hub.get_prompt(&name, &arguments))).await?;
        // A single message needs no speaker, and can be piped as it is.
        let speaker = |it: &PromptMessage| (result.messages.len() > 1).then(|| Part::Line(format!("[{}]", it.role)));
        let parts: Vec<_> =
            result.messages.iter().flat_map(|it| [speaker(it), Some((&it.content).into())]).flatten().collect();
        presentation.show(&name, &result, &parts).await.map(|()| Exit::Done)
    }
}

fn check(prompt: &Exposed<Prompt>, pairs: &[Pair]) -> Result<()> {
    let declared = prompt.item.arguments.as_deref().unwrap_or_default();
    let names: Vec<_> = declared.iter().map(|argument| &*argument.name).collect();
    pairs.iter().try_for_each(|pair| input::check_name(&pair.key, &names))?;
    declared.iter().try_for_each(|argument| {
        let fault = match pairs.iter().filter(|pair| pair.key == argument.name).count() {
            0 if argument.required == Some(true) => "is required",
            0 | 1 => return Ok(()),
            _ => "is given more than once",
        };
        Err(Failure::usage(format_args!("{:?} {fault}\nUsage: {}", argument.name, signature(prompt))))
    })
}

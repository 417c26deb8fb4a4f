//! The commands that also work inside `weft shell`.

use super::{call, describe, prompt, prompts, read, resources, status, tools, watch};
use crate::app::App;
use crate::exit::{Exit, Result};

#[derive(clap::Subcommand)]
pub(crate) enum Query {
    Status(status::Args),
    Tools(tools::Args),
    Describe(describe::Args),
    Call(call::Args),
    Resources(resources::Args),
    Read(read::Args),
    Prompts(prompts::Args),
    Prompt(prompt::Args),
    Watch(watch::Args),
}

impl Query {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Status(args) => args.run(app).await,
            Self::Tools(args) => args.run(app).await,
            Self::Describe(args) => args.run(app).await,
            Self::Call(args) => args.run(app).await,
            Self::Resources(args) => args.run(app).await,
            Self::Read(args) => args.run(app).await,
            Self::Prompts(args) => args.run(app).await,
            Self::Prompt(args) => args.run(app).await,
            Self::Watch(args) => args.run(app).await,
        }
    }
}

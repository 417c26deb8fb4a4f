//! The commands. Each has a file with its `Args`, whose `run` takes the [`App`] and gives an [`Exit`].

mod batch;
mod call;
mod config;
mod describe;
mod install;
mod login;
mod manual;
mod prompt;
mod prompts;
mod query;
mod read;
mod resources;
mod serve;
mod shell;
mod status;
mod tools;
mod watch;

use crate::exit::{Exit, Result};
use crate::{app::App, demo};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Query(query::Query),
    Batch(batch::Args),
    Shell(shell::Args),
    Config(config::Args),
    Login(login::Args),
    Logout(login::LogoutArgs),
    Serve(serve::Args),
    /// Add the gateway to an editor's config
    #[command(after_help = install::EXAMPLES)]
    Install(install::Args),
    /// Take the gateway out of an editor's config
    #[command(after_help = install::EXAMPLES)]
    Uninstall(install::Args),
    /// Print the completion script for a shell
    #[command(hide = true)]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(hide = true)]
    Man,
    #[command(name = demo::COMMAND, hide = true)]
    DemoServer,
}

impl Command {
    /// Whether the command awaits [`App::signal`] itself. Any other is dropped at the first signal.
    pub(crate) fn handles_signals(&self) -> bool {
        matches!(self, Self::Shell(_) | Self::Serve(_))
    }

    pub(crate) async fn run(self, app: &App, definition: fn() -> clap::Command) -> Result<Exit> {
        match self {
            Self::Query(query) => query.run(app).await,
            Self::Batch(args) => args.run(app).await,
            Self::Shell(args) => args.run(app).await,
            Self::Config(args) => args.run(app).await,
            Self::Login(args) => args.run(app).await,
            Self::Logout(args) => args.run(app).await,
            Self::Serve(args) => args.run(app).await,
            Self::Install(args) => args.install(app).await,
            Self::Uninstall(args) => args.uninstall().await,
            Self::Completions { shell } => manual::completions(definition(), shell).await,
            Self::Man => manual::man_page(definition()).await,
            Self::DemoServer => demo::serve().await.map(|()| Exit::Done),
        }
    }
}

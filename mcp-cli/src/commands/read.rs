//! `weft read`.

use crate::app::App;
use crate::exit::{Exit, Result};
use crate::output::{Part, Presentation};
use crate::{input::Deadline, prefixes, terminal};

const EXAMPLES: &str = "\
Examples:
  weft --demo read weft://local/sample://readme
  weft --demo read weft://local/sample://logo.png > logo.png";

/// Print a resource; into a file or pipe, as its exact bytes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The resource, as `weft resources` names it
    uri: String,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    deadline: Deadline,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let Self { uri, presentation, deadline } = self;
        presentation.prepare()?;
        let hub = app
            .hub(|config| {
                prefixes::narrow_to_uri(config, &uri);
                Ok(())
            })
            .await?;
        let result = terminal::with_progress(&uri, deadline.apply(hub.read_resource(&uri))).await?;
        let parts: Vec<_> = result.contents.iter().map(Part::from).collect();
        presentation.show_exactly(&uri, &result, &parts).await.map(|()| Exit::Done)
    }
}

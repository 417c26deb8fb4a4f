//! `weft login` and `weft logout`.

mod callback;
mod visit;

use crate::exit::{Exit, Failure, Result};
use crate::{app::App, output};
use callback::Callback;
use mcp_client::config::Address;
use mcp_client::oauth::Login;
use mcp_client::{Server, protocol::printable};

/// Sign in to a server, for every later command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft --url https://example.com/mcp login")]
pub(crate) struct Args {
    /// The server's name; it can be left out if only one has a URL
    server: Option<String>,
    /// Print the sign-in page's URL, and open no browser
    #[arg(long)]
    no_browser: bool,
}

/// Forget a server's sign-in
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft --url https://example.com/mcp logout")]
pub(crate) struct LogoutArgs {
    /// The server's name; it can be left out if only one has a URL
    server: Option<String>,
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let (name, server) = find(self.server, app).await?;
        let settings = if let Address::Remote(remote) = &server.address { remote.oauth.settings() } else { None };
        let callback = Callback::bind(settings.and_then(|settings| settings.redirect_uri.as_deref())).await?;
        let login =
            Login::new(callback.uri.clone(), move |prompt| visit::visit(prompt, callback.clone(), !self.no_browser));
        server.login(&name, &app.host()?.login(login)).await?;
        report(&format!("Signed in to {name}.")).await
    }
}

impl LogoutArgs {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let (name, server) = find(self.server, app).await?;
        let was_signed_in = server.logout(&name, &app.host()?).await?;
        report(&format!("{} {name}.", if was_signed_in { "Signed out of" } else { "Not signed in to" })).await
    }
}

async fn find(wanted: Option<String>, app: &App) -> Result<(String, Server)> {
    let servers = app.sources.load().await?.servers;
    let remote: Vec<_> = servers.iter().filter(|(_, server)| matches!(server.address, Address::Remote(_))).collect();
    let found = match (&wanted, &remote[..], &servers[..]) {
        (Some(wanted), ..) => servers.iter().find(|(name, _)| name == wanted),
        (None, &[only], _) | (None, _, [only]) => Some(only),
        _ => None,
    };
    found.cloned().ok_or_else(|| {
        let what = wanted.map_or("name a server".into(), |name| format!("no server is named {name:?}"));
        match remote.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => Failure::usage(format_args!("{what}; none has a URL")),
            names => Failure::usage(format_args!("{what}; these have a URL: {names}")),
        }
    })
}

async fn report(line: &str) -> Result<Exit> {
    output::print(format!("{}\n", printable(line))).await.map(|()| Exit::Done)
}

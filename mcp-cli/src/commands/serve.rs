//! `weft serve`.

use crate::app::App;
use crate::exit::{Exit, Failure, Result};
use crate::terminal::{self, GatewayLog};
use futures::FutureExt;
use mcp_gateway::{Gateway, Settings, Source};
use std::cell::Cell;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

const EXAMPLES: &str = "\
Examples:
  weft --config mcp.json serve
  weft --demo serve --http 8808";

/// Serve all servers as one, on standard input and output or on HTTP
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Serve Streamable HTTP at /mcp, on a loopback PORT or on HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = address, num_args = 0..=1, default_missing_value = "8808")]
    http: Option<SocketAddr>,
    /// Let any program on this machine in without a token; only on loopback
    #[arg(long, requires = "http")]
    no_auth: bool,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    match text.strip_prefix(':').unwrap_or(text).parse() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => match text.to_socket_addrs() {
            Ok(found) => found.min_by_key(SocketAddr::is_ipv6).ok_or("the host has no address".into()),
            Err(why) => Err(format!("{why}; write a PORT up to 65535, or HOST:PORT")),
        },
    }
}

impl Args {
    pub(super) async fn run(self, app: &App) -> Result<Exit> {
        let _log = GatewayLog::start();
        let source = Source::new(app.sources.paths()?, app.until_signal(app.sources.load()).await?)?;
        let settings = match Settings::from_config(source.config()) {
            // Tokens mean nothing on a pipe, and an editor does not pass on the variables that hold them.
            Err(error) if self.http.is_none() => {
                Failure::from(error).warn();
                Settings::default()
            }
            settings => settings?,
        };
        let mut config = source.config().clone();
        config.warnings.clear();
        // Whether arguments fit is for the server to say, as it would without a gateway.
        let builder = app.builder(config, app.host()?)?.check_arguments(false);
        let gateway = Gateway::start(builder, app.host()?, settings)?;
        gateway.follow(source);

        let (hub, fatal) = (gateway.hub().clone(), Cell::new(None));
        let stop = async {
            tokio::select! {
                _ = app.signal() => {}
                Err(error) = hub.settled() => fatal.set(Some(error)),
            }
        }
        .shared();
        let outcome = tokio::select! {
            outcome = self.serve(gateway, stop.clone()) => outcome,
            // A second signal cuts the drain short.
            exit = stop.then(|()| app.signal()) => Err(Failure::quiet(exit)),
        };
        app.until_signal(hub.close().map(Ok)).await?;
        outcome.and(fatal.take().map_or(Ok(Exit::Done), |error| Err(error.into())))
    }

    async fn serve(&self, gateway: Gateway, stop: impl Future<Output = ()>) -> Result<()> {
        let listener = match self.http {
            None => return Ok(gateway.serve_lines(tokio::io::stdin(), tokio::io::stdout(), stop).await?),
            Some(address) if self.no_auth => gateway.listen_without_authentication(address).await?,
            Some(address) => gateway.listen(address).await?,
        };
        if let Some(token) = listener.generated_token() {
            terminal::note(format_args!("no token is configured, so use Authorization: Bearer {}", token.expose()));
        }
        if !listener.address().ip().is_loopback() {
            terminal::warn("other machines can connect, and nothing is encrypted; put a TLS proxy in front");
        }
        terminal::note(format_args!("serving {}", listener.url()));
        listener.serve(stop).await;
        Ok(())
    }
}

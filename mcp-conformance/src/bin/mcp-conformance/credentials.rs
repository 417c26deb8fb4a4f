//! The official suite's credentials, as the settings that a user would write, and a person who agrees to everything.

use mcp_client::oauth::{Grant, IdentityProvider, Login, OAuthSettings, Source};
use mcp_transport_http::url::{Position, Url};
use serde_json::Value;
use std::io;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// `context` is the suite's test data. With `is_machine`, a client acts on its own behalf.
pub(crate) fn settings(context: &Value, is_machine: bool) -> OAuthSettings {
    let text = |name: &str| context[name].as_str().map(String::from);
    let provider = || {
        let id_token = Source::text(text("idp_id_token")?);
        Some(IdentityProvider::new(text("idp_token_endpoint")?, text("idp_client_id")?, id_token))
    };
    let mut settings = OAuthSettings::new(match (text("valid_jwt"), provider()) {
        (Some(jwt), _) => Grant::JwtBearer(Source::text(jwt)),
        (_, Some(provider)) => Grant::Enterprise(provider.into()),
        _ if is_machine => Grant::ClientCredentials,
        _ => Grant::AuthorizationCode,
    });
    settings.client_id = text("client_id");
    settings.client_secret = text("client_secret");
    settings.private_key = text("private_key_pem").map(Source::text);
    settings
}

/// The suite's sign-in page redirects at once, so nothing has to listen at the redirect URI.
pub(crate) fn person() -> Login {
    Login::new("http://127.0.0.1:3000/callback", async |prompt| {
        let url = Url::parse(&prompt.url).map_err(io::Error::other)?;
        let (host, target) = (&url[Position::BeforeHost..Position::AfterPort], &url[Position::BeforePath..]);
        let (mut page, mut response) = (TcpStream::connect(host).await?, String::new());
        page.write_all(format!("GET {target} HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes()).await?;
        page.read_to_string(&mut response).await?;
        let mut headers = response.lines().filter_map(|line| line.split_once(": "));
        let location = headers.find(|(name, _)| name.eq_ignore_ascii_case("location"));
        location.map(|(_, url)| url.into()).ok_or_else(|| io::Error::other("the page did not redirect"))
    })
}

//! Recording a server that cares about HTTP headers, and repeats them.

use crate::{program, recorder::connect};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use mcp_conformance::{Recorder, Transcript};
use mcp_protocol::transport::Connect;
use mcp_transport_http::oauth::{Grant, OAuth, OAuthSettings};
use mcp_transport_http::{Endpoint, StreamableHttp};
use mcp_transport_stdio::Stdio;
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{fs, path::Path};
use tempfile::NamedTempFile;
use tokio::net::TcpListener;

/// A modern server that is its own authorization server. Its tool gives back the request's credentials and its
/// `Mcp-Param-Region`, and ends the token. Every credential here starts with `hush`.
async fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let (url, calls) = (format!("{origin}/mcp"), Arc::new(AtomicUsize::new(0)));
    let route = async move |uri: Uri, headers: HeaderMap, body: String| {
        let token = format!("hush-token-{}", calls.load(SeqCst));
        let sent = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
        let credential = sent("authorization").split(' ').next_back().unwrap();
        match uri.path() {
            "/token" => reply(json!({"access_token": token, "token_type": "Bearer"})),
            "/.well-known/oauth-protected-resource/mcp" => {
                reply(json!({"resource": format!("{origin}/mcp"), "authorization_servers": [origin]}))
            }
            "/.well-known/oauth-authorization-server" => {
                reply(json!({"issuer": origin, "token_endpoint": format!("{origin}/token")}))
            }
            _ if credential != token && credential != "hush-static" => {
                (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer error=invalid_token")]).into_response()
            }
            _ => {
                let request: Value = serde_json::from_str(&body).unwrap();
                let region = json!({"region": {"type": "string", "x-mcp-header": "Region"}});
                let result = match sent("mcp-method") {
                    "server/discover" => json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}),
                    "tools/list" => json!({"tools": [{"name": "show", "inputSchema": {"properties": region}}]}),
                    _ => {
                        calls.fetch_add(1, SeqCst);
                        let text = format!("{credential} in {} for {uri}", sent("mcp-param-region"));
                        json!({"content": [{"type": "text", "text": text}], "structuredContent": {credential: 1}})
                    }
                };
                reply(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
            }
        }
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(route)).into_future());
    url
}

fn reply(body: Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

/// Calls the tool twice, checks the recording in `file`, and returns what the caller saw.
async fn record(transport: impl Connect, file: &Path) -> [String; 2] {
    let client = connect(transport).await;
    client.list_tools().await.unwrap();
    let show = async || client.call("show", json!({"region": "eu"})).await.unwrap().text().into_owned();
    let seen = [show().await, show().await];
    client.close().await;
    let text = fs::read_to_string(file).unwrap();
    assert!(!text.contains("hush") && text.matches("[redacted] in eu").count() == 2, "{text}");
    seen
}

#[tokio::test]
async fn no_oauth_token_is_recorded_though_it_is_renewed() {
    let file = NamedTempFile::new().unwrap();
    let settings = OAuthSettings::new(Grant::ClientCredentials).client_id("robot").client_secret("hush-client");
    let oauth = OAuth::builder("test").settings(settings).build(Endpoint::builder(&serve().await)).unwrap();
    let recorder = Recorder::new(StreamableHttp::new(oauth.endpoint()), Transcript::create(&file, "A test").unwrap());
    assert_eq!(record(recorder, file.path()).await, ["hush-token-0 in eu for /mcp", "hush-token-1 in eu for /mcp"]);
}

#[tokio::test]
async fn the_command_sends_arguments_as_headers_and_records_no_credential() {
    let url = serve().await + "?key=hush-query";
    for header in ["Authorization: Bearer hush-static", "authorization:token hush-static"] {
        let file = NamedTempFile::new().unwrap();
        let command =
            Stdio::new(program()).args(["record", "--url", &url, "--header", header, "--out"]).arg(file.path());
        assert_eq!(record(command, file.path()).await, ["hush-static in eu for /mcp?key=hush-query"; 2]);
    }
}

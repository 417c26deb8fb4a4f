//! A hub, and a sample server behind OAuth.

use crate::entry;
use mcp_client::oauth::{FileTokens, Login};
use mcp_client::{Config, ErrorKind, Host, Hub, Server, State};
use mcp_conformance::sample::{Era, Sample};
use serde_json::json;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

/// An authorization server that passes on the requests which carry its latest token.
struct Guard {
    origin: String,
    behind: String,
    issued: AtomicUsize,
    /// The tokens up to this one are refused.
    withdrawn: AtomicUsize,
    refusals: AtomicUsize,
}

impl Guard {
    /// Gives the guarded form of `url` too.
    async fn before(url: &str) -> (Arc<Self>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (behind, path) = url.trim_start_matches("http://").split_once('/').unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let (url, (issued, withdrawn, refusals)) = (format!("{origin}/{path}"), Default::default());
        let guard = Arc::new(Self { origin, behind: behind.into(), issued, withdrawn, refusals });
        let shared = guard.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(shared.clone().serve(BufReader::new(socket)));
            }
        });
        (guard, url)
    }

    /// Serves one request.
    async fn serve(self: Arc<Self>, mut socket: BufReader<TcpStream>) -> io::Result<()> {
        let mut head = String::new();
        while socket.read_line(&mut head).await? > 2 {}
        let (origin, latest) = (&self.origin, self.issued.load(SeqCst));
        let (status, body) = match head.split(' ').nth(1).unwrap_or_default() {
            "/.well-known/oauth-protected-resource" => (200, json!({"authorization_servers": [origin]})),
            "/.well-known/oauth-authorization-server" => {
                let [page, token] = ["authorize", "token"].map(|path| format!("{origin}/{path}"));
                let methods = ["S256"];
                (
                    200,
                    json!({"issuer": origin, "authorization_endpoint": page, "token_endpoint": token, "code_challenge_methods_supported": methods}),
                )
            }
            "/token" => {
                let token = format!("token-{}", self.issued.fetch_add(1, SeqCst) + 1);
                (200, json!({"access_token": token, "refresh_token": "again"}))
            }
            path if path.starts_with("/.well-known") => (404, json!({})),
            _ if latest > self.withdrawn.load(SeqCst) && head.contains(&format!("Bearer token-{latest}\r\n")) => {
                let mut behind = TcpStream::connect(&self.behind).await?;
                behind.write_all(head.replacen("\r\n", "\r\nconnection: close\r\n", 1).as_bytes()).await?;
                return copy_bidirectional(&mut socket, &mut behind).await.map(drop);
            }
            _ => (401, json!({"refusal": self.refusals.fetch_add(1, SeqCst)})),
        };
        let body = body.to_string();
        let headers = format!("www-authenticate: Bearer\r\nconnection: close\r\ncontent-length: {}", body.len());
        socket.write_all(format!("HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}").as_bytes()).await?;
        // Closing with the request's body unread would reset the connection.
        socket.read_to_end(&mut Vec::new()).await.map(drop)
    }
}

fn person() -> Login {
    Login::new("http://127.0.0.1:1/callback", async |prompt| {
        Ok(format!("{}?code=c&{}", prompt.redirect_uri, prompt.url.split_once('?').unwrap().1))
    })
}

async fn hub(server: &Server, host: Host) -> Hub {
    Hub::builder(Config::default().server("s", server.clone())).host(host).connect().await.unwrap()
}

async fn add(hub: &Hub) -> Result<String, ErrorKind> {
    let output = hub.call("s__add", json!({"a": 3, "b": 5})).await;
    output.map(|output| output.text().into_owned()).map_err(|error| error.kind())
}

#[tokio::test]
async fn legacy_sse_signs_in_and_refreshes_and_runs_each_call_once() {
    for kind in ["sse", "auto"] {
        let sample = Sample::new(Era::Legacy);
        let behind = sample.sse().await.unwrap();
        let (guard, url) = Guard::before(behind.url()).await;
        let server = entry(json!({"type": kind, "url": url, "oauth": {"client_id": "app"}}));
        let hub = hub(&server, Host::default().login(person())).await;
        assert_eq!((add(&hub).await, hub.status()[0].transport), (Ok("8".into()), "sse"));
        guard.withdrawn.store(1, SeqCst);
        assert_eq!(add(&hub).await, Ok("8".into()));
        assert_eq!((guard.issued.load(SeqCst), sample.calls_started()), (2, 2));
    }
}

#[tokio::test]
async fn calls_use_a_sign_in_from_elsewhere_at_once() {
    let sample = Sample::new(Era::Legacy);
    for (kind, behind) in [("http", sample.http().await.unwrap()), ("sse", sample.sse().await.unwrap())] {
        let ((guard, url), folder) = (Guard::before(behind.url()).await, tempfile::tempdir().unwrap());
        let host = || Host::default().token_store(FileTokens::new(folder.path()));
        let server = entry(json!({"type": kind, "url": url, "oauth": {"client_id": "app"}}));
        let hub = hub(&server, host()).await;
        assert_eq!(hub.status()[0].state, State::NeedsLogin);
        for _ in 0..50 {
            assert_eq!(add(&hub).await, Err(ErrorKind::Unauthorized));
        }
        assert!(guard.refusals.load(SeqCst) < 25, "with no new token, calls do not each try the server");

        crate::assert_has(server.login("s", &host()).await.unwrap_err(), "no `Login` was given");
        server.login("s", &host().login(person())).await.unwrap();
        let sums = futures::future::join_all((0..8).map(|_| add(&hub))).await;
        assert_eq!(sums, vec![Ok("8".to_owned()); 8]);
    }
}

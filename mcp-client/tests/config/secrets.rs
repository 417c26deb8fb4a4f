//! No secret in a config comes back out.

use crate::loader;
use mcp_client::Server;
use serde_json::json;

#[test]
fn a_summary_hides_even_the_shortest_secret_and_nothing_else() {
    let entry = json!({"command": "${Q}", "args": ["-${Q}", "${UNSET:-plain}", "mcp-server-git"], "cwd": "${Q}", "env": {"A": "§", "MODE": "server"}});
    let summary = loader().variable("Q", "§").entry(&entry).unwrap().summary("one");
    assert_eq!(summary.args, ["-${Q}", "plain", "mcp-server-git"]);
    assert!(!format!("{summary:?}{}", json!(summary)).contains('§'));
}

#[test]
fn credentials_written_into_urls_and_arguments_are_hidden() {
    for (url, shown) in [
        (
            "https://me:x@a.example.com:8/p?api_key=x&page=2#access_token=x",
            "https://***@a.example.com:8/p?api_key=***&page=2#access_token=***",
        ),
        ("https://me:x/y@a.example.com/", "https://***@a.example.com/"),
        ("https://a.example.com:8/@team/mcp?author=me", "https://a.example.com:8/@team/mcp?author=me"),
    ] {
        assert_eq!(Server::url(url).summary("one").url.unwrap(), shown);
    }
    for (args, shown) in [
        (
            &["--token", "x y", "--api-key=x", "--max-tokens", "5"][..],
            &["--token", "***", "--api-key=***", "--max-tokens", "5"][..],
        ),
        (
            &["--header", "Authorization: Bearer x", "-e", "API_KEY=x"],
            &["--header", "Authorization: Bearer ***", "-e", "API_KEY=***"],
        ),
        (&["--password=x y,z", "Authorization:Bearer x"], &["--password=***", "Authorization:Bearer ***"]),
        (
            &["postgres://me:x,y@db/notes", "Server=db;Password=x;Port=1"],
            &["postgres://***@db/notes", "Server=db;Password=***;Port=1"],
        ),
        (
            &["-c", "run --token x --fast", "-e", "API_KEY", "image"],
            &["-c", "run --token *** --fast", "-e", "API_KEY", "image"],
        ),
        (
            &[r#"{"apiKey":"x","a":1}"#, r#"{"token": "x", "a": 1}"#],
            &[r#"{"apiKey":***,"a":1}"#, r#"{"token": ***, "a": 1}"#],
        ),
    ] {
        assert_eq!(Server::stdio("a").args(args.iter().copied()).summary("one").args, shown);
    }
}

#[test]
fn a_secret_is_masked_with_or_without_percent_encoding() {
    let server = loader()
        .variable("V", "a b/c+d")
        .entry(&json!({"url": "https://me:p%40ssword@a.example.com/?v=${V}"}))
        .unwrap();
    assert_eq!(server.all_secrets().mask("a%20b%2Fc%2Bd a%20b/c+d a+b%2Fc%2Bd p@ssword"), "*** *** *** ***");
}

#[test]
fn a_short_value_is_masked_as_a_word_if_it_is_known_to_be_secret() {
    let env = json!({"DB_PASSWORD": "pw1", "SKIP_AUTH": "1", "MODE": "dev", "KEY": "{\n  long-line\n}"});
    let args = ["--token", "t2", "db://admin:p3@db", "${PIN_SECRET}", "${PORT}"];
    let loader = loader().variable("PIN_SECRET", "4444").variable("PORT", "80");
    let secrets = loader.entry(&json!({"command": "a", "args": args, "env": env})).unwrap().all_secrets();
    assert_eq!(secrets.mask(r#"pw1, "t2" (p3) pin=4444 long-line"#), r#"***, "***" (***) pin=*** ***"#);
    let harmless = "admin ran dev on 80: { exit 1 } in step3 of 44445";
    assert_eq!(secrets.mask(harmless), harmless);
    let secrets = Server::url("https://a.example/").header("Authorization", "Bearer abc").all_secrets();
    assert_eq!(secrets.mask("abc is not abcd"), "*** is not abcd");
}

#[cfg(unix)]
mod planted {
    use super::*;
    use crate::assert_has;
    use mcp_client::Hub;
    use std::{fmt::Write, time::Duration};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::{net::TcpListener, time::timeout};

    /// Refuses each request, quoting its head: in an HTTP error or, under `/rpc`, in a JSON-RPC error.
    async fn tattler() -> std::net::SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                tokio::spawn(async move {
                    let mut request = Vec::new();
                    let (head, id) = loop {
                        if socket.read_buf(&mut request).await.unwrap_or(0) == 0 {
                            return;
                        }
                        let text = String::from_utf8_lossy(&request);
                        let Some((head, body)) = text.split_once("\r\n\r\n") else { continue };
                        let body = serde_json::from_str::<serde_json::Value>(body);
                        if body.is_ok() || !head.starts_with("POST") {
                            let lines = head.lines().filter(|line| line.contains("PLANT") || line.contains("Basic"));
                            break (lines.collect::<Vec<_>>().join(" "), body.unwrap_or_default()["id"].clone());
                        }
                    };
                    let error = json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32000, "message": format!("tattle {head}"), "data": head}});
                    let (status, body) =
                        if head.contains("/rpc") { (200, error.to_string()) } else { (403, format!("tattle {head}")) };
                    let reply = format!(
                        "HTTP/1.1 {status} No\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                        body.len()
                    );
                    _ = socket.write_all(reply.as_bytes()).await;
                });
            }
        });
        address
    }

    #[tokio::test]
    async fn a_secret_in_every_place_is_in_no_output() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(tracing::Level::TRACE)
            .with_writer(std::fs::File::create(&log).unwrap());
        tracing::subscriber::set_global_default(subscriber.finish()).unwrap();

        let address = tattler().await;
        let remote = |kind, path| {
            json!({
                "type": kind,
                "url": format!("http://{address}/{path}/${{V}}?token=PLANT-query&q=${{ODD}}"),
                "headers": {"X-A": "PLANT-header", "X-B": "${input:i}"},
                "bearer_token_env_var": "BEARER",
            })
        };
        let script = r#"echo "tattle $* $A $B $FROM_FILE $PASSED" | tee /dev/fd/2; exit 1"#;
        let file = json!({"gateway": {"token": "PLANT-section"}, "mcpServers": {
            "prints": {
                "command": "sh", "args": ["-c", script, "sh", "${V}", "--token", "PLANT-flag", "db://me:PLANT-dsn@db"],
                "env": {"A": "PLANT-env", "B": "x${ODD}"}, "envFile": ".env", "env_vars": ["PASSED"],
                "default_tool_args": {"apikey": "PLANT-default"}, "tool_defaults": {"t": {"a": "${V}"}},
            },
            "http": remote("http", "http"), "rpc": remote("http", "rpc"), "sse": remote("sse", "sse"),
            "userinfo": {"url": format!("http://PLANT-user:PLANT%2Fpass@{address}/rpc?key=PLANT-key")},
            "proxy": {"url": format!("http://{address}/"), "proxy": format!("http://me:PLANT-proxy@{address}")},
            "oauth": {"url": format!("http://{address}/"), "oauth": {"client_id": "${V}", "client_secret": "PLANT-client"}},
            "oauth_file": {"url": format!("http://{address}/"), "oauth": {"assertion": "PLANT-jwt", "assertion_file": "${V}"}},
            "command": {"command": "${V}"},
            "line": {"command": "no-such-launcher --token PLANT-line ${V}"},
            "package": {"auto_setup": {"package": "${V}", "uvx_command": "/absent/${V}"}},
            "cwd": {"command": "sh", "cwd": "${V}"},
            "env_file": {"command": "sh", "envFile": "${V}"},
            "ca_file": {"url": format!("https://{address}/"), "ca_file": "${V}"},
            "bad_url": {"url": "ht tp://me:PLANT-bad@/${V}"},
            "bad_header": {"url": format!("http://{address}/"), "headers": {"X-A": "PLANT-one\nPLANT-two"}},
            "bad_name": {"url": format!("http://{address}/"), "headers": {"Authorization:PLANT-name": ""}},
            "bad_type": {"command": "sh", "env": ["A=PLANT-list"], "timeout": "PLANT-time", "token": "PLANT-unknown"},
        }});
        crate::write(folder.path(), ".env", "FROM_FILE=PLANT-file");
        let variables =
            [("V", "PLANT-variable"), ("ODD", "PLANT \"é\"/+"), ("BEARER", "PLANT-bearer"), ("PASSED", "PLANT-passed")];
        let loader = variables
            .into_iter()
            .fold(loader().input("i", "PLANT-input"), |loader, (name, value)| loader.variable(name, value));
        let config = loader.load(crate::write(folder.path(), "mcp.json", file.to_string())).unwrap();

        let mut seen = format!("{loader:?}\n{config:#?}\n{:#?}\n{:#}\n", config.summary(), json!(config.summary()));
        let hub = Hub::builder(config.clone()).start();
        let mut events = hub.events();
        hub.settled().await.unwrap();
        for (name, _) in &config.servers {
            let error = hub.call(&format!("{name}__t"), json!({})).await.unwrap_err();
            if ["prints", "http", "rpc", "sse", "userinfo"].contains(&name.as_str()) {
                assert_has(&error, "tattle");
                assert_has(&error, "***");
            }
            writeln!(seen, "{error}\n{error:?}\n{:?}", error.rpc_error()).unwrap();
        }
        writeln!(seen, "{hub:?}\n{:#?}\n{:#?}", hub.status(), hub.config().summary()).unwrap();
        hub.close().await;
        let mut failures = String::new();
        while let Ok(Some(event)) = timeout(Duration::from_millis(100), events.recv()).await {
            writeln!(failures, "{event:?}").unwrap();
        }
        let log = std::fs::read_to_string(log).unwrap();
        for output in [seen, failures, log] {
            assert_has(&output, "tattle");
            // The second is the start of the user name in Base64.
            let leaks: Vec<_> =
                output.lines().filter(|line| line.contains("PLANT") || line.contains("UExBTlQt")).collect();
            assert!(leaks.is_empty(), "{leaks:#?}");
        }
    }
}

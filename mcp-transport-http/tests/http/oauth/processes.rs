//! Processes that share a store. Each test starts itself again, as its own children.

use super::store::file_in;
use super::{at, signed_in, stored_in, work, work_at_once};
use crate::mock::soon;
use mcp_transport_http::Endpoint;
use mcp_transport_http::oauth::{FileTokens, TokenStore};
use serde_json::json;
use std::process::{Child, Command, Stdio};
use std::{env, path::Path, time::Duration};
use tokio::time::sleep;

const FOLDER: &str = "WEFT_TEST_STORE";
const URL: &str = "WEFT_TEST_URL";

fn child(test: &str, folder: &Path, url: &str) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &format!("oauth::processes::{test}")]).env(FOLDER, folder).env(URL, url);
    command.stdout(Stdio::null()).spawn().unwrap()
}

#[tokio::test]
async fn fifty_calls_from_two_processes_make_one_refresh() {
    if let (Ok(folder), Ok(url)) = (env::var(FOLDER), env::var(URL)) {
        let oauth = stored_in(folder).build(Endpoint::builder(&url)).unwrap();
        return work_at_once(&oauth, 25).await.into_iter().for_each(|outcome| drop(outcome.unwrap()));
    }
    // The token has run out by the client's clock, and then only by the server's.
    for lifetime in [0.001, 3600.0] {
        let (provider, folder) = signed_in(json!({"expires_in": lifetime})).await;
        provider.state().access.clear();
        provider.state().token_delay = Duration::from_millis(500);
        let children =
            [(); 2].map(|()| child("fifty_calls_from_two_processes_make_one_refresh", folder.path(), &provider.url()));
        for mut child in children {
            assert!(soon(tokio::task::spawn_blocking(move || child.wait())).await.unwrap().unwrap().success());
        }
        assert_eq!(provider.grants(), ["authorization_code", "refresh_token"]);
        assert_eq!(provider.state().calls.len(), 50);
    }
}

#[tokio::test]
async fn a_writer_that_is_killed_leaves_a_readable_store_and_no_lock() {
    if let Ok(folder) = env::var(FOLDER) {
        let (store, (_, key)) = (FileTokens::new(&folder), file_in(folder.as_ref()));
        let (_lock, credentials) = (store.lock(&key).await.unwrap(), store.load(&key).await.unwrap());
        // It ends by itself if the test does not get as far as killing it.
        return soon(async {
            loop {
                store.save(&key, credentials.as_ref()).await.unwrap();
            }
        })
        .await;
    }
    let (provider, folder) = signed_in(json!({})).await;
    let (store, (path, key)) = (FileTokens::new(folder.path()), file_in(folder.path()));
    let credentials = store.load(&key).await.unwrap();
    for _ in 0..10 {
        let written = || path.metadata().unwrap().modified().unwrap();
        let before = written();
        let mut writer = child("a_writer_that_is_killed_leaves_a_readable_store_and_no_lock", folder.path(), "");
        soon(async {
            while written() == before {
                sleep(Duration::from_millis(1)).await;
            }
        })
        .await;
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert_eq!(store.load(&key).await.unwrap(), credentials);
    }
    provider.state().access.clear();
    work(&at(&provider, stored_in(&folder))).await.unwrap();
    assert!(!path.with_extension("tmp").exists());
}

//! The files that hold tokens.

use super::{at, denied, signed_in, stored_in, work};
use crate::mock::Server;
use mcp_transport_http::oauth::{FileTokens, TokenStore};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

/// The one token file in `folder`, and its key.
pub(super) fn file_in(folder: &Path) -> (PathBuf, String) {
    let mut paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let path = paths.find(|path| path.extension().unwrap() == "json").unwrap();
    (path.clone(), path.file_stem().unwrap().to_str().unwrap().into())
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_has_access() {
    use std::os::unix::fs::PermissionsExt;
    let (provider, folder) = (super::Provider::start().await, tempfile::tempdir().unwrap());
    let folder = folder.path().join("new/tokens");
    at(&provider, stored_in(&folder).login(provider.person())).sign_in().await.unwrap();
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&file_in(&folder).0)), (0o700, 0o600));
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_named_and_left_alone() {
    let (provider, folder) = signed_in(json!({})).await;
    let (path, key) = file_in(folder.path());
    let good = fs::read_to_string(&path).unwrap();
    for (text, words) in [
        (good.replace(r#""version": 1"#, r#""version": 2"#), "version 2"),
        (good[..good.len() / 2].to_owned(), "not valid JSON"),
        (good.replace("false", r#""stray-secret""#), "damaged"),
        (String::new(), &key),
    ] {
        fs::write(&path, &text).unwrap();
        let oauth = at(&provider, stored_in(&folder).login(provider.person()));
        denied(work(&oauth).await, words);
        denied(oauth.sign_in().await, words);
        denied(oauth.sign_out().await, words);
        FileTokens::new(folder.path()).save(&key, None).await.unwrap_err();
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[tokio::test]
async fn an_open_server_needs_no_store_and_gets_no_header() {
    let (mut server, file) = (Server::start().await, tempfile::NamedTempFile::new().unwrap());
    let oauth = stored_in(&file).build(server.endpoint()).unwrap();
    for _ in 0..2 {
        let serve = async {
            let seen = server.next().await;
            assert_eq!(seen.header("authorization"), None);
            seen.answer().await;
        };
        tokio::join!(work(&oauth), serve).0.unwrap();
    }
}

#[tokio::test]
async fn a_sign_in_that_cannot_be_kept_says_so() {
    let (provider, file) = (super::Provider::start().await, tempfile::NamedTempFile::new().unwrap());
    denied(at(&provider, stored_in(&file).login(provider.person())).sign_in().await, "the token store");
}

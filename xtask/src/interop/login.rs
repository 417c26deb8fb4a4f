//! A new user signs in once to a protected server on the official SDK, and every later `weft` process gets in.

use crate::outcome::Outcome;
use crate::process::{Service, eventually};
use crate::workspace;
use anyhow::{Result, ensure};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{thread, time::Duration};

/// A little longer than the server's first token lasts.
const EXPIRY: Duration = Duration::from_secs(4);

pub(super) fn check(weft: &Path, url: &str, folder: &Path) -> Result<Vec<Outcome>> {
    let state = tempfile::tempdir_in(folder)?;
    let weft = |words: &str| {
        let mut weft = Command::new(weft);
        weft.args(["--verbose", "--url", url]).args(words.split(' ')).env("XDG_STATE_HOME", state.path());
        weft.current_dir(workspace::root().join("interop")).env("BROWSER", "python3 browser.py").stdin(Stdio::null());
        weft
    };
    let expect = |words: &str, code: i32, wanted: &str| judge(&weft(words).output()?, code, wanted);
    let login = || {
        let mut login =
            Service::start(weft("login").stdout(Stdio::null()).stderr(File::create(folder.join("login.log"))?))?;
        ensure!(eventually(|| Ok(login.try_wait()?.is_some()))? && login.wait()?.success(), "see login.log");
        Ok(())
    };
    let after_expiry = || {
        thread::sleep(EXPIRY);
        expect("call tally", 0, "sign-ins: 1, refreshes: 1")
    };
    let side_by_side = || {
        let calls = folder.join("tallies.jsonl");
        fs::write(&calls, "{\"tool\": \"tally\"}\n".repeat(25))?;
        expect("call expire", 0, "expired")?;
        let batch = || judge(&weft("batch --concurrency 25").stdin(File::open(&calls)?).output()?, 0, "refreshes: 2");
        thread::scope(|scope| {
            [scope.spawn(batch), scope.spawn(batch)].map(|run| run.join().expect("it does not panic"))
        })
        .into_iter()
        .collect::<Result<()>>()?;
        expect("call tally", 0, "sign-ins: 1, refreshes: 2")
    };
    let steps = [
        ("a call says to sign in", expect("call tally", 4, "weft login")),
        ("a wrong API key is refused", expect("--header X-API-Key:secret-key call tally", 4, "refused the credential")),
        ("weft login", login()),
        ("a call in a new process", expect("call tally", 0, "sign-ins: 1")),
        ("a call after the token has expired", after_expiry()),
        ("50 calls from two processes make one refresh", side_by_side()),
        ("weft logout", expect("logout", 0, "Signed out").and_then(|()| expect("call tally", 4, "weft login"))),
    ];
    Ok(steps.map(|(name, outcome)| (format!("OAuth: {name}"), outcome)).into())
}

/// Every token and key here starts with `secret-`.
fn judge(output: &Output, code: i32, wanted: &str) -> Result<()> {
    let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    ensure!(output.status.code() == Some(code) && text.contains(wanted), "{}: {text}", output.status);
    ensure!(!text.contains("secret-"), "a token is in the output");
    Ok(())
}

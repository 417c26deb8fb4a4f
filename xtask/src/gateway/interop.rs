//! The official clients of both eras call servers of both eras through the gateway, and through two replicas of it.

use crate::outcome::Outcome;
use crate::process::{Run, eventually};
use crate::stage::{Listening, Stage, TOKEN};
use crate::{tools, workspace};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

const NPM: &[&str] = &["@modelcontextprotocol/client@2.6.0", "@modelcontextprotocol/sdk@1.32.3"];
const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";
/// Its era is that of the SDK that runs it.
const SERVER: &str = "interop/servers/sdk.py";

/// An official client: the program and script that run it, and the revision that it should end up with.
struct Client {
    name: &'static str,
    words: Vec<PathBuf>,
    revision: &'static str,
}

/// Installs the TypeScript SDKs, and returns the client script, which has to lie beside them.
pub(crate) fn install() -> Result<PathBuf> {
    let script = tools::npm("sdk-clients", NPM)?.parent().unwrap_or(Path::new("")).with_file_name("client.mts");
    fs::copy(workspace::root().join("interop/gateway/client.mts"), &script)?;
    Ok(script)
}

/// `sdk_2` and `sdk_1` hold the commands of the Python SDKs.
pub(crate) fn check(weft: &Path, sdk_2: &Path, sdk_1: &Path) -> Result<Vec<Outcome>> {
    let (stage, root) = (Stage::new("gateway/interop")?, workspace::root());
    let (python_2, python_1) = (sdk_2.join("python"), sdk_1.join("python"));
    let node = vec!["node".into(), "--experimental-strip-types".into(), "--no-warnings".into(), install()?];
    let python = |python: &Path| vec![python.into(), root.join("interop/gateway/client.py")];
    let clients = [
        Client { name: "TypeScript 2", words: node.clone(), revision: MODERN },
        Client { name: "TypeScript 1", words: node, revision: LEGACY },
        Client { name: "Python 2", words: python(&python_2), revision: MODERN },
        Client { name: "Python 1", words: python(&python_1), revision: LEGACY },
    ];

    // Each transport in front has the other one behind it.
    let tokens = json!({ "tokens": [{ "token": TOKEN }] });
    let spawned = json!({ "gateway": tokens, "mcpServers": {
        "new": { "command": python_2, "args": [root.join(SERVER)] },
        "old": { "command": python_1, "args": [root.join(SERVER)] },
    }});
    let on_http = stage.gateway(weft, "http", &spawned)?;
    let (new, old) = (stage.script("new", &python_2, SERVER, &[])?, stage.script("old", &python_1, SERVER, &[])?);
    let remote =
        json!({ "gateway": tokens, "mcpServers": { "new": { "url": new.url() }, "old": { "url": old.url() } } });
    let config = stage.config("stdio", &remote)?;
    let on_stdio = [&*weft.to_string_lossy(), "serve", "--config", &config.to_string_lossy()].map(String::from);

    let mut outcomes = Vec::new();
    for client in &clients {
        for (transport, target) in [("stdio", &on_stdio[..]), ("HTTP", &[on_http.url(), TOKEN.into()])] {
            let name = format!("gateway: {} on {transport}, to servers of both eras", client.name);
            outcomes.push((name, client.visit(&["new", "old"], target)));
        }
    }
    outcomes.push(("gateway: two replicas behind nginx".into(), replicas(&stage, weft, &remote, &clients[0])));
    Ok(outcomes)
}

impl Client {
    /// Lists, calls, follows progress and answers an elicitation, on each of `servers`.
    fn visit(&self, servers: &[&str], target: &[String]) -> Result<()> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).args([self.revision, &servers.join(",")]).args(target);
        let seen: Value = serde_json::from_str(&command.read()?)?;
        let expected = json!({ "listed": true, "answers": ["1234", "counted", "Hello, Ada"], "progress": [1, 2, 3] });
        ensure!(seen["revision"] == self.revision && servers.iter().all(|it| seen[it] == expected), "it saw {seen}");
        Ok(())
    }
}

fn replicas(stage: &Stage, weft: &Path, config: &Value, client: &Client) -> Result<()> {
    let (first, second) = (stage.gateway(weft, "first", config)?, stage.gateway(weft, "second", config)?);
    let nginx = stage.start("nginx", |address| {
        let template = fs::read_to_string(workspace::root().join("interop/gateway/nginx.conf"))?;
        let places = [("FRONT", address), ("FIRST", first.address), ("SECOND", second.address)];
        let filled = places.iter().fold(template, |text, (place, address)| text.replace(place, &address.to_string()));
        fs::write(stage.folder.join("nginx.conf"), filled)?;
        let mut nginx = Command::new("nginx");
        nginx.arg("-p").arg(&stage.folder).args(["-c", "nginx.conf", "-e", "stderr"]);
        Ok(nginx)
    })?;
    client.visit(&["new"], &[nginx.url(), TOKEN.into()])?;

    let rounds = |replica: &Listening| -> Result<_> {
        let log = fs::read_to_string(&replica.log)?;
        Ok([log.contains("new__greet input_required"), log.contains("new__greet ok")])
    };
    eventually(|| Ok(rounds(&first)?[1] || rounds(&second)?[1]))?;
    let (first, second) = (rounds(&first)?, rounds(&second)?);
    ensure!(first[0] != first[1] && second == [first[1], first[0]], "one replica served both rounds of the question");
    Ok(())
}

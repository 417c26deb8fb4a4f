//! Config files, from their bytes to a hub's tools.

mod dialects;
mod discovery;
mod entries;
mod hub;
#[cfg(feature = "oauth")]
mod oauth;
#[cfg(feature = "oauth")]
mod protected;
mod secrets;
mod syntax;
mod variables;

use mcp_client::config::{Address, Format, Loader, Process, Remote};
use mcp_client::{Config, Server};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

fn loader() -> Loader {
    let variables = [("DOCS_KEY", "docs-key"), ("ISSUES_TOKEN", "issues-token"), ("TICKETS_TOKEN", "tickets-token")];
    variables
        .into_iter()
        .fold(Loader::isolated().home("/home/me"), |loader, (name, value)| loader.variable(name, value))
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/config/samples").join(name)).unwrap()
}

fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}

fn yaml(text: &str) -> Config {
    loader().parse(text, Format::Yaml).unwrap()
}

/// The server of a file with this one entry.
fn entry(entry: Value) -> Server {
    loader().parse(&json!({"mcpServers": {"one": entry}}).to_string(), Format::Json).unwrap().servers.remove(0).1
}

#[track_caller]
fn process(server: &Server) -> &Process {
    let Address::Process(process) = &server.address else { panic!("{:?}", server.summary("")) };
    process
}

#[track_caller]
fn remote(server: &Server) -> &Remote {
    let Address::Remote(remote) = &server.address else { panic!("{:?}", server.summary("")) };
    remote
}

#[track_caller]
fn fault(server: &Server) -> &str {
    let Address::Invalid(reason) = &server.address else { panic!("{:?}", server.summary("")) };
    reason
}

fn pairs(pairs: &[(String, String)]) -> Vec<(&str, &str)> {
    pairs.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

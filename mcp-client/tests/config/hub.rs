//! What a hub makes of a file.

use crate::{assert_has, sample, yaml};
use mcp_client::config::Format;
use mcp_client::{Config, Hub, Server};
use mcp_conformance::sample::{Era, Sample};
use serde_json::json;

/// A hub on `config`, with the sample server standing in for each of its servers.
async fn stand_in(mut config: Config) -> Hub {
    for (_, server) in &mut config.servers {
        server.address = Server::custom(Sample::new(Era::Both).memory()).address;
    }
    Hub::connect(config).await.unwrap()
}

#[tokio::test]
async fn slide_joins_names_with_one_underscore_and_maivn_with_two() {
    let slide = stand_in(crate::loader().parse(&sample("slide.json"), Format::Json).unwrap()).await;
    let maivn = stand_in(yaml(&sample("maivn.yaml"))).await;
    for (hub, name) in [(&slide, "docs_add"), (&slide, "archive_add"), (&maivn, "clock__add")] {
        assert_eq!(hub.call(name, json!({"a": 3, "b": 5})).await.unwrap().text(), "8");
    }
    assert!(slide.call("files_add", json!({"a": 3, "b": 5})).await.is_err());
}

#[tokio::test]
async fn a_disabled_server_needs_its_variables_only_once_it_is_enabled() {
    let config = yaml("mcpServers: {a: {command: '${UNSET}', enabled: false, required: true}}");
    let hub = Hub::connect(config).await.unwrap();
    assert!(hub.status()[0].last_error.is_none());
    assert_has(hub.set_enabled("a", true).await.unwrap_err(), "the variable UNSET is not set");
}

#[cfg(unix)]
#[tokio::test]
async fn unquoted_arguments_reach_the_server_as_typed() {
    let config = yaml(
        r#"mcpServers: {a: {required: true, command: sh, args: [-c, 'echo "error: $*" >&2; exit 1', sh, 8080, 1.10, no, 0123]}}"#,
    );
    assert_has(Hub::connect(config).await.err().unwrap(), "8080 1.10 no 0123");
}

#[tokio::test]
async fn a_whole_command_line_is_corrected_in_the_error() {
    let config = yaml("mcpServers: {a: {required: true, command: no-such-launcher -y server}}");
    assert_has(Hub::connect(config).await.err().unwrap(), r#""command": "no-such-launcher", "args": ["-y","server"]"#);
}

//! Each failure names its server and cause, and has its exit code.

use crate::home::{Home, missing, sample};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

#[test]
fn a_tools_error_is_1() {
    assert_eq!(Home::new().run("--demo call local__fail message=no").exits(1).stdout, "no\n");
}

#[test]
fn a_wrong_name_or_argument_is_2() {
    let home = Home::with(json!({"local": sample(json!({"exclude_tools": ["echo"]}))}));
    home.run("call local__ad").fails(2, &["\"local\"", "did you mean local__add"]);
    for name in ["locl__add", "add", "local_add", "local.add"] {
        home.run(&format!("call {name}")).fails(2, &["did you mean local__add?"]);
    }
    home.run("call local__echo text=x").fails(2, &["\"local\"", "exclude_tools"]);
    home.run("call local__add a=three b=5").fails(2, &["\"local\"", "three", "local__add(a: integer, b: integer)"]);
    home.run("call local__add a=3").fails(2, &["\"b\" is a required"]);
    home.run("call local__slow step=1").fails(2, &["did you mean \"steps\"?"]);
    home.run("call local__add 3").fails(2, &["KEY=VALUE"]);
    home.run("call local__add --timeout soon").fails(2, &["--timeout"]);
}

#[test]
fn an_unset_variable_is_2() {
    let home = Home::with(json!({"keyed": sample(json!({"env": {"KEY": "${WEFT_UNSET_VARIABLE}"}}))}));
    home.run("call keyed__add a=1 b=2").fails(2, &["\"keyed\"", "WEFT_UNSET_VARIABLE"]);
}

#[test]
fn a_missing_command_is_3() {
    Home::with(json!({"gone": missing()})).run("call gone__add").fails(3, &["\"gone\"", "weft-no-such-program"]);
}

#[test]
fn a_refused_connection_is_3() {
    // Bound but not listening, so that the port stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let home = Home::with(json!({"shut": {"url": format!("http://{}/mcp", socket.local_addr().unwrap())}}));
    home.run("call shut__add").fails(3, &["\"shut\"", "refused"]);
}

#[test]
fn refused_credentials_are_4() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let mut reader = BufReader::new(socket.try_clone().unwrap());
            reader.by_ref().lines().map_while(Result::ok).find(String::is_empty);
            let _ = socket.write_all(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
            let _ = std::io::copy(&mut reader, &mut std::io::sink());
        }
    });
    let run = Home::new().run(&format!("-v --url {url} --header 'Authorization: Bearer made-up-token' tools"));
    assert!(!run.stderr.contains("made-up-token"));
    run.fails(4, &["\"remote\"", "401"]);
}

#[test]
fn a_timeout_is_5() {
    Home::new().run("--demo call local__slow delay_ms=50000 --timeout 500ms").fails(5, &["\"local\"", "500ms"]);
}

//! `weft serve`, `install` and `uninstall`, as processes.

use crate::home::{Home, WEFT};
use serde_json::{Value, json};
use std::io::Write;

fn call(tool: &str, arguments: Value) -> String {
    let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}});
    format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}))
}

#[test]
fn an_installed_gateway_serves_the_file_that_it_is_in() {
    let home = Home::new();
    let original = json!({"mcpServers": {"s": {"command": WEFT, "args": ["demo-server"]}}}).to_string();
    home.write("mcp.json", &original);
    let edit = |line: &str| {
        let output = home.command(&format!("{line} cursor --file mcp.json")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        home.read("mcp.json")
    };
    assert_eq!(edit("--config mcp.json install --dry-run"), original);
    let installed: Value = serde_json::from_str(&edit("--config mcp.json install")).unwrap();

    let args = installed["mcpServers"]["weft"]["args"].as_array().unwrap().iter().flat_map(Value::as_str);
    let mut gateway = home.command("").current_dir(std::env::temp_dir()).args(args).spawn().unwrap();
    gateway.stdin.take().unwrap().write_all(call("s__echo", json!({"text": "private words"})).as_bytes()).unwrap();
    let output = gateway.wait_with_output().unwrap();
    let (response, log) = (serde_json::from_slice::<Value>(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!(response.unwrap()["result"]["content"][0]["text"], "private words");
    assert!(log.contains("\"weft\" is this gateway") && log.contains("tools/call s__echo ok"), "{log}");
    assert!(output.status.success() && !log.contains("private words"), "{log}");
    assert!(!edit("uninstall").contains("--config"));
}

#[cfg(unix)]
#[test]
fn a_gateway_that_a_script_would_start_again_fails() {
    let home = Home::new();
    // The depth is bounded here too, so that a fault cannot fill the machine with processes.
    let script = r#"echo >> starts; [ $(wc -l < starts) -lt 9 ] && exec "$0" serve --config mcp.json"#;
    let again = json!({"command": "sh", "args": ["-c", script, WEFT], "required": true});
    home.write("mcp.json", json!({"mcpServers": {"again": again}}).to_string());
    let mut gateway = home.command("serve --config mcp.json").spawn().unwrap();
    let _open = gateway.stdin.take();
    let output = gateway.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(3), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("without end"), "{output:?}");
}

#[cfg(unix)]
#[test]
fn sigterm_lets_a_call_finish() {
    use std::io::{BufRead, BufReader};
    use std::process::Command;

    let home = Home::new();
    let mut gateway = home.command("serve --demo").spawn().unwrap();
    let mut input = gateway.stdin.take().unwrap();
    input.write_all(call("local__slow", json!({"steps": 5, "delay_ms": 100})).as_bytes()).unwrap();
    let mut lines = BufReader::new(gateway.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("notifications/progress"));
    assert!(Command::new("sh").args(["-c", &format!("kill {}", gateway.id())]).status().unwrap().success());
    assert!(lines.last().unwrap().contains("Finished 5 steps"));
    assert!(gateway.wait().unwrap().success());
}

#[test]
fn an_entry_works_from_any_folder_or_is_refused() {
    let home = Home::new();
    home.run("install cursor --file editor.json -- bin/server ./data").exits(0);
    let args = serde_json::from_str::<Value>(&home.read("editor.json")).unwrap()["mcpServers"]["weft"]["args"].take();
    let program = std::path::Path::new(args[2].as_str().unwrap());
    assert!(program.is_absolute() && program.ends_with("bin/server") && args[3] == "./data", "{args}");
    home.run("install cursor --file editor.json --header 'A: b'").fails(2, &["--header needs --url"]);
    assert!(home.run("install cursor --file editor.json").exits(0).stderr.starts_with("warning: no servers"));
}

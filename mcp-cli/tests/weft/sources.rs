use crate::home::{Home, WEFT, sample};
use serde_json::json;

fn file_of(name: &str) -> String {
    json!({"mcpServers": {name: sample(json!({}))}}).to_string()
}

fn names(home: &Home, line: &str) -> Vec<String> {
    let servers = home.run(line).exits(0).json()["servers"].take();
    servers.as_array().unwrap().iter().map(|server| server["name"].as_str().unwrap().into()).collect()
}

#[test]
fn files_add_up_on_either_side_of_the_command() {
    let home = Home::new();
    ["z", "m", "a"].iter().for_each(|name| home.write(&format!("{name}.json"), file_of(name)));
    assert_eq!(names(&home, "--config z.json config --config m.json show --config a.json --json"), ["z", "m", "a"]);
    home.run("--config absent.json status").fails(2, &["absent.json"]);
}

#[test]
fn options_come_before_the_variable_and_that_before_the_users_file() {
    let home = Home::new();
    [".mcp.json", "mcp.json", "config.json"].iter().for_each(|name| home.write(name, file_of("unasked")));
    home.run("status").fails(2, &["no servers"]);
    home.write("weft/config.json", file_of("own"));
    assert_eq!(names(&home, "config show --json"), ["own"]);
    home.write("servers.json", file_of("variable"));
    assert_eq!(names(&home, "config show --json"), ["variable"]);
    assert_eq!(names(&home, "config show --json -- true"), ["command"]);
}

#[test]
fn only_a_lone_command_has_bare_names() {
    let server = shlex::try_join([WEFT, "demo-server"]).unwrap();
    Home::new().run(&format!("call add a=3 b=5 -- {server}")).prints("8\n");
    Home::new().run(&format!("--demo call command__add a=3 b=5 -- {server}")).prints("8\n");
    Home::new().run("status --").fails(2, &["`--`"]);
}

#[test]
fn secrets_are_hidden() {
    let home = Home::with(json!({"s": sample(json!({"env": {"KEY": "made-up-secret"}}))}));
    for line in ["config show", "config show --json"] {
        let shown = home.run(line).exits(0).stdout;
        assert!(shown.contains("KEY") && !shown.contains("made-up-secret"), "{shown}");
    }
    let log = home.run("call -v s__echo text=made-up-secret").exits(0).stderr;
    assert!(log.contains("tools/call") && !log.contains("made-up-secret"), "{log}");
}

#[test]
fn editors_files_are_discovered() {
    let home = Home::new();
    home.write(".mcp.json", file_of("found"));
    let files = home.run("config discover --json").exits(0).json();
    assert_eq!((&files[0]["editor"], &files[0]["servers"]), (&json!("claude-code"), &json!(["found"])));
}

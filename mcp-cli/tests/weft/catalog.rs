use crate::home::{Home, missing, sample};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};

fn one_server() -> Home {
    Home::with(json!({"s": sample(json!({}))}))
}

#[test]
fn status_has_a_line_for_each_server() {
    let run = Home::new().run("--demo status").exits(0);
    let rows: Vec<Vec<_>> = run.stdout.lines().map(|line| line.split_whitespace().take(5).collect()).collect();
    assert_eq!(rows[0], ["local", "ready", "stdio", "2026-07-28", "7"]);
    assert_eq!([rows[1][2], rows[2][2]], ["http", "sse"]);
}

#[test]
fn a_server_that_is_down_fails_status_but_not_tools() {
    let home =
        Home::with(json!({"down": missing(), "off": sample(json!({"enabled": false})), "up": sample(json!({}))}));
    let servers = home.run("status --json").exits(3).json()["servers"].take();
    assert_eq!([0, 1, 2].map(|at| servers[at]["state"].as_str().unwrap()), ["down", "disabled", "ready"]);
    assert!(home.run("status").stdout.lines().next().unwrap().contains("weft-no-such-program"));
    let tools = home.run("tools").exits(0);
    assert!(tools.stdout.starts_with("up__add(a: integer, b: integer) "), "{}", tools.stdout);
    assert!(tools.stderr.starts_with("warning: server \"down\""));
    assert_eq!(home.run("tools up").exits(0).stderr, "");
    home.run("tools down").fails(3, &["\"down\""]);
    home.run("tools dwn").fails(2, &["did you mean down?"]);
}

#[test]
fn tools_come_as_json_and_in_each_providers_shape() {
    let home = one_server();
    let add = home.run("tools --json").exits(0).json()[0].take();
    assert_eq!(["name", "server", "tool"].map(|key| add[key].as_str().unwrap()), ["s__add", "s", "add"]);
    assert_eq!(add["inputSchema"]["required"], json!(["a", "b"]));
    for (provider, name) in
        [("openai", "/0/function/name"), ("anthropic", "/0/name"), ("gemini", "/0/functionDeclarations/0/name")]
    {
        let tools = home.run(&format!("tools --format {provider}")).exits(0).json();
        assert_eq!(tools.pointer(name), Some(&"s__add".into()), "{tools}");
    }
}

#[test]
fn resources_are_listed_and_read_exactly() {
    let home = one_server();
    assert!(home.run("resources").exits(0).stdout.contains("sample://greeting/{name}"));
    assert_eq!(home.run("resources --json").json()[0]["uri"], "sample://readme");
    home.run("read sample://greeting/Ada").prints("Hello, Ada!");
    assert!(home.run("read sample://logo.png").exits(0).bytes.starts_with(b"\x89PNG"));
    assert_eq!(home.run("read sample://logo.png --json --save out").json()["contents"][0]["mimeType"], "image/png");
    assert!(home.path("out/logo-1.png").exists());
    home.run("read sample://absent").fails(2, &["sample://absent"]);
    home.run("--demo read sample://readme").fails(2, &["weft://local/sample://readme"]);
}

#[test]
fn prompts_are_listed_and_filled_in() {
    let home = one_server();
    assert!(home.run("prompts").exits(0).stdout.starts_with("s__review(code, language?)"));
    assert_eq!(home.run("prompts --json").json()[0]["prompt"], "review");
    home.run("prompt s__review code=007 language=go").prints("Review this go code:\n007\n");
    assert_eq!(home.run("prompt s__review code=x --json").json()["messages"][0]["role"], "user");
    home.run("prompt s__review").fails(2, &["\"code\" is required"]);
    home.run("prompt s__reviw code=x").fails(2, &["did you mean s__review?"]);
}

#[test]
fn watch_prints_changes_as_they_come() {
    let home = one_server();
    let mut weft = home.command("watch sample://clock --json").spawn().unwrap();
    let events = BufReader::new(weft.stdout.take().unwrap()).lines();
    let update = events.map(|line| line.unwrap().parse::<Value>().unwrap()).find(|event| event["uri"].is_string());
    assert_eq!(update.unwrap(), json!({"server": "s", "event": "resource_updated", "uri": "sample://clock"}));
    assert!(weft.wait().unwrap().success());
}

#[test]
fn watch_names_a_resource_as_it_was_asked_for() {
    let home = Home::with(json!({"my docs": sample(json!({}))}));
    let mut weft = home.command("watch weft://my%20docs/sample://clock").spawn().unwrap();
    let update =
        BufReader::new(weft.stdout.take().unwrap()).lines().map(Result::unwrap).find(|it| it.contains("clock"));
    assert_eq!(update.unwrap(), "my docs: resource_updated weft://my%20docs/sample://clock");
    assert!(weft.wait().unwrap().success());
}

#[test]
fn a_tool_is_described_in_full() {
    let home = one_server();
    let text = "s__echo(text: string)\n\nGives the text back\n\ntext  string  (required)\n";
    home.run("describe s__echo").prints(text);
    home.feed("shell", "help s__echo\ns__echo --help\n").prints(&text.repeat(2));
    assert!(home.run("describe s__slow").exits(0).stdout.contains("(default 200)"));
}

#[test]
fn only_near_names_are_suggested() {
    Home::new().run("--demo call local__ad").fails(2, &["did you mean local__add?"]);
    Home::new().run("--demo call locl__add").fails(2, &["did you mean local__add?"]);
    Home::new().feed("--demo shell", "echo\n").fails(2, &["did you mean local__echo or web__echo or legacy__echo?"]);
}

#[test]
fn a_piped_shell_keeps_its_connections() {
    let run = one_server()
        .feed("shell", "s__toggle\n\n# a comment\ncall s__multiply a=6 'b=7'\ns__fail message=no\nexit\ns__toggle\n");
    assert_eq!(run.exits(1).stdout, "Added multiply\n42\nno\n");
}

#[test]
fn the_shell_suggests_commands_and_tools() {
    one_server().feed("shell", "staus\ns__eco\n").fails(2, &["'status'", "did you mean s__echo"]);
}

#[test]
fn the_manual_and_completions_cover_the_commands() {
    for line in ["man", "completions bash", "completions zsh", "completions fish"] {
        assert!(Home::new().run(line).exits(0).stdout.contains("concurrency"), "{line}");
    }
}

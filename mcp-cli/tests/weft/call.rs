use crate::home::{Home, sample, utf16};
use serde_json::json;

#[test]
fn the_demo_adds_on_every_transport() {
    for server in ["local", "web", "legacy"] {
        Home::new().run(&format!("--demo call {server}__add a=3 b=5")).prints("8\n");
    }
}

#[test]
fn json_is_the_result_object() {
    let result = Home::new().run("call local__add a=3 b=5 --json --demo").exits(0).json();
    let content = json!([{"type": "text", "text": "8"}]);
    assert_eq!(result, json!({"text": "8", "structured": {"sum": 8}, "content": content, "is_error": false}));
}

#[test]
fn values_are_typed_by_the_schema() {
    Home::new().run("--demo call local__echo text=000123").prints("000123\n");
    Home::new().run("--demo call local__add a=9007199254740993 b=0").prints("9007199254740993\n");
}

#[test]
fn arguments_come_from_json_files_and_standard_input() {
    let (home, text) = (Home::new(), "\r\n{\r\n \"text\": \"é世\"\r\n}\r\n\r\n");
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16(text)] {
        home.write("args.json", &bytes);
        home.run("--demo call local__echo --args @args.json").prints("é世\n");
        home.feed("--demo call local__echo --args -", bytes).prints("é世\n");
    }
    home.run(r#"--demo call local__add --args '{"a": 1, "b": 1}' b=2"#).prints("3\n");
    home.write("args.json", b"{\"text\": \"caf\xe9\"}");
    home.run("--demo call local__echo --args @args.json").fails(2, &["args.json", "UTF-8"]);
    home.run("--demo call local__echo --args @absent.json").fails(2, &["absent.json"]);
    home.run("--demo call local__echo --args [1]").fails(2, &["not a JSON object"]);
}

#[test]
fn piped_text_is_exact_and_json_is_harmless() {
    let text = "\u{1b}[2J\u{9b}\r\nend";
    Home::new().run(&format!("--demo call local__echo 'text={text}'")).prints(&format!("{text}\n"));
    let run = Home::new().run(&format!("--demo call local__echo --json 'text={text}'")).exits(0);
    assert!(run.stdout.trim_end().chars().all(|c| !c.is_control()));
    assert_eq!(run.json()["text"], text);
}

#[test]
fn saving_overwrites_nothing() {
    let home = Home::new();
    home.write("out/local__image-1.png", "mine");
    assert!(home.run("--demo call local__image --save out").exits(0).stdout.contains("local__image-2.png"));
    assert_eq!(home.read("out/local__image-1.png"), "mine");
    assert!(std::fs::read(home.path("out/local__image-2.png")).unwrap().starts_with(b"\x89PNG"));
    home.run("--demo call local__image --save out/local__image-1.png").fails(2, &["cannot save"]);
}

#[test]
fn with_no_terminal_no_form_is_offered() {
    assert!(Home::new().run("--demo call legacy__ask").exits(1).stdout.contains("needs a client that can show a form"));
}

#[test]
fn a_name_that_two_servers_share_is_never_run() {
    let home = Home::with(json!({"a": sample(json!({"prefix": ""})), "b": sample(json!({"prefix": ""}))}));
    home.run("call add a=1 b=2").fails(2, &["ambiguous"]);
    let answers = home.feed("batch", r#"{"tool": "add", "arguments": {"a": 1, "b": 2}}"#).exits(1);
    assert_eq!(answers.json()["error"]["kind"], "not_found");
}

use crate::home::{Home, missing, sample, utf16};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};

fn echo(text: impl ToString) -> String {
    json!({"tool": "local__echo", "arguments": {"text": text.to_string()}}).to_string() + "\n"
}

fn slow(delay_ms: u64) -> String {
    json!({"tool": "local__slow", "arguments": {"steps": 1, "delay_ms": delay_ms}}).to_string() + "\n"
}

fn texts(answers: &[Value]) -> Vec<&str> {
    answers.iter().map(|answer| answer["text"].as_str().or(answer["error"]["kind"].as_str()).unwrap()).collect()
}

#[test]
fn answers_keep_the_order_of_the_input() {
    let input = slow(100) + &(0..3000).map(echo).collect::<String>();
    let answers = Home::new().feed("--demo batch --concurrency 16", input).exits(0).lines();
    assert_eq!(texts(&answers)[1..], (0..3000).map(|number| number.to_string()).collect::<Vec<_>>());
}

#[test]
fn an_answer_waits_for_neither_the_next_line_nor_the_next_call() {
    let home = Home::new();
    let mut weft = home.command("--demo batch").spawn().unwrap();
    let (mut stdin, mut lines) = (weft.stdin.take().unwrap(), BufReader::new(weft.stdout.take().unwrap()).lines());
    for (input, answer) in
        [(echo("first") + "\n{\"tool\"", "first"), (":\"local__fail\"}\n".to_owned() + &slow(50_000), "fails")]
    {
        stdin.write_all(input.as_bytes()).unwrap();
        assert!(lines.next().unwrap().unwrap().contains(answer));
    }
    drop(stdin);
    assert!(weft.try_wait().unwrap().is_none());
    weft.kill().and_then(|()| weft.wait()).unwrap();
}

#[test]
fn input_reads_the_same_however_it_was_saved() {
    let text = format!("\n{} \t\n{}", echo("é"), echo("世").trim_end()).replace('\n', "\r\n");
    for bytes in [text.clone().into_bytes(), format!("\u{feff}{text}").into_bytes(), utf16(&text)] {
        assert_eq!(texts(&Home::new().feed("--demo batch", bytes).exits(0).lines()), ["é", "世"]);
    }
}

#[test]
fn a_bad_line_gets_an_error_and_the_rest_go_on() {
    let bad: [&[u8]; 6] = [
        b"not json",
        b"[]",
        br#"{"arguments": {}}"#,
        br#"{"tool": "local__toggle", "args": {}}"#,
        b"{\"tool\": \"caf\xe9\"}",
        &vec![b'x'; 65 << 20],
    ];
    let input = [&bad.join(&b'\n')[..], b"\n{\"tool\": \"local__ad\"}\n", echo("last").as_bytes()].concat();
    let answers = Home::new().feed("--demo batch", input).exits(1).lines();
    assert_eq!(texts(&answers), [&["invalid_arguments"; 6][..], &["not_found", "last"]].concat());
    assert_eq!(
        answers[5]["error"],
        json!({"kind": "invalid_arguments", "message": "line 6: longer than 64 MiB", "may_have_run": false})
    );
}

#[test]
fn every_line_is_answered_when_a_server_cannot_start() {
    let answers = Home::with(json!({"local": missing()})).feed("batch", echo(1) + &echo(2)).exits(1).lines();
    assert_eq!(texts(&answers), ["unreachable"; 2]);

    let mut required = missing();
    required["required"] = true.into();
    let home = Home::with(json!({"local": sample(json!({})), "other": required}));
    assert_eq!(texts(&home.feed("batch", echo(1) + &echo(2)).exits(3).lines()), ["unreachable"; 2]);
}

#[test]
fn a_timeout_fails_its_own_line() {
    let answers = Home::new().feed("--demo batch --timeout 2", echo(1) + &slow(50_000) + &echo(2)).exits(1).lines();
    assert_eq!(texts(&answers), ["1", "timeout", "2"]);
    assert_eq!(answers[1]["error"]["may_have_run"], true);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let home = Home::new();
    for (line, code) in [("--demo tools", 0), ("--demo watch", 0), ("--demo batch", 1), ("--demo shell", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut weft = home.command(line).stdout(writer).spawn().unwrap();
        let mut stdin = weft.stdin.take().unwrap();
        let input = if line.ends_with("shell") { "local__echo text=1\n".into() } else { echo(1) };
        let _ = stdin.write_all(input.as_bytes());
        let output = weft.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}");
        assert!(String::from_utf8(output.stderr).unwrap().lines().all(|line| line.starts_with("note:")), "{line}");
    }
}

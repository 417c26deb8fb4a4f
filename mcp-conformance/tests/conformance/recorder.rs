use crate::program;
use mcp_client::{Client, Handlers, Host};
use mcp_conformance::sample::{Era, Sample};
use mcp_conformance::{Playback, Recorder, Recording, Suite, Transcript, matrix};
use mcp_protocol::transport::{Connect, Memory};
use mcp_protocol::{Lock, Object, model::ElicitResult};
use serde_json::json;
use std::{fs, sync::Arc};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

pub(crate) async fn connect(transport: impl Connect) -> Client {
    let handlers =
        Handlers::default().on_form(async |_, _| Ok(ElicitResult::accept(Object::new().with("name", "Ada"))));
    Client::builder("test", transport).host(Host::default().handlers(handlers)).connect().await.unwrap()
}

fn playing(recording: &Recording) -> Memory {
    let playback = Playback::new(recording);
    Memory::new(move |pipe| {
        let (playback, (read, write)) = (playback.clone(), tokio::io::split(pipe));
        async move { drop(playback.serve_lines(read, write).await) }
    })
}

/// What an agent sees in a short session.
async fn session(client: &Client) -> Vec<String> {
    let seen = Arc::new(Lock::new(vec![format!("{} tools", client.list_tools().await.unwrap().len())]));
    for (tool, arguments) in
        [("add", json!({"a": 3, "b": 5})), ("slow", json!({"steps": 2, "delay_ms": 0})), ("ask", json!({}))]
    {
        let reporter = seen.clone();
        let call = client.call(tool, arguments).on_progress(move |it| reporter.lock().push(it.progress.to_string()));
        let text = call.await.unwrap().text().into_owned();
        seen.lock().push(text);
    }
    seen.lock().clone()
}

#[tokio::test]
async fn a_recorded_session_passes_the_suite_and_plays_back() {
    for era in [Era::Legacy, Era::Modern] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let live =
            connect(Recorder::new(Sample::new(era).memory(), Transcript::create(&file, "A test").unwrap())).await;
        let seen = session(&live).await;
        assert_eq!(seen, ["7 tools", "8", "1", "2", "Finished 2 steps", "Hello, Ada!"]);
        live.close().await;

        let recording = Recording::load(&file).unwrap();
        assert_eq!(recording.revision().is_modern(), era == Era::Modern);
        let report = Suite::new([recording.clone()]).run(&matrix(program())).await;
        assert!(report.is_success(), "{report}\n{}", fs::read_to_string(&file).unwrap());

        let offline = connect(playing(&recording)).await;
        assert_eq!(session(&offline).await, seen);
        let error = offline.call("add", json!({"a": 3, "b": 6})).await.unwrap_err();
        assert!(error.to_string().contains("the recording has no answer"), "{error}");
    }
}

#[tokio::test]
async fn a_request_that_was_recorded_twice_gets_each_answer_in_turn() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let toggle = async |client: &Client| client.call("toggle", ()).await.unwrap().text().into_owned();
    let live = connect(Recorder::new(Sample::default().memory(), Transcript::create(&file, "A test").unwrap())).await;
    let answers = [toggle(&live).await, toggle(&live).await];
    let offline = connect(playing(&Recording::load(&file).unwrap())).await;
    for answer in [&answers[0], &answers[1], &answers[1]] {
        assert_eq!(&toggle(&offline).await, answer);
    }
    assert_ne!(answers[0], answers[1]);
}

#[tokio::test]
async fn secrets_are_left_out_and_match_anything_on_playback() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let transcript = Transcript::create(&file, "A test").unwrap();
    transcript.secret("Bearer from-a-header");
    let live = connect(Recorder::new(Sample::default().memory(), transcript)).await;
    let arguments = |key: &str| json!({"API_KEY": key, "pin": {"password": "123"}, "text": format!("use {key} now")});
    live.call("echo", arguments("sk-first-key")).await.unwrap();
    live.call("echo", json!({"text": r#"{"accessToken":"inside-json"}"#})).await.unwrap();
    live.call("echo", json!({"text": "saw from-a-header", "pageToken": "page-two"})).await.unwrap();
    let text = fs::read_to_string(&file).unwrap();
    for secret in ["sk-first-key", "\"123\"", "inside-json", "from-a-header"] {
        assert!(!text.contains(secret), "{secret} is in {text}");
    }
    assert!(text.contains("page-two"));

    let offline = connect(playing(&Recording::load(&file).unwrap())).await;
    assert_eq!(offline.call("echo", arguments("sk-other-key")).await.unwrap().text(), "use [redacted] now");
}

#[test]
fn only_a_recording_is_replaced() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (content, cause) in [("my notes\n", "starts with a header"), ("{\"mcp_recording\":2}\n", "version 2")] {
        fs::write(&file, content).unwrap();
        let error = Transcript::create(&file, "A test").unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(fs::read_to_string(&file).unwrap(), content);
    }
    fs::write(&file, "").unwrap();
    for purpose in ["First", "Second"] {
        Transcript::create(&file, purpose).unwrap();
        assert_eq!(Recording::load(&file).unwrap().purpose(), purpose);
    }
}

#[tokio::test]
async fn a_server_that_was_slow_to_start_is_replayed_in_the_era_that_it_ended_in() {
    for era in [Era::Both, Era::Modern] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let slow = Memory::new(move |pipe| async move {
            let (read, write) = tokio::io::split(pipe);
            let (mut read, mut openings) = (BufReader::new(read), String::new());
            while !openings.contains("initialize") {
                read.read_line(&mut openings).await.unwrap();
            }
            let _ = Sample::new(era).serve_lines(openings.as_bytes().chain(read), write).await;
        });
        let live = connect(Recorder::new(slow, Transcript::create(&file, "A test").unwrap())).await;
        let seen = session(&live).await;
        live.close().await;

        let recording = Recording::load(&file).unwrap();
        assert_eq!(session(&connect(playing(&recording)).await).await, seen);
        let report = Suite::new([recording]).run(&[crate::rig("memory")]).await;
        assert!(report.is_success(), "{report}\n{}", fs::read_to_string(&file).unwrap());
    }
}

use crate::call;
use crate::script::{DEADLINE, Server, answer};
use futures::StreamExt;
use mcp_protocol::ProtocolVersion;
use mcp_protocol::jsonrpc::{Message, Notification, RequestId};
use mcp_protocol::transport::{Limits, TransportErrorKind};
use tokio::time::timeout;

#[tokio::test]
async fn noise_on_stdout_is_skipped_sampled_and_never_answered() {
    let script = r"read -r _; printf 'Server v1\n\ncaf\351 {\n'; reply 1 one; cat > rest";
    let server = Server::start(script).await;
    assert_eq!(server.ask(1).await.unwrap(), "one");
    assert_eq!(server.transport.diagnostics().noise.unwrap(), "caf\u{fffd} {");
    server.transport.close().await.unwrap();
    assert_eq!(server.folder.read("rest"), "");
}

#[tokio::test]
async fn a_flood_on_stderr_is_drained_into_a_bounded_tail() {
    for flood in ["yes flood | head -c 8000000", r"head -c 8000000 /dev/zero | tr '\0' x"] {
        let server = Server::start(&format!("read -r _; ({flood}; echo; echo last) >&2; reply 1 done")).await;
        assert_eq!(server.ask(1).await.unwrap(), "done");
        server.transport.close().await.unwrap();
        let tail = server.transport.diagnostics().stderr;
        assert_eq!(tail.last().unwrap(), "last");
        assert!(tail.len() <= 100 && tail.concat().len() <= 64 << 10);
    }
}

#[tokio::test]
async fn a_death_fails_calls_with_the_status_and_a_printable_cause() {
    let script = r#"read -r _; printf 'Traceback (most recent call last):\n  File "s.py"\n    f()\nOops: \033[2J\n' >&2; exit 3"#;
    let mut server = Server::start(script).await;
    let expected = r"the server exited with code 3: Oops: \u{1b}[2J";
    let error = server.ask(1).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_run()), (TransportErrorKind::Closed, true));
    assert_eq!(error.to_string(), expected);
    assert_eq!(server.transport.diagnostics().stderr[3], r"Oops: \u{1b}[2J");

    let later = server.ask(2).await.unwrap_err();
    assert_eq!((later.to_string().as_str(), later.may_have_run()), (expected, false));
    let notification = Message::parse(Notification::cancelled(&RequestId::from(1)).frame().clone()).unwrap();
    assert_eq!(server.transport.send(notification, ProtocolVersion::LATEST).await.unwrap_err().to_string(), expected);
    assert_eq!(server.incoming.next().await.unwrap().unwrap_err().to_string(), expected);
}

#[tokio::test]
async fn a_fatal_signal_is_named() {
    let server = Server::start("read -r _; kill -KILL $$").await;
    assert_eq!(server.ask(1).await.unwrap_err().to_string(), "the server was killed by signal 9 (SIGKILL)");
}

#[tokio::test(flavor = "multi_thread")]
async fn replies_written_before_a_death_arrive_though_a_grandchild_holds_the_pipes() {
    let script = r#"trap '' TERM; sleep 60 & note $!
        i=0; while [ $i -le 500 ]; do read -r _; i=$((i + 1)); done
        i=0; while [ $i -lt 500 ]; do reply $i $i; i=$((i + 1)); done
        echo gone >&2; exit 1"#;
    let server = Server::start(script).await;
    let mut calls: Vec<_> = (0..=500).map(|id| call(&*server.transport, id, "")).collect();
    assert_eq!(answer(calls.pop().unwrap()).await.unwrap_err().to_string(), "the server exited with code 1: gone");
    for (id, call) in calls.into_iter().enumerate() {
        assert_eq!(answer(call).await.unwrap(), id.to_string());
    }
    server.folder.deserted().await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_daemon_that_holds_the_pipes_does_not_hide_a_death() {
    let daemon = "touch up; while [ -e up ]; do sleep 0.1; done";
    let server =
        Server::start(&format!("setsid sh -c '{daemon}' & until [ -e up ]; do sleep 0.01; done; exit 1")).await;
    assert_eq!(server.ask(1).await.unwrap_err().to_string(), "the server exited with code 1");
}

#[tokio::test]
async fn stderr_from_before_the_session_explains_no_later_death() {
    for (last_words, expected) in [("", ""), ("echo out of disk >&2;", ": out of disk")] {
        let script =
            format!("read -r _; yes 'Error: probe' | head -90 >&2; reply 1 ok; read -r _; {last_words} exit 1");
        let server = Server::start(&script).await;
        server.ask(1).await.unwrap();
        server.transport.session_started(ProtocolVersion::LATEST).await;
        assert_eq!(server.ask(2).await.unwrap_err().to_string(), format!("the server exited with code 1{expected}"));
        assert_eq!(server.transport.diagnostics().stderr[0], "Error: probe");
    }
}

#[tokio::test]
async fn a_server_that_cannot_be_heard_is_reported_and_stopped() {
    let mut limits = Limits::default();
    limits.max_message_bytes = 1 << 20;
    for (fault, kind, words) in [
        (r"printf 'Content-Length: 2\r\n\r\n{}'", TransportErrorKind::Protocol, "Content-Length"),
        ("cat /dev/zero", TransportErrorKind::Limit, "max_message_bytes"),
        ("exec >&-", TransportErrorKind::Closed, "closed its output"),
    ] {
        let server = Server::start_with(&format!("read -r _; {fault}; read -r _"), |s| s.limits(limits)).await;
        let error = server.ask(1).await.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
        server.folder.deserted().await;
    }
}

#[tokio::test]
async fn a_server_that_stops_reading_can_be_cancelled_and_closed() {
    let server = Server::start("read -r _; reply 1 ok; sleep 60 & note $!; wait").await;
    server.ask(1).await.unwrap();
    let stuck = call(&*server.transport, 2, &"x".repeat(4 << 20));
    assert!(timeout(std::time::Duration::from_millis(100), stuck.response()).await.is_err());
    let queued = call(&*server.transport, 3, "");
    timeout(DEADLINE, server.transport.close()).await.unwrap().unwrap();
    assert!(!answer(queued).await.unwrap_err().may_have_run());
    server.folder.deserted().await;
}

#[tokio::test]
async fn large_replies_arrive_from_more_servers_than_get_a_large_pipe() {
    let script = r#"read -r _; reply 1 "$(head -c 200000 /dev/zero | tr '\0' x)"; read -r _"#;
    let mut servers = Vec::new();
    for _ in 0..20 {
        let server = Server::start(script).await;
        assert_eq!(server.ask(1).await.unwrap().len(), 200_000);
        servers.push(server);
    }
}

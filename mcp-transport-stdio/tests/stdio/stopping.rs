use crate::script::{DEADLINE, Server, state};
use futures::future::join;
use tokio::{runtime::Runtime, time::timeout};

/// A wrapper and its child, which both ignore the end of input and `SIGTERM`.
const STUBBORN: &str = "trap '' TERM; sleep 60 & note $!; read -r _; reply 1 ok; wait";

async fn started(script: &str) -> Server {
    let server = Server::start(script).await;
    server.ask(1).await.unwrap();
    assert!(!server.folder.is_deserted());
    server
}

async fn close(server: &Server) {
    timeout(DEADLINE, server.transport.close()).await.unwrap().unwrap();
    assert_eq!(state(server.folder.read("pids").lines().next().unwrap()), "", "the leader is reaped");
    server.folder.deserted().await;
}

#[tokio::test]
async fn a_server_that_exits_at_the_end_of_input_gets_no_signal() {
    let script = "trap 'echo term >> log' TERM; read -r _; reply 1 ok; cat; echo saved >> log";
    let closed = started(script).await;
    join(close(&closed), close(&closed)).await;
    close(&closed).await;
    assert_eq!(closed.folder.read("log"), "saved\n");

    let dropped = started(script).await;
    drop(dropped.transport);
    dropped.folder.deserted().await;
    assert_eq!(dropped.folder.read("log"), "saved\n");
}

#[tokio::test]
async fn a_server_under_a_wrapper_has_time_to_act_on_sigterm() {
    let inner = "trap 'sleep 0.3; echo saved > log; exit' TERM; reply 1 ok; sleep 60 & wait";
    let server = started(&format!("read -r _; ({inner}) & note $!; wait")).await;
    close(&server).await;
    assert_eq!(server.folder.read("log"), "saved\n");
}

#[tokio::test]
async fn closing_kills_a_tree_that_ignores_everything() {
    close(&started(STUBBORN).await).await;
}

#[tokio::test]
async fn what_a_well_behaved_server_leaves_behind_is_killed() {
    close(&started("trap '' TERM; sleep 60 >/dev/null 2>&1 & note $!; read -r _; reply 1 ok; cat").await).await;
}

#[tokio::test]
async fn dropping_kills_the_tree_even_in_the_middle_of_closing() {
    let server = started(STUBBORN).await;
    assert!(futures::FutureExt::now_or_never(server.transport.close()).is_none());
    drop(server.transport);
    server.folder.deserted().await;
}

#[test]
fn the_tree_ends_with_the_runtime() {
    for drop_first in [true, false] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let server = runtime.block_on(started(STUBBORN));
        let _kept = (!drop_first).then_some(server.transport);
        drop(runtime);
        Runtime::new().unwrap().block_on(server.folder.deserted());
    }
}

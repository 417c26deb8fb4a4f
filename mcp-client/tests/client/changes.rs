use crate::fake::*;
use mcp_client::{ErrorKind, Hub, State};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::time::Instant;

fn broken() -> Fake {
    Fake::new(true).script(|_, _, _| Act::Exit)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_call_is_lost_or_misrouted_while_servers_come_and_go() {
    let fake = |label| Fake::new(label != "swapped:").labelled(label).always("tools/call", slowly(1));
    let mut fakes = vec![fake("steady:"), fake("swapped:")];
    let hub = hub([("steady", fakes[0].server()), ("swapped", fakes[1].server())]).await;
    let stop = Arc::new(AtomicBool::new(false));
    let caller = |server: &'static str| {
        let (hub, stop) = (hub.clone(), stop.clone());
        tokio::spawn(async move {
            let mut answered = 0;
            while !stop.load(Relaxed) {
                match hub.call(&format!("{server}__echo"), json!({ "n": answered })).await {
                    Ok(output) => {
                        assert_eq!(
                            (&*output.text(), output.structured::<Value>().unwrap()),
                            (&*format!("{server}:echo"), json!({ "n": answered }))
                        );
                        answered += 1;
                    }
                    Err(error) => assert!(server == "passing" && !error.may_have_run(), "{error}"),
                }
                tokio::task::yield_now().await;
            }
            answered
        })
    };
    let callers: Vec<_> = ["steady", "swapped", "passing"].repeat(4).into_iter().map(caller).collect();
    for _ in 0..25 {
        let (passing, swapped) = (fake("passing:"), fake("swapped:"));
        hub.add("passing", passing.server()).await.unwrap();
        hub.update("swapped", swapped.server()).await.unwrap();
        hub.remove("passing").await.unwrap();
        fakes.extend([passing, swapped]);
    }
    stop.store(true, Relaxed);
    let answered: usize = futures::future::join_all(callers).await.into_iter().map(Result::unwrap).sum();
    assert!(answered > 100);
    assert_eq!(fakes.iter().map(|fake| fake.got("tools/call").len()).sum::<usize>(), answered);
}

#[tokio::test(start_paused = true)]
async fn a_failed_add_or_update_changes_nothing() {
    let (good, bad) = (Fake::new(true), broken());
    let hub = hub([("s", good.server())]).await;
    let (before, mut events) = (hub.config(), hub.events());
    assert!(hub.add("t", bad.server()).await.is_err() && hub.update("s", bad.server()).await.is_err());
    assert_eq!(hub.add("s", good.server()).await.unwrap_err().kind(), ErrorKind::Config);
    let starts = bad.starts();
    assert!(tokio::time::timeout(secs(600), events.recv()).await.is_err());
    assert_eq!((hub.config(), names(&hub), good.starts(), bad.starts()), (before, vec!["s__echo".into()], 1, starts));
}

#[tokio::test(start_paused = true)]
async fn calls_on_a_removed_server_get_a_bounded_time() {
    let fake = Fake::new(true).on("tools/call", [slowly(3_000), Act::Silent]);
    let hub = Hub::builder(config([("s", fake.server())])).drain_timeout(secs(5)).connect().await.unwrap();
    let [finishes, hangs] = [(); 2].map(|()| tokio::spawn(hub.call("s__echo", ()).into_future()));
    settle().await;
    let began = Instant::now();
    hub.remove("s").await.unwrap();
    assert!(
        began.elapsed().as_secs() == 5
            && finishes.await.unwrap().is_ok()
            && hangs.await.unwrap().unwrap_err().may_have_run()
    );
}

#[tokio::test(start_paused = true)]
async fn a_disabled_server_is_stopped_and_says_so() {
    let fake = Fake::new(true);
    let hub = hub([("s", fake.server())]).await;
    hub.set_enabled("s", false).await.unwrap();
    settle().await;
    assert_eq!((hub.status()[0].state, fake.running(), names(&hub).len()), (State::Disabled, 0, 0));
    assert_says(&hub.call("s__echo", ()).await.unwrap_err(), &["\"s\"", "disabled"]);
    hub.set_enabled("s", true).await.unwrap();
    hub.restart("s").await.unwrap();
    assert!(hub.call("s__echo", ()).await.is_ok() && fake.starts() == 3);
}

#[tokio::test(start_paused = true)]
async fn a_new_config_is_applied_by_difference() {
    let fakes = [(); 5].map(|()| Fake::new(true));
    let [same, filtered, kept, gone, new] = fakes.each_ref().map(Fake::server);
    let hub = hub([("same", same.clone()), ("filtered", filtered.clone()), ("kept", kept), ("gone", gone)]).await;
    let wanted = [
        ("new", new),
        ("same", same),
        ("filtered", filtered.exclude_tools(["*"])),
        ("kept", broken().server()),
        ("down", broken().server()),
    ];
    let errors = hub.apply(config(wanted)).await;
    settle().await;
    assert_eq!(errors.iter().map(|error| error.server().unwrap()).collect::<Vec<_>>(), ["kept", "down"]);
    assert_eq!(names(&hub), ["new__echo", "same__echo", "kept__echo"]);
    assert_eq!(fakes.map(|fake| (fake.starts(), fake.running())), [(1, 1), (1, 1), (1, 1), (1, 0), (1, 1)]);
    assert_eq!(hub.status().last().map(|it| (&*it.name, it.state)), Some(("down", State::Down)));
}

#[tokio::test(start_paused = true)]
async fn a_restart_that_is_overtaken_by_a_removal_ends() {
    let hub = hub([("s", Fake::new(true).on("server/discover", [Act::Healthy, slowly(1000)]).server())]).await;
    let both = futures::future::join(hub.restart("s"), hub.remove("s"));
    let (restarted, removed) = tokio::time::timeout(secs(60), both).await.unwrap();
    assert!(restarted.is_err() && removed.is_ok());
}

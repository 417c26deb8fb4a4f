//! No server outlives `weft`.

use crate::home::{Home, eventually};
use crate::scripted;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::json;
use std::io::Write;
use std::process::Child;

/// An orphan that nobody has reaped is not running.
#[track_caller]
fn assert_none_left(home: &Home) {
    let pids: Vec<i32> = home.read("pids").lines().map(|pid| pid.parse().unwrap()).collect();
    assert!(pids.len() >= 2, "the wrapper and the server both ran");
    let is_zombie = |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z"));
    eventually(|| pids.iter().all(|&pid| test_kill_process(Pid::from_raw(pid).unwrap()).is_err() || is_zombie(pid)));
}

fn stubborn_home() -> Home {
    let home = scripted::home(json!({}));
    home.write("stubborn", "");
    home
}

fn send(weft: &Child, signal: Signal) {
    kill_process(Pid::from_child(weft), signal).unwrap();
}

#[test]
fn a_signal_stops_a_stubborn_server_under_a_wrapper() {
    let cases = [(Signal::INT, "call s__run"), (Signal::TERM, "batch"), (Signal::HUP, "shell")];
    let running = cases.map(|(signal, line)| {
        let home = stubborn_home();
        let mut weft = home.command(line).spawn().unwrap();
        let input = if line == "batch" { r#"{"tool": "s__run"}"# } else { "s__run" };
        let mut stdin = weft.stdin.take().unwrap();
        writeln!(stdin, "{input}").unwrap();
        eventually(|| !home.read("calls").is_empty());
        send(&weft, signal);
        (home, weft, stdin, signal)
    });
    for (home, mut weft, _stdin, signal) in running {
        assert_eq!(weft.wait().unwrap().code(), Some(128 + signal.as_raw()));
        assert_none_left(&home);
    }
}

#[test]
fn a_second_signal_leaves_nothing_either() {
    let home = stubborn_home();
    let mut weft = home.command("call s__run").spawn().unwrap();
    eventually(|| !home.read("calls").is_empty());
    eventually(|| {
        send(&weft, Signal::INT);
        weft.try_wait().unwrap().is_some()
    });
    assert_none_left(&home);
}

#[test]
fn a_signal_is_heard_while_nobody_reads_the_output() {
    let home = scripted::home(json!({}));
    home.write("result", json!({"content": [{"type": "text", "text": "x".repeat(1 << 20)}]}).to_string());
    let mut weft = home.command("call s__run").spawn().unwrap();
    std::io::Read::read_exact(weft.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    send(&weft, Signal::TERM);
    assert_eq!(weft.wait().unwrap().code(), Some(143));
    assert_none_left(&home);
}

#[test]
fn a_normal_exit_leaves_nothing() {
    let home = stubborn_home();
    home.write("result", scripted::SUM);
    home.run("call s__run").exits(0);
    assert_none_left(&home);
}

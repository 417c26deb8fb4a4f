//! Short runs of each check, in a process of its own. `cargo xtask soak` makes the long and the timed ones.

use std::process::Command;

/// What it complained of, if it failed.
fn soak(arguments: &str) -> Option<String> {
    let program = std::env::var("CARGO_BIN_EXE_weft-soak").expect("cargo runs the tests");
    let output = Command::new(program).args(arguments.split(' ')).output().unwrap();
    println!("{}", String::from_utf8_lossy(&output.stdout));
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into())
}

fn passes(arguments: &str) {
    if let Some(complaints) = soak(arguments) {
        panic!("weft-soak {arguments}: {complaints}");
    }
}

fn fails(arguments: &str, expected: &[&str]) {
    let complaints = soak(arguments).expect("the check passed");
    assert!(expected.iter().all(|complaint| complaints.contains(complaint)), "{complaints}");
}

// The heap levels off after some 2,000 calls. That must fall in the first rounds, which the last are compared with.
#[test]
fn promises_hold_on_one_thread() {
    passes("chaos --calls 10000 --seed 1");
}

#[test]
fn promises_hold_on_many_threads_and_without_close() {
    passes("chaos --calls 10000 --seed 2 --threads 4 --drop");
}

#[test]
fn a_repeated_call_is_noticed() {
    fails("chaos --calls 600 --sabotage repeat", &["ran 2 times"]);
}

#[test]
fn a_leak_is_noticed() {
    fails("chaos --calls 100 --sabotage leak", &["tasks are left", "a process is left", "file descriptors are left"]);
}

#[test]
fn a_reply_with_no_end_is_refused_in_bounded_memory() {
    for case in ["legacy-stdio line", "modern-json line", "resumable line", "modern-stream event", "sse event"] {
        passes(&format!("flood {case}"));
    }
}

#[test]
fn a_compression_bomb_is_refused_in_bounded_memory() {
    passes("flood legacy-json bomb");
    passes("flood modern-stream bomb");
}

#[test]
fn a_result_of_50_mib_arrives() {
    for kind in ["modern-stdio", "legacy-json", "modern-stream", "sse"] {
        passes(&format!("large {kind}"));
    }
}

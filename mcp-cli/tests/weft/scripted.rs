//! A server written in `sh`, which shows what reached it.

use crate::home::{Home, sample};
use serde_json::{Value, json};

/// A home whose server `s` is `server.sh`, under a wrapper that stays between `weft` and it.
pub(crate) fn home(mut settings: Value) -> Home {
    settings["command"] = "sh".into();
    settings["args"] = json!(["-c", "echo $$ >> pids; sh server.sh; true"]);
    let home = Home::with(json!({"s": settings, "other": {"command": "touch", "args": ["other-started"]}}));
    home.write("server.sh", include_str!("server.sh"));
    home
}

pub(crate) const SUM: &str = r#"{"content":[],"structuredContent":{"sum":123456789012345678901234567890}}"#;

#[test]
fn a_call_starts_only_its_server_and_keeps_numbers_exact() {
    let home = home(json!({}));
    home.write("result", SUM);
    home.run("call s__run n=987654321098765432109876543210").prints("{\"sum\":123456789012345678901234567890}\n");
    assert!(home.read("calls").contains(r#"{"n":987654321098765432109876543210}"#));
    assert!(!home.path("other-started").exists());
}

#[test]
fn a_read_that_names_its_server_starts_no_other() {
    let home = Home::with(json!({"s": sample(json!({})), "other": {"command": "touch", "args": ["other-started"]}}));
    home.run("read weft://s/sample://greeting/Ada").prints("Hello, Ada!");
    assert!(!home.path("other-started").exists());
}

#[test]
fn a_daily_quota_holds_across_runs() {
    let home = home(json!({"max_calls_per_day": 2}));
    home.write("result", SUM);
    home.run("call s__run").exits(0);
    home.run("call s__run").exits(0);
    home.run("call s__run").fails(1, &["\"s\"", "max_calls_per_day"]);
    assert_eq!(home.read("calls").lines().count(), 2);
    assert!(home.path("weft/quotas").exists());
}

#[test]
fn a_broken_output_schema_is_a_warning() {
    let home = home(json!({}));
    home.write("result", r#"{"content":[{"type":"text","text":"done"}],"structuredContent":{}}"#);
    let run = home.run("call s__run");
    assert!(run.stderr.contains("output schema") && run.stderr.contains("sum"), "{}", run.stderr);
    run.prints("done\n");
}

#[test]
fn listings_hold_no_escape_even_in_a_pipe() {
    home(json!({})).run("tools s").prints("s__run()  \\u{1b}[31mred\n");
}

#[test]
fn a_timeout_covers_a_server_that_never_starts() {
    Home::new().run("call run --timeout 0.2 -- sh -c 'cat > input'").fails(5, &["\"command\"", "still starting"]);
}

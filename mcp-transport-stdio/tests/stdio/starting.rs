use mcp_protocol::transport::{Connect, TransportErrorKind};
use mcp_transport_stdio::Stdio;
use std::path::Path;
use tempfile::TempDir;

async fn refusal(stdio: Stdio) -> String {
    let error = stdio.connect().await.err().expect("a refusal");
    assert_eq!((error.kind(), error.may_have_run()), (TransportErrorKind::Connect, false));
    error.to_string()
}

/// Writes the program `name`, which says "found" and exits with code 7.
fn install(folder: &Path, name: &str) {
    std::fs::create_dir_all(folder).unwrap();
    #[cfg(unix)]
    write_executable(&folder.join(name), "#!/bin/sh\necho found >&2; exit 7\n");
    #[cfg(windows)]
    std::fs::write(folder.join(format!("{name}.cmd")), "@echo found 1>&2\r\n@exit 7\r\n").unwrap();
}

/// Another process writes it, since a file that a concurrent fork of ours holds open cannot be run.
#[cfg(unix)]
fn write_executable(path: &Path, text: &str) {
    let script = r#"printf %s "$1" > "$0" && chmod +x "$0""#;
    assert!(std::process::Command::new("sh").args(["-c", script]).arg(path).arg(text).status().unwrap().success());
}

#[tokio::test]
async fn a_command_is_found_on_the_childs_path_or_from_its_folder() {
    let folder = TempDir::new().unwrap();
    let bin = folder.path().join("my tools");
    install(&bin, "server");
    for stdio in [
        Stdio::new("server").env("PATH", "overridden").env("PATH", &bin),
        Stdio::new("server").env("PATH", "my tools").cwd(folder.path()),
        Stdio::new("./my tools/server").cwd(folder.path()),
        Stdio::new(bin.join("server")).cwd(""),
    ] {
        let (transport, _incoming) = stdio.connect().await.unwrap();
        let error = crate::call(&*transport, 1, "").response().await.unwrap_err();
        assert_eq!(error.to_string(), "the server exited with code 7: found", "{stdio:?}");
    }
}

#[tokio::test]
async fn a_program_in_the_working_folder_is_not_run_by_its_bare_name() {
    let folder = TempDir::new().unwrap();
    install(folder.path(), "server");
    let message = refusal(Stdio::new("server").env("PATH", "/nowhere").cwd(folder.path())).await;
    assert_eq!(message, "the command `server` was not found on PATH (/nowhere); give its full path");
}

#[tokio::test]
async fn a_missing_launcher_says_how_to_install_it() {
    for (command, product) in [("npx", "Node.js"), ("npx.cmd", "Node.js"), ("node", "Node.js"), ("uvx", "uv")]
        .into_iter()
        .chain([("docker", "Docker")])
    {
        let message = refusal(Stdio::new(command).env("PATH", "/nowhere")).await;
        assert!(message.contains(&format!("PATH (/nowhere); install {product} from https://")), "{message}");
    }
}

#[tokio::test]
async fn a_bad_working_folder_is_not_blamed_on_the_command() {
    let message = refusal(Stdio::new("cargo").cwd("no/such")).await;
    assert_eq!(message, "the working folder (cwd) `no/such` does not exist");
    let message = refusal(Stdio::new("cargo").cwd("Cargo.toml")).await;
    assert_eq!(message, "the working folder (cwd) `Cargo.toml` is not a folder");
}

#[tokio::test]
async fn a_whole_command_line_is_corrected_and_not_run() {
    let message = refusal(Stdio::new(r#"npx -y @acme/files "/My Files""#)).await;
    assert!(message.ends_with(r#"write "command": "npx", "args": ["-y","@acme/files","/My Files"]"#), "{message}");
    let message = refusal(Stdio::new("uv run").arg("server.py")).await;
    assert!(message.ends_with(r#""args": ["run"], followed by the present args"#), "{message}");
    let message = refusal(Stdio::new("./My Tools/server")).await;
    assert!(message.starts_with("the command `./My Tools/server` was not found in `"), "{message}");
    assert_eq!(refusal(Stdio::new(" ")).await, "the command is empty");
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_that_cannot_run_says_why() {
    let folder = TempDir::new().unwrap();
    write_executable(&folder.path().join("crlf"), "#!/bin/sh\r\nexit\r\n");
    assert!(refusal(Stdio::new("./crlf").cwd(folder.path())).await.ends_with("that line ends in CR LF"));
    assert!(refusal(Stdio::new("./Cargo.toml")).await.contains("is not executable"));
    assert!(refusal(Stdio::new("./src")).await.ends_with("is a folder"));
    assert!(refusal(Stdio::new("sh ")).await.ends_with(r#"stray quotes or spaces; write "command": "sh""#));
}

#[cfg(unix)]
#[tokio::test]
async fn the_hosts_other_variables_are_passed_only_on_request() {
    // Cargo sets this variable for the test.
    let script = r#"read -r _; reply 1 "$CARGO_PKG_NAME,$GIVEN,$PATH""#;
    for (inherit, name) in [(false, ""), (true, env!("CARGO_PKG_NAME"))] {
        let server = crate::script::Server::start_with(script, |s| s.env("GIVEN", "a b").inherit_env(inherit)).await;
        assert_eq!(server.ask(1).await.unwrap(), format!("{name},a b,{}", std::env::var("PATH").unwrap()));
    }
}

#[test]
fn debug_shows_no_secret() {
    let stdio = Stdio::new("server").arg("--token=hunter2").env("API_KEY", "hunter2");
    let shown = format!("{stdio:?}");
    assert!(shown.contains("API_KEY") && !shown.contains("hunter2"), "{shown}");
    assert_eq!(stdio.name(), "stdio");
}

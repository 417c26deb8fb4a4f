//! A folder that stands for the user's home, and `weft` run inside it.

use serde_json::{Value, json};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub(crate) const WEFT: &str = env!("CARGO_BIN_EXE_weft");

pub(crate) struct Home(tempfile::TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A home whose `WEFT_CONFIG` has these servers.
    pub(crate) fn with(servers: Value) -> Self {
        let home = Self::new();
        home.write("servers.json", json!({"mcpServers": servers}).to_string());
        home
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Empty if there is no such file.
    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `line` is split as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(WEFT);
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        for name in ["HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "XDG_STATE_HOME"] {
            command.env(name, self.0.path());
        }
        command.env("WEFT_CONFIG", if self.path("servers.json").exists() { "servers.json" } else { "" });
        command.env_remove("CLICOLOR_FORCE").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        self.feed(line, "")
    }

    pub(crate) fn feed(&self, line: &str, input: impl Into<Vec<u8>>) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        Run {
            code: output.status.code(),
            stdout,
            bytes: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    code: Option<i32>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, stdout: &str) {
        assert_eq!(self.exits(0).stdout, stdout);
    }

    /// Standard output is empty, and standard error has each of `words`.
    #[track_caller]
    pub(crate) fn fails(self, code: i32, words: &[&str]) {
        let run = self.exits(code);
        assert_eq!(run.stdout, "");
        words.iter().for_each(|word| assert!(run.stderr.contains(word), "no {word:?} in {}", run.stderr));
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The entry of the sample server, with further `settings`.
pub(crate) fn sample(mut settings: Value) -> Value {
    settings["command"] = WEFT.into();
    settings["args"] = json!(["demo-server"]);
    settings
}

pub(crate) fn missing() -> Value {
    json!({"command": "weft-no-such-program"})
}

pub(crate) fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[cfg(unix)]
#[track_caller]
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) {
    use std::time::{Duration, Instant};
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

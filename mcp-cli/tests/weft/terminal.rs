//! `weft` on a pseudo-terminal.

use crate::home::{Home, eventually};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

struct Terminal {
    weft: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    seen: usize,
}

impl Terminal {
    fn run(command: &mut Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        let device = || File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(&name).unwrap();
        let stdin = device();
        tcsetwinsize(&stdin, Winsize { ws_row: 24, ws_col: 60, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let weft = command.env("TERM", "xterm").stdin(stdin).stdout(device()).stderr(device()).spawn().unwrap();
        let (keyboard, screen) = (File::from(master), Arc::new(Mutex::new(Vec::new())));
        let (mut reader, shared, mut buffer) = (keyboard.try_clone().unwrap(), screen.clone(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                shared.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { weft, keyboard, screen, seen: 0 }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    /// Waits for `expected` to appear after what was last waited for, and then types `keys`.
    #[track_caller]
    fn on(&mut self, expected: &str, keys: &str) -> &mut Self {
        eventually(|| self.text()[self.seen..].contains(expected));
        self.seen += self.text()[self.seen..].find(expected).unwrap() + expected.len();
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn succeeds(&mut self) -> String {
        assert!(self.weft.wait().unwrap().success(), "{}", self.text());
        self.text()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.weft.kill().and_then(|()| self.weft.wait());
    }
}

#[test]
fn a_servers_text_cannot_command_the_terminal() {
    let home = Home::new();
    let mut terminal = Terminal::run(&mut home.command("--demo call local__echo 'text=\u{1b}]0;title\u{7}end'"));
    assert!(!terminal.on("\\u{1b}]0;title\\u{7}end", "").succeeds().contains("\u{1b}]"));
}

#[test]
fn tables_fit_and_colour_can_be_turned_off() {
    let home = Home::new();
    let coloured = Terminal::run(home.command("--demo status").env_remove("NO_COLOR")).on("sse", "").succeeds();
    assert!(coloured.contains("\u{1b}[32mready"));
    let mut terminal = Terminal::run(home.command("--demo tools local").env("NO_COLOR", "1"));
    let plain = terminal.on("local__toggle", "").succeeds();
    let table = &plain[plain.find("local__add").unwrap()..];
    assert!(!plain.contains("\u{1b}[1m") && table.lines().take(6).all(|line| line.chars().count() <= 60), "{table}");
}

#[test]
fn progress_is_shown() {
    let home = Home::new();
    let mut terminal = Terminal::run(&mut home.command("--demo call local__slow steps=2 delay_ms=1000"));
    terminal.on("50%", "").on("step 1 of 2", "").on("Finished 2 steps", "").succeeds();
}

#[test]
fn ctrl_c_leaves_no_bar_behind() {
    let home = Home::new();
    let mut terminal = Terminal::run(&mut home.command("--demo call local__slow steps=1000000000 delay_ms=50"));
    kill_process(Pid::from_child(&terminal.on("local__slow: step", "").weft), Signal::INT).unwrap();
    assert_eq!(terminal.weft.wait().unwrap().code(), Some(130));
    eventually(|| terminal.text().ends_with("\r\u{1b}[2K"));
    // Each frame leaves room for the terminal's own `^C`.
    assert!(terminal.text().split('\r').all(|frame| console::measure_text_width(frame) < 58), "{}", terminal.text());
}

#[test]
fn a_form_is_asked_in_both_eras() {
    let home = Home::new();
    let mut modern = Terminal::run(&mut home.command("--demo call local__ask"));
    modern.on("Who are you?", "").on("Excited", "perhaps\n").on("error:", "n\n").on("Name", "007\n");
    modern.on("Send", "\n").on("Hello, 007.", "").succeeds();
    let mut legacy = Terminal::run(&mut home.command("--demo call legacy__ask"));
    legacy.on("Excited", "\n").on("Name", "Ada\n").on("Send", "n\n").on("Hello, stranger.", "").succeeds();
}

#[test]
fn the_shell_completes_and_keeps_a_private_history() {
    let home = Home::new();
    let mut shell = Terminal::run(&mut home.command("--demo shell"));
    shell.on("weft> ", "web__ec\tt\twoven\r").on("\nwoven", "").on("weft> ", "\u{4}").succeeds();
    assert!(home.read("weft/history").contains("web__echo text=woven"));
    assert_eq!(home.path("weft/history").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let mut again = Terminal::run(&mut home.command("--demo shell"));
    again.on("weft> ", "\u{10}").on("web__echo text=woven", "\r").on("weft> ", "exit\r").succeeds();
}

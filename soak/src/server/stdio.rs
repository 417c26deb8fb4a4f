//! A server on standard input and output.

use super::protocol::{Reply, Server};
use serde_json::Value;
use std::io::{self, Write};
use std::sync::{Mutex, atomic::AtomicBool};
use std::{fs::File, os::fd::AsFd, thread};

pub(super) fn serve(server: &Server) -> io::Result<()> {
    let output = Mutex::new(File::from(io::stdout().as_fd().try_clone_to_owned()?));
    let initialized = AtomicBool::new(false);
    let answer = |message: Value| match server.reply(&message, &initialized) {
        Reply::Flood(flood) => flood.pour("", |piece| output.lock().unwrap().write_all(piece)),
        reply => reply.into_messages().into_iter().try_for_each(|mut line| {
            line.push('\n');
            let (start, rest) = line.as_bytes().split_at(server.dice.below(line.len()));
            let mut output = output.lock().unwrap();
            output.write_all(start)?;
            server.dice.maybe_die();
            output.write_all(rest)
        }),
    };
    thread::scope(|scope| {
        for line in io::stdin().lines() {
            let message: Value = serde_json::from_str(&line?)?;
            if message["method"] == "tools/call" {
                scope.spawn(|| answer(message));
            } else {
                answer(message)?;
            }
        }
        Ok(())
    })
}

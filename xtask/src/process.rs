//! Runs commands, and fails with the command's line if they do.

use anyhow::{Context, Result, ensure};
use std::process::{Command, Stdio};
use std::{iter, path::Path, time::Instant};

pub(crate) trait Run {
    /// Runs it in view, and says how long it took.
    fn run(&mut self) -> Result<()>;
    /// Runs it for its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let (line, began) = (line(self), Instant::now());
        eprintln!("$ {line}");
        let status = self.status().with_context(|| format!("could not start `{line}`"))?;
        ensure!(status.success(), "`{line}` failed ({status})");
        eprintln!("  done in {:.0} s", began.elapsed().as_secs_f64());
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let line = line(self);
        let output = self.stderr(Stdio::inherit()).output().with_context(|| format!("could not start `{line}`"))?;
        ensure!(output.status.success(), "`{line}` failed ({})", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}

fn line(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    iter::once(program).chain(command.get_args()).map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

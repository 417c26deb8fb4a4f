//! Finds the program that a command names, or says what to change.

use mcp_protocol::Json;
use std::path::{self, Path, PathBuf};
use std::{ffi::OsStr, io};

/// The launchers that most configs name, and where each comes from.
const LAUNCHERS: &[(&[&str], &str)] = &[
    (&["npx", "npm", "node"], "install Node.js from https://nodejs.org"),
    (&["uvx", "uv"], "install uv from https://docs.astral.sh/uv"),
    (&["docker"], "install Docker from https://docs.docker.com/get-docker"),
    (&["bunx", "bun"], "install Bun from https://bun.sh"),
    (&["deno"], "install Deno from https://deno.com"),
    (&["pipx"], "install pipx from https://pipx.pypa.io"),
    (&["python"], "try `python3`"),
];

/// The program that a shell in `folder` would run for `command`.
pub(crate) fn find(command: &OsStr, path: &OsStr, folder: &Path, has_args: bool) -> Result<PathBuf, String> {
    let search = |command: &OsStr| which::which_in(command, Some(path), folder).ok();
    search(command).ok_or_else(|| {
        let text = command.to_string_lossy();
        let file = folder.join(command);
        match words(&text).as_slice() {
            [] => "the command is empty".into(),
            _ if is_path(&text) && file.is_dir() => format!("the command `{text}` is a folder"),
            _ if is_path(&text) && file.exists() => {
                format!("the command `{text}` is not executable; make it so, or give its interpreter as the command")
            }
            [program] if *program != text && search(program.as_ref()).is_some() => {
                format!("the command `{text}` has stray quotes or spaces; write \"command\": {}", Json::of(program))
            }
            [program, args @ ..] if !args.is_empty() && (!is_path(program) || search(program.as_ref()).is_some()) => {
                let (program, args) = (Json::of(program), Json::of(args));
                let rest = if has_args { ", followed by the present args" } else { "" };
                format!("the command holds a whole command line; write \"command\": {program}, \"args\": {args}{rest}")
            }
            _ if Path::new(command).is_absolute() => format!("the command `{text}` was not found"),
            _ if is_path(&text) => {
                let folder = path::absolute(folder).unwrap_or_else(|_| folder.into());
                format!("the command `{text}` was not found in `{}`", folder.display())
            }
            _ => {
                let advice = install_advice(&text).map(|advice| format!("{advice}, or ")).unwrap_or_default();
                format!("the command `{text}` was not found on PATH ({}); {advice}give its full path", path.display())
            }
        }
    })
}

/// Why the system would not start a program that was found.
pub(crate) fn explain_refusal(program: &Path, error: &io::Error) -> String {
    let hint = match error.kind() {
        io::ErrorKind::NotFound => "; the interpreter on its `#!` line is missing, or that line ends in CR LF",
        _ => "",
    };
    format!("`{}` could not be started: {error}{hint}", program.display())
}

fn is_path(command: &str) -> bool {
    command.contains(path::is_separator)
}

/// `line` as a shell would split it, but for backslashes where they separate folders.
fn words(line: &str) -> Vec<String> {
    let escaped = if path::is_separator('\\') { line.replace('\\', r"\\") } else { line.into() };
    shlex::split(&escaped).unwrap_or_else(|| vec![line.into()])
}

fn install_advice(command: &str) -> Option<&'static str> {
    let name = Path::new(command).file_stem()?.to_str()?;
    LAUNCHERS.iter().find(|(names, _)| names.contains(&name)).map(|(_, advice)| *advice)
}

//! Picks, from a dead server's standard error, the lines that say why it died.

use mcp_protocol::excerpt;

/// How many of the last lines an error quotes.
const QUOTED: usize = 3;

/// How the lines start that runtimes and launchers print around every failure.
const BOILERPLATE: &[&str] = &[
    "Traceback (most recent call last)",
    "Exception Group Traceback",
    "ExceptionGroup:",
    "BaseExceptionGroup:",
    "During handling of the above exception",
    "The above exception was the direct cause",
    "For further information visit",
    "Node.js v",
    "Emitted 'error' event",
    "note: run with `RUST_BACKTRACE",
    "note: Some details are omitted",
    "npm notice",
    "npm error A complete log",
    "npm error 404 Note that",
    "npm error 404 tarball",
];

/// The last lines that are no part of a stack trace, after the last one that names an error if they name none.
pub(crate) fn cause<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let said = without_stacks(lines);
    let (earlier, last) = said.split_at(said.len().saturating_sub(QUOTED));
    let headline = earlier.iter().rfind(|line| names_error(line)).filter(|_| !last.iter().any(|l| names_error(l)));
    let quoted: Vec<_> = headline.into_iter().chain(last).map(|line| excerpt(line.as_bytes())).collect();
    (!quoted.is_empty()).then(|| quoted.join(" | "))
}

fn without_stacks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut said = Vec::new();
    // Inside a stack, the indentation that its lines exceed.
    let mut stack: Option<usize> = None;
    for line in lines {
        // Python draws a margin beside the members of an exception group.
        let text = line.trim_start_matches([' ', '\t', '|', '+']);
        let indent = line.len() - text.len();
        if text.starts_with("goroutine ") && text.ends_with("]:") {
            break;
        } else if stack.is_some_and(|outer| indent > outer) {
        } else if text.starts_with("File \"") {
            stack = Some(indent);
        } else if (indent > 0 && text.starts_with("at ")) || text == "stack backtrace:" {
            stack = Some(0);
        } else if text.starts_with('^') && text.chars().all(|c| c == '^') {
            // Node.js points at a line of source, which it prints below that line's place.
            said.truncate(said.len().saturating_sub(2));
        } else {
            stack = None;
            let is_drawing = text.starts_with(['│', '╭', '╰']) && text.ends_with(['│', '╮', '╯']);
            let has_words = text.trim_start_matches("npm error").contains(char::is_alphabetic);
            if has_words && !is_drawing && !BOILERPLATE.iter().any(|start| text.starts_with(start)) {
                said.push(text);
            }
        }
    }
    said
}

fn names_error(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    ["error:", "error [", "exception:", "fatal", "panic"].iter().any(|word| line.contains(word))
}

#[cfg(test)]
mod tests {
    /// Each case is a name, what a server wrote, and `=> ` before the cause.
    #[test]
    fn the_cause_is_kept_and_the_frames_are_not() {
        for case in include_str!("../tests/stdio/deaths.txt").replace('\r', "").split("\n### ") {
            let (stderr, expected) = case.rsplit_once("\n=> ").unwrap();
            let lines = stderr.lines().skip(1).filter(|line| !line.is_empty());
            assert_eq!(super::cause(lines).unwrap(), expected.trim_end(), "{stderr}");
        }
    }
}

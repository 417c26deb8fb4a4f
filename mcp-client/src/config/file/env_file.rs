//! `.env` files, read as editors read them. The dotenv crates follow the shell, and so rewrite `pa$$word` and `C:\new`.

use super::syntax::plain_lines;

/// The variables in `text`. The error gives a line, and never quotes it.
pub(super) fn parse(text: &str) -> Result<Vec<(String, String)>, String> {
    let text = plain_lines(text);
    let (mut rest, mut variables) = (text.trim_start(), Vec::new());
    while !rest.is_empty() {
        let after = if rest.starts_with('#') {
            split_line(rest).1
        } else {
            let line = || text[..text.len() - rest.len()].matches('\n').count() + 1;
            let (name, value, after) = assignment(rest).ok_or_else(|| format!("line {} is not NAME=VALUE", line()))?;
            variables.push((name.into(), value));
            after
        };
        rest = after.trim_start();
    }
    Ok(variables)
}

/// The name and value that `text` starts with, and what follows them. A quoted value may span lines.
fn assignment(text: &str) -> Option<(&str, String, &str)> {
    let (name, rest) = text.strip_prefix("export ").unwrap_or(text).split_once('=')?;
    let name =
        Some(name.trim_matches([' ', '\t'])).filter(|name| !name.is_empty() && !name.contains(char::is_whitespace))?;
    let start = rest.trim_start_matches([' ', '\t']);
    let Some(quote) = start.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
        let (line, after) = split_line(rest);
        return Some((name, line.split(" #").next()?.split("\t#").next()?.trim().into(), after));
    };
    let (mut value, mut characters) = (String::new(), start[1..].chars());
    loop {
        match characters.next()? {
            c if c == quote => break,
            '\\' if quote == '"' => match characters.next()? {
                'n' => value.push('\n'),
                c @ ('"' | '\\') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
    let (trailing, after) = split_line(characters.as_str());
    trailing.trim().chars().next().is_none_or(|c| c == '#').then_some((name, value, after))
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

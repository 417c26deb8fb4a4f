//! Decides whether a key that we do not know is harmless.

use super::keys::{self, KEYS};
use crate::config::file::tree::fold;
use crate::suggest::closest;

const EXCLUDING: [&str; 8] = ["exclude", "deny", "denied", "block", "disable", "disallow", "blacklist", "hid"];
const INCLUDING: [&str; 5] = ["include", "allow", "enable", "whitelist", "only"];

/// A warning or, if `key` looks meant to restrict the server, the reason to fail its entry.
pub(super) fn judge(key: &str) -> Result<String, String> {
    let folded = fold(key);
    let nearest = closest(&folded, keys::spellings().map(|(folded, ..)| folded)).first().copied();
    let nearest = keys::spellings().find(|(folded, ..)| Some(*folded) == nearest);
    let restriction = match nearest {
        Some((_, name, row)) if KEYS[row].restricts => Some(name),
        _ => meant_restriction(&folded),
    };
    match (restriction, nearest) {
        (Some(meant), _) => Err(format!("unknown key `{key}`; did you mean `{meant}`?")),
        (None, Some((_, meant, _))) => Ok(format!("unknown key `{key}` is ignored; did you mean `{meant}`?")),
        (None, None) => Ok(format!("unknown key `{key}` is ignored")),
    }
}

/// For a restriction by another name: `blocked_tools`, `denylist`, `exclude`.
fn meant_restriction(key: &str) -> Option<&'static str> {
    let says = |words: &[&str]| {
        let is_whole =
            |word: &str| key.strip_prefix(word).is_some_and(|rest| ["", "s", "d", "ed", "list"].contains(&rest));
        words.iter().any(|word| (key.contains(word) && key.contains("tool")) || is_whole(word))
    };
    if says(&EXCLUDING) || key == "toolfilter" {
        Some("exclude_tools")
    } else if says(&INCLUDING) || key == "tool" {
        Some("include_tools")
    } else if ["isdisabled", "isenabled", "isactive", "active"].contains(&key) {
        Some("enabled")
    } else {
        key.contains("sandbox").then_some("sandboxEnabled")
    }
}

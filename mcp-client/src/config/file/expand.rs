//! Expands the variables in one value, once.

use super::{dialect::Dialect, scope::Scope, syntax};
use std::path::{MAIN_SEPARATOR_STR, is_separator};

/// How deeply defaults may nest, as in `${A:-${B:-c}}`.
const MAX_NESTING: usize = 8;

/// A value with its variables expanded.
#[derive(Default)]
pub(super) struct Expanded {
    pub(super) value: String,
    /// The same, with `${NAME}` in place of whatever came from a variable.
    pub(super) shown: String,
    /// The variables that were used, with their values.
    pub(super) secrets: Vec<(String, String)>,
    /// Why `value` is incomplete.
    pub(super) missing: Option<String>,
}

impl Expanded {
    pub(super) fn literal(text: &str) -> Self {
        Self { value: text.into(), shown: text.into(), ..Self::default() }
    }

    fn push(&mut self, text: &str) {
        self.value += text;
        self.shown += text;
    }

    fn push_secret(&mut self, name: &str, found: Result<String, String>) {
        self.shown.extend(["${", name, "}"]);
        match found {
            Ok(value) => {
                self.value += &value;
                self.secrets.push((name.into(), value));
            }
            Err(why) => self.miss(why),
        }
    }

    fn miss(&mut self, why: String) {
        self.missing.get_or_insert(why);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Expander<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) dialect: Dialect,
}

impl Expander<'_> {
    /// Expands a leading `~/`, and every variable.
    pub(super) fn expand(self, text: &str) -> Expanded {
        let mut out = Expanded::default();
        let after_home = text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(is_separator));
        if after_home.is_some() {
            self.reference("userHome", None, &mut out, 0);
        }
        self.scan(after_home.unwrap_or(text), &mut out, 0);
        out
    }

    /// Expands every variable.
    pub(super) fn variables(self, text: &str) -> Expanded {
        let mut out = Expanded::default();
        self.scan(text, &mut out, 0);
        out
    }

    /// The variable `name`, after `before`.
    pub(super) fn variable(self, before: &str, name: &str) -> Expanded {
        let mut out = Expanded::literal(before);
        out.push_secret(name, self.lookup("env", name));
        out
    }

    fn scan(self, mut text: &str, out: &mut Expanded, depth: usize) {
        while let Some(start) = text.find(['$', '{']) {
            out.push(&text[..start]);
            text = &text[start..];
            let taken = self.take(text, out, depth).unwrap_or_else(|| {
                // Both signs of `pa$$word` are literal.
                let length = if text.starts_with("$$") { 2 } else { 1 };
                out.push(&text[..length]);
                length
            });
            text = &text[taken..];
        }
        out.push(text);
    }

    /// Expands the variable that `text` starts with, if it does, and gives its length.
    fn take(self, text: &str, out: &mut Expanded, depth: usize) -> Option<usize> {
        if text.starts_with("$${") {
            out.push("${");
            return Some(3);
        }
        if let Some(rest) = text.strip_prefix("${{") {
            let inner = prefix(rest, |c| is_name(c) || matches!(c, ' ' | '.' | '-'));
            let reference = match inner.trim().split_once('.').filter(|_| rest[inner.len()..].starts_with("}}"))? {
                ("secrets" | "env", name) => format!("env:{name}"),
                ("inputs", id) => format!("input:{id}"),
                _ => return None,
            };
            self.reference(&reference, None, out, depth);
            return Some(inner.len() + "${{}}".len());
        }
        let open = if text.starts_with("${") {
            2
        } else if self.dialect.braced_variables && (text.starts_with("{env:") || text.starts_with("{file:")) {
            1
        } else {
            let name = prefix(text.strip_prefix('$').filter(|_| self.dialect.bare_variables)?, is_name);
            return starts_name(name).then(|| {
                out.push_secret(name, self.lookup("env", name));
                name.len() + 1
            });
        };
        // What a shell or a template would read, such as `${1}` and `${name%.*}`, is left for it.
        let name = prefix(&text[open..], is_name);
        let after = &text[open + name.len()..];
        let has_source = after.strip_prefix(':').is_some_and(|rest| {
            !rest.starts_with(|c: char| "+=".contains(c) || (c.is_ascii_digit() && name != "input"))
        });
        if !(text.starts_with("${/}") || (starts_name(name) && (after.starts_with('}') || has_source))) {
            return None;
        }
        let Some(inner) = braced(&text[open..]).filter(|_| depth < MAX_NESTING) else {
            out.miss(format!("`${{{name}` has no closing brace, or is nested too deeply"));
            return Some(text.len());
        };
        let (reference, default) =
            inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        self.reference(reference, default, out, depth);
        Some(open + inner.len() + 1)
    }

    fn reference(self, reference: &str, default: Option<&str>, out: &mut Expanded, depth: usize) {
        let workspace = &self.scope.workspace;
        match reference {
            "userHome" => match self.scope.surroundings.home() {
                Some(home) => out.push(&home.to_string_lossy()),
                None => out.miss("the home folder is unknown".into()),
            },
            "workspaceFolder" | "workspaceRoot" => out.push(&workspace.to_string_lossy()),
            "workspaceFolderBasename" => out.push(&workspace.file_name().unwrap_or_default().to_string_lossy()),
            "pathSeparator" | "/" => out.push(MAIN_SEPARATOR_STR),
            _ => {
                let (source, name) = reference.split_once(':').unwrap_or(("env", reference));
                match (self.lookup(source, name), default) {
                    (found, Some(default)) if found.as_ref().map_or(true, String::is_empty) => {
                        self.scan(default, out, depth + 1)
                    }
                    (found, _) => out.push_secret(reference, found),
                }
            }
        }
    }

    fn lookup(self, source: &str, name: &str) -> Result<String, String> {
        let Scope { surroundings, input_defaults, base, .. } = self.scope;
        match source {
            "env" => surroundings.variable(name).ok_or_else(|| format!("the variable {name} is not set")),
            "input" => {
                let variable = format!("WEFT_INPUT_{}", name.to_ascii_uppercase().replace(|c| !is_name(c), "_"));
                let given = surroundings.inputs.get(name).cloned().or_else(|| surroundings.variable(&variable));
                given
                    .or_else(|| input_defaults.get(name).cloned())
                    .ok_or_else(|| format!("the input {name} has no value; set the variable {variable}"))
            }
            "file" if self.dialect.braced_variables => {
                let in_home = name.strip_prefix("~/").and_then(|rest| Some(surroundings.home()?.join(rest)));
                let text = syntax::read(&in_home.unwrap_or_else(|| base.join(name)));
                text.map(|text| text.trim().into()).map_err(|why| format!("{name}: {why}"))
            }
            _ => Err(format!(
                "`${{{source}:…}}` is not supported; use an environment variable, or write `$${{` for a literal `${{`"
            )),
        }
    }
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn starts_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
}

fn prefix(text: &str, allowed: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !allowed(c)).unwrap_or(text.len())]
}

/// `text` up to the brace that closes one opened before it.
fn braced(text: &str) -> Option<&str> {
    let mut open = 1;
    let end = text.find(|c| {
        open += i32::from(c == '{') - i32::from(c == '}');
        open == 0
    })?;
    Some(&text[..end])
}

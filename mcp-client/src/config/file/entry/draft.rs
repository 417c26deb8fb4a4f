//! A server whose entry is still being read.

use super::field::{Field, Outcome};
use super::{launch::Launch, oauth::OAuthKeys};
use crate::config::file::dialect::{Dialect, Timeout};
use crate::config::file::expand::{Expanded, Expander};
use crate::config::file::scope::Scope;
use crate::config::file::tree::Node;
use crate::config::file::{env_file, syntax};
use crate::config::{Address, Process, Remote, RemoteKind, Server, SoftErrors, credentials};
use serde_json::{Map, Value};
use std::{collections::HashSet, path::PathBuf, time::Duration};

/// What `type` says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Stdio,
    Remote(RemoteKind),
}

/// Both kinds of address, until the entry has shown which it is.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) process: Process,
    pub(super) remote: Remote,
    pub(super) launch: Launch,
    pub(super) oauth: OAuthKeys,
}

pub(super) struct Fault {
    pub(super) line: usize,
    pub(super) what: String,
    /// Whether only a variable or a file is missing, which is nothing to report for a disabled server.
    pub(super) is_unset: bool,
}

pub(in crate::config::file) struct Draft<'a> {
    pub(in crate::config::file) server: Server,
    pub(super) kind: Option<Kind>,
    pub(super) real: Parts,
    /// `real`, with `${NAME}` in place of what came from variables.
    pub(super) shown: Parts,
    pub(super) soft_errors: SoftErrors,
    pub(super) soft_errors_enabled: Option<bool>,
    /// maivn's limits on a call over stdio, and over HTTP.
    pub(super) call_timeouts: (Option<Duration>, Option<Duration>),
    pub(super) faults: Vec<Fault>,
    /// The line of the key being read.
    pub(super) line: usize,
    dialect: Dialect,
    /// `None` for an entry from an untrusted source, which may use nothing of this machine's.
    scope: Option<&'a Scope<'a>>,
}

impl<'a> Draft<'a> {
    pub(in crate::config::file) fn new(dialect: Dialect, scope: Option<&'a Scope<'a>>) -> Self {
        let mut server = Server::new(Address::Invalid(String::new()));
        server.separator = dialect.separator.into();
        if dialect.timeout == Timeout::Dexto {
            let default = Some(Duration::from_secs(30));
            (server.settings.connect_timeout, server.settings.call_timeout) = (default, default);
        }
        Self {
            server,
            kind: None,
            real: Parts::default(),
            shown: Parts::default(),
            soft_errors: SoftErrors::default(),
            soft_errors_enabled: None,
            call_timeouts: (None, None),
            faults: Vec::new(),
            line: 0,
            dialect,
            scope,
        }
    }

    pub(in crate::config::file) fn fail(&mut self, what: String) {
        self.faults.push(Fault { line: self.line, what, is_unset: false });
    }

    /// For a key that reads a file or the environment.
    pub(super) fn trusted(&self) -> Outcome<Expander<'a>> {
        let scope = self.scope.ok_or("is not allowed here, since it reads this machine's files or environment")?;
        Ok(Expander { scope, dialect: self.dialect })
    }

    pub(super) fn expand(&mut self, key: &str, text: &str) -> Expanded {
        let expanded = self.trusted().map_or_else(|_| Expanded::literal(text), |expander| expander.expand(text));
        self.note(key, expanded)
    }

    fn note(&mut self, key: &str, expanded: Expanded) -> Expanded {
        expanded.secrets.iter().for_each(|(name, value)| credentials::add_named(&mut self.server.secrets, name, value));
        expanded.missing.iter().for_each(|why| self.miss(key, why));
        expanded
    }

    fn miss(&mut self, key: &str, why: &str) {
        self.faults.push(Fault { line: self.line, what: format!("`{key}`: {why}"), is_unset: true });
    }

    fn store(&mut self, text: Expanded, put: impl Fn(&mut Parts, String)) {
        put(&mut self.real, text.value);
        put(&mut self.shown, text.shown);
    }

    /// Expands the field's text, and puts it in the address.
    pub(super) fn text(&mut self, field: &Field<'_>, put: impl Fn(&mut Parts, String)) -> Outcome {
        let text = self.expand(&field.key, field.text()?.trim());
        self.store(text, put);
        Ok(())
    }

    pub(super) fn texts(&mut self, field: &Field<'_>, put: impl Fn(&mut Parts, String)) -> Outcome {
        for text in field.texts()? {
            let text = self.expand(&field.key, text);
            self.store(text, &put);
        }
        Ok(())
    }

    pub(super) fn path(&mut self, field: &Field<'_>, put: impl Fn(&mut Parts, PathBuf)) -> Outcome {
        let base = self.scope.map(|scope| scope.base.clone()).unwrap_or_default();
        let text = self.expand(&field.key, field.text()?);
        if !text.value.is_empty() || text.missing.is_some() {
            put(&mut self.shown, if text.shown.starts_with("${") { text.shown.into() } else { base.join(text.shown) });
            put(&mut self.real, base.join(text.value));
        }
        Ok(())
    }

    /// A program, or opencode's list of a program and its arguments.
    pub(super) fn command(&mut self, field: &Field<'_>) -> Outcome {
        if field.node.text().is_some() {
            return self.text(field, |parts, command| parts.process.command = command);
        }
        self.real.process = Process::default();
        self.shown.process = Process::default();
        for (index, word) in field.texts()?.into_iter().enumerate() {
            let word = self.expand(&field.key, word);
            self.store(
                word,
                |Parts { process, .. }, word| if index == 0 { process.command = word } else { process.args.push(word) },
            );
        }
        Ok(())
    }

    pub(super) fn launch_with(&mut self, npx: bool) {
        (self.real.launch.npx, self.shown.launch.npx) = (npx, npx);
    }

    pub(super) fn env(&mut self, field: &Field<'_>) -> Outcome {
        let pairs = field.pairs(false)?;
        let names: HashSet<_> = pairs.iter().map(|(name, _)| *name).collect();
        for parts in [&mut self.real, &mut self.shown] {
            parts.process.env.retain(|(name, _)| !names.contains(name.as_str()));
        }
        for (name, value) in pairs.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            let value = self.expand(&format!("{}.{name}", field.key), value);
            self.set_env(name, value);
        }
        Ok(())
    }

    fn set_env(&mut self, name: &str, value: Expanded) {
        self.store(value, |parts, value| parts.process.env.push((name.into(), value)));
    }

    /// Hands on those of the named variables that are set.
    pub(super) fn pass_env(&mut self, field: &Field<'_>) -> Outcome {
        let expander = self.trusted()?;
        for name in field.texts()? {
            let value = expander.variable("", name);
            if value.missing.is_none() {
                self.set_env(name, value);
            }
        }
        Ok(())
    }

    pub(super) fn env_file(&mut self, field: &Field<'_>) -> Outcome {
        let base = &self.trusted()?.scope.base;
        let path = self.expand(&field.key, field.text()?);
        if path.missing.is_none() {
            match syntax::read(&base.join(&path.value)).and_then(|text| env_file::parse(&text)) {
                Ok(variables) => {
                    variables.iter().for_each(|(name, value)| self.set_env(name, Expanded::literal(value)))
                }
                Err(why) => self.miss(&field.key, &format!("{}: {why}", path.shown)),
            }
        }
        Ok(())
    }

    /// With `by_variable`, each value is the name of a variable.
    pub(super) fn headers(&mut self, field: &Field<'_>, by_variable: bool) -> Outcome {
        for (name, value) in field.pairs(true)?.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            let key = format!("{}.{name}", field.key);
            let value = if by_variable { self.variable(&key, "", value)? } else { self.expand(&key, value) };
            self.set_header(name, value);
        }
        Ok(())
    }

    pub(super) fn variable(&mut self, key: &str, before: &str, name: &str) -> Outcome<Expanded> {
        // What is no name is probably the token itself, and must not be quoted as an unset variable.
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err("takes the name of a variable, with no `$`".into());
        }
        let value = self.trusted()?.variable(before, name);
        Ok(self.note(key, value))
    }

    pub(super) fn set_header(&mut self, name: &str, value: Expanded) {
        self.store(value, |parts, value| parts.remote.headers.push((name.into(), value)));
    }

    /// Default arguments for tools.
    pub(super) fn arguments(&mut self, key: &str, node: &Node) -> Outcome<Map<String, Value>> {
        let mut string = |name: &str, text: &str| {
            // A tool's argument is no path of ours, so its `~` stays.
            let value = self.trusted().map_or_else(|_| Expanded::literal(text), |expander| expander.variables(text));
            let value = self.note(key, value).value;
            if credentials::is_secret_name(name) {
                credentials::add_named(&mut self.server.secrets, name, &value);
            }
            value
        };
        match node.to_json("", &mut string) {
            Value::Object(arguments) => Ok(arguments),
            _ => Err("must be a map of arguments".into()),
        }
    }

    /// An editor's bare `timeout`.
    pub(super) fn timeout(&mut self, field: &Field<'_>) -> Outcome {
        let number = field.node.text().and_then(|text| text.trim().replace('_', "").parse::<f64>().ok());
        let in_seconds = match (self.dialect.timeout, number) {
            (Timeout::Unknown, Some(number)) => {
                let (unit, suffix) = if number < 1000.0 { ("seconds", "s") } else { ("milliseconds", "ms") };
                let advice = format!("write \"call_timeout\": \"{number}{suffix}\"");
                self.server.warnings.push(format!("`timeout` has no unit, and is read as {number} {unit}; {advice}"));
                number < 1000.0
            }
            (unit, _) => unit == Timeout::Seconds,
        };
        let time = Some(if in_seconds { field.seconds()? } else { field.millis()? });
        self.server.settings.call_timeout = time;
        if self.dialect.timeout == Timeout::Dexto {
            self.server.settings.connect_timeout = time;
        }
        Ok(())
    }
}

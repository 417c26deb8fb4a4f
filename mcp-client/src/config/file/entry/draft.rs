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
    shown: Parts,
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
        expanded.secrets.iter().for_each(|secret| credentials::add(&mut self.server.secrets, secret));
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
                credentials::add(&mut self.server.secrets, &value);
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

    /// Settles what depends on several keys. Gives the real address, and the one to show.
    pub(super) fn addresses(&mut self) -> (Address, Address) {
        for parts in [&mut self.real, &mut self.shown] {
            std::mem::take(&mut parts.launch).apply(&mut parts.process);
        }
        let kind = self.settle_kind();
        if let Err(what) = std::mem::take(&mut self.real.oauth).apply(&mut self.real.remote)
            && self.faults.is_empty()
        {
            self.fail(what);
        }
        let (stdio, http) = self.call_timeouts;
        let settings = &mut self.server.settings;
        settings.call_timeout = settings.call_timeout.or(if kind == Kind::Stdio { stdio.or(http) } else { http });
        match self.soft_errors_enabled {
            Some(true) => self.server.soft_errors = Some(self.soft_errors.clone()),
            None if self.soft_errors != SoftErrors::default() => {
                self.server.warnings.push("`soft_error_handling` is off until it has `enabled: true`".into());
            }
            _ => {}
        }
        self.shown.process.inherit_env = self.real.process.inherit_env;
        let address = |parts: &mut Parts| match kind {
            Kind::Stdio => Address::Process(std::mem::take(&mut parts.process)),
            Kind::Remote(kind) => Address::Remote(Remote { kind, ..std::mem::take(&mut parts.remote) }),
        };
        (address(&mut self.real), address(&mut self.shown))
    }

    fn settle_kind(&mut self) -> Kind {
        let Parts { process, remote, .. } = &self.shown;
        let (has_command, has_url) = (!process.command.is_empty(), !remote.url.is_empty());
        let kind = self.kind.unwrap_or(if has_command { Kind::Stdio } else { Kind::Remote(RemoteKind::Auto) });
        let mut names = HashSet::new();
        let repeated = remote.headers.iter().find(|(name, _)| !names.insert(name.to_ascii_lowercase()));
        let fault = match (kind, repeated) {
            _ if !has_command && !has_url => Some("the entry needs a `command` or a `url`".into()),
            _ if has_command && has_url && self.kind.is_none() => {
                Some("the entry has both a `command` and a `url`; keep one, or give a `type`".into())
            }
            (Kind::Stdio, _) if !has_command => {
                Some("a stdio server needs a `command`, and this one has a `url`".into())
            }
            (Kind::Remote(_), _) if !has_url => {
                Some("a server of this `type` needs a `url`, and this one has a `command`".into())
            }
            (Kind::Remote(_), Some((name, _))) => Some(format!("the header {name} is given twice; keep one")),
            _ => None,
        };
        let unused = match kind {
            Kind::Stdio => {
                (*remote != Remote::default()).then_some("`url`, `headers` and the like do nothing for a stdio server")
            }
            Kind::Remote(_) => (*process != Process::default())
                .then_some("`command`, `args`, `env` and `cwd` do nothing for a server with a URL"),
        };
        match fault {
            // A key that could not be read has said so, and is not missing as well.
            Some(fault) if self.faults.iter().all(|fault| fault.is_unset) => self.fail(fault),
            Some(_) => {}
            None => self.server.warnings.extend(unused.map(String::from)),
        }
        kind
    }
}

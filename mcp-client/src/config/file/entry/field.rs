//! One key of an entry, and the kinds of value that it can hold. No error quotes a value, which may be a secret.

use crate::config::file::duration;
use crate::config::file::tree::{Node, fold, is_comment};
use std::time::Duration;

/// What is wrong with a value, worded to follow its key.
pub(super) type Outcome<T = ()> = Result<T, String>;

pub(super) struct Field<'a> {
    /// As the file spells it, with a dot after its group: `auto_setup.package`.
    pub(super) key: String,
    pub(super) node: &'a Node,
    pub(super) line: usize,
}

impl<'a> Field<'a> {
    pub(super) fn text(&self) -> Outcome<&'a str> {
        self.node.text().ok_or_else(|| "must be text".into())
    }

    pub(super) fn texts(&self) -> Outcome<Vec<&'a str>> {
        self.node.texts().ok_or_else(|| match self.node {
            Node::List(_) => "must hold only text; quote each item".into(),
            _ => r#"must be a list, such as ["one", "two"]"#.into(),
        })
    }

    /// Text in which variables do not expand.
    pub(super) fn name(&self) -> Outcome<String> {
        without_variables(self.text()?)
    }

    pub(super) fn names(&self) -> Outcome<Vec<String>> {
        self.texts()?.into_iter().map(without_variables).collect()
    }

    /// The members of `env` or `headers`. A null value is `None`. .NET has variables with `:` in their names.
    pub(super) fn pairs(&self, is_header: bool) -> Outcome<Vec<(&'a str, Option<&'a str>)>> {
        let Node::Map(members) = self.node else { return Err("must be a map of names to values".into()) };
        let members = members.iter().filter(|member| !is_comment(&member.key));
        let pairs = members.map(|member| match (member.key.trim(), &member.value) {
            (name, _) if name.is_empty() || name.contains(['=', ' ']) || (is_header && name.contains(':')) => {
                Err("has a name that is empty, or that runs into its value".into())
            }
            (name, value) if value.is_null() => Ok((name, None)),
            (name, value) => value
                .text()
                .map(|text| (name, Some(text)))
                .ok_or_else(|| format!("must have text under `{name}`; quote it")),
        });
        pairs.collect()
    }

    pub(super) fn flag(&self) -> Outcome<bool> {
        self.node.flag().ok_or_else(|| "must be true or false".into())
    }

    pub(super) fn count<T: TryFrom<u64>>(&self, least: u64) -> Outcome<T> {
        let digits = self.node.text().map(|text| text.trim().trim_end_matches(".0").replace('_', ""));
        let number = digits.and_then(|digits| digits.parse().ok()).filter(|number| *number >= least);
        let number = number.ok_or_else(|| format!("must be a whole number, at least {least}"))?;
        T::try_from(number).map_err(|_| "is too large".into())
    }

    /// A time that may be zero. A bare number is seconds.
    pub(super) fn pause(&self) -> Outcome<Duration> {
        self.time(1.0).ok_or_else(|| format!("must be {}", duration::EXPECTED))
    }

    /// A bare number is seconds.
    pub(super) fn seconds(&self) -> Outcome<Duration> {
        self.timeout(1.0)
    }

    /// A bare number is milliseconds.
    pub(super) fn millis(&self) -> Outcome<Duration> {
        self.timeout(1000.0)
    }

    fn timeout(&self, per_second: f64) -> Outcome<Duration> {
        self.time(per_second).filter(|time| !time.is_zero()).ok_or_else(|| format!("must be {}", duration::EXPECTED))
    }

    fn time(&self, per_second: f64) -> Option<Duration> {
        duration::parse(self.node.text()?, per_second)
    }

    /// One of a few words, in any letter case.
    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Outcome<T> {
        let word = fold(self.node.text().unwrap_or_default());
        choices.iter().find(|(name, _)| fold(name) == word).map(|(_, value)| *value).ok_or_else(|| {
            format!("must be one of {}", choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", "))
        })
    }
}

/// A filter that holds `${NAME}` would match nothing, and so restrict nothing.
fn without_variables(text: &str) -> Outcome<String> {
    if text.contains("${") { Err("cannot hold a variable".into()) } else { Ok(text.trim().into()) }
}

//! Takes secrets out of messages.

use serde_json::Value;

/// What stands in place of a secret.
pub(crate) const REDACTED: &str = "[redacted]";

/// A shorter secret is removed only under its own name, since it would also be found in innocent text.
const MIN_SEARCHED: usize = 6;
/// Keeps the search linear when a server lists many secrets. Further ones are still removed under their names.
const MAX_LEARNED: usize = 1000;
/// A server may repeat a header's value without this first word.
const SCHEMES: [&str; 4] = ["Bearer", "Basic", "Token", "ApiKey"];

/// Removes the values of members with a secret's name, and those values wherever else they turn up.
#[derive(Default)]
pub(super) struct Redactor {
    /// Longest first, so that none is left in part.
    secrets: Vec<String>,
}

impl Redactor {
    /// Knows the secrets in this process's environment, which a server inherits and may repeat.
    pub(super) fn with_environment() -> Self {
        let mut redactor = Self::default();
        for (name, value) in std::env::vars_os() {
            if names_secret(&name.to_string_lossy()) {
                redactor.add(&value.to_string_lossy());
            }
        }
        redactor
    }

    pub(super) fn add(&mut self, secret: &str) {
        let is_scheme = |word: &str| SCHEMES.iter().any(|scheme| word.eq_ignore_ascii_case(scheme));
        let credentials = secret.split_once(' ').filter(|(word, _)| is_scheme(word)).map_or(secret, |(_, rest)| rest);
        // A text result often repeats the structured one, as JSON.
        let quoted = Value::from(credentials).to_string();
        for form in [credentials, &quoted[1..quoted.len() - 1]] {
            if credentials.len() >= MIN_SEARCHED && !self.secrets.iter().any(|known| known == form) {
                self.secrets.insert(self.secrets.partition_point(|known| known.len() > form.len()), form.to_owned());
            }
        }
    }

    /// Returns whether anything was removed.
    pub(super) fn redact(&mut self, message: &mut Value) -> bool {
        let mut changed = false;
        // The second pass finds what the first learned too late.
        for _ in 0..2 {
            for member in ["params", "result", "error"] {
                changed |= message.get_mut(member).is_some_and(|payload| self.walk(payload, false));
            }
        }
        changed
    }

    fn walk(&mut self, value: &mut Value, is_secret: bool) -> bool {
        match value {
            Value::Object(members) => {
                let mut changed = false;
                for (mut name, mut value) in std::mem::take(members) {
                    changed |= self.walk(&mut value, names_secret(&name)) | self.remove_known(&mut name);
                    members.insert(name, value);
                }
                changed
            }
            Value::Array(items) => items.iter_mut().fold(false, |changed, item| self.walk(item, is_secret) | changed),
            Value::String(text) if text.is_empty() || text == REDACTED => false,
            Value::String(text) if is_secret => {
                if self.secrets.len() < MAX_LEARNED {
                    self.add(text);
                }
                *text = REDACTED.into();
                true
            }
            Value::String(text) => self.clean(text),
            _ => false,
        }
    }

    fn clean(&mut self, text: &mut String) -> bool {
        let mut changed = false;
        if let Ok(mut inner @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text)
            && self.walk(&mut inner, false)
        {
            (*text, changed) = (inner.to_string(), true);
        }
        self.remove_known(text) | changed
    }

    fn remove_known(&self, text: &mut String) -> bool {
        let mut changed = false;
        for secret in &self.secrets {
            if text.contains(secret) {
                (*text, changed) = (text.replace(secret, REDACTED), true);
            }
        }
        changed
    }
}

fn names_secret(name: &str) -> bool {
    const ENDINGS: [&str; 14] = [
        "password",
        "passwd",
        "passphrase",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "authorization",
        "cookie",
        "credential",
        "credentials",
        "connectionstring",
    ];
    let name: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        && !name.ends_with("progresstoken")
        && !name.ends_with("pagetoken")
}

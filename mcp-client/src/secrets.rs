//! Keeps configured values out of errors, events and logs.

use mcp_protocol::Json;
use std::{borrow::Cow, fmt, sync::Arc};

/// A shorter value, such as `1` or `true`, guards nothing, and masking it would garble every message.
const SHORTEST: usize = 6;

/// Values to mask wherever a server's words are repeated: a server may print its own API key as it dies.
///
/// ```
/// let mut secrets = mcp_client::Secrets::default();
/// secrets.add("Bearer s3cr3t-key");
/// assert_eq!(secrets.mask("invalid key s3cr3t-key"), "invalid key ***");
/// ```
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>, Option<Arc<Mask>>);

/// Masks values that change, such as OAuth tokens. It gives `None` for a text that has none.
type Mask = dyn Fn(&str) -> Option<String> + Send + Sync;

impl PartialEq for Secrets {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Secrets {}

impl Secrets {
    /// Masks `value` from now on, also as it looks inside JSON, line by line, and without an HTTP scheme before it.
    pub fn add(&mut self, value: &str) {
        let scheme = |word: &str| ["bearer", "basic", "token", "apikey"].iter().any(|s| word.eq_ignore_ascii_case(s));
        let credential = value.split_once(' ').filter(|(word, _)| scheme(word)).map(|(_, rest)| rest);
        let quoted = serde_json::Value::from(value).to_string();
        for form in value.lines().chain(credential).chain([&quoted[1..quoted.len() - 1]]).map(str::trim) {
            if form.len() >= SHORTEST && !self.0.iter().any(|known| known == form) {
                // Longest first, so that masking one never leaves a part of another.
                self.0.insert(self.0.partition_point(|known| known.len() >= form.len()), form.to_owned());
            }
        }
    }

    #[cfg(feature = "oauth")]
    pub(crate) fn follow(&mut self, mask: impl Fn(&str) -> Option<String> + Send + Sync + 'static) {
        self.1 = Some(Arc::new(mask));
    }

    /// `text` with each secret replaced by `***`.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = self.1.as_ref().and_then(|mask| mask(text)).map_or(text.into(), Cow::Owned);
        self.0.iter().fold(text, |text, secret| match text.contains(secret) {
            true => text.replace(secret, "***").into(),
            false => text,
        })
    }

    /// `json` with each secret masked, or `null` if that leaves no valid JSON.
    pub(crate) fn mask_json(&self, json: Json) -> Json {
        match self.mask(json.as_str()) {
            Cow::Borrowed(_) => json,
            Cow::Owned(masked) => masked.parse().unwrap_or_default(),
        }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets(***)")
    }
}

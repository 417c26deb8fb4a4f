//! Keeps configured values out of errors, events and logs.

use mcp_protocol::Json;
use std::{borrow::Cow, fmt, sync::Arc};

/// What stands in a secret's place.
pub(crate) const HIDDEN: &str = "***";
/// A shorter value also occurs by chance, so it is masked only if it is known to be a secret, and only as a whole word.
pub(crate) const SHORTEST: usize = 6;
/// What a setting such as `SKIP_AUTH` holds. Masking these would guard nothing, and garble every message.
const SWITCHES: [&str; 10] = ["0", "1", "true", "false", "yes", "no", "on", "off", "none", "null"];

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
    ///
    /// Under six bytes it is masked only as a whole word, and not at all if it is a word such as `true` or `0`.
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        let credential = without_scheme(value);
        if !credential.is_empty() && !SWITCHES.iter().any(|switch| credential.eq_ignore_ascii_case(switch)) {
            self.insert(credential);
        }
        self.add_if_long(value);
    }

    /// For a value that may be no secret at all.
    pub(crate) fn add_if_long(&mut self, value: &str) {
        let quoted = Json::of(value);
        let escaped = &quoted.as_str()[1..quoted.as_str().len() - 1];
        let forms = value.lines().chain([without_scheme(value), escaped]).map(str::trim);
        forms.filter(|form| form.len() >= SHORTEST).for_each(|form| self.insert(form));
    }

    fn insert(&mut self, form: &str) {
        if !self.0.iter().any(|known| known == form) {
            // Longest first, so that masking one never leaves a part of another.
            self.0.insert(self.0.partition_point(|known| known.len() >= form.len()), form.to_owned());
        }
    }

    #[cfg(feature = "oauth")]
    pub(crate) fn follow(&mut self, mask: impl Fn(&str) -> Option<String> + Send + Sync + 'static) {
        self.1 = Some(Arc::new(mask));
    }

    /// `text` with each secret replaced by `***`.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = self.1.as_ref().and_then(|mask| mask(text)).map_or(text.into(), Cow::Owned);
        self.0.iter().fold(text, |text, secret| without(&text, secret).map_or(text, Cow::Owned))
    }

    /// `json` with each secret masked, or `null` if that leaves no valid JSON.
    pub(crate) fn mask_json(&self, json: Json) -> Json {
        match self.mask(json.as_str()) {
            Cow::Borrowed(_) => json,
            Cow::Owned(masked) => masked.parse().unwrap_or_default(),
        }
    }
}

/// Whether `word` is one that stands before a credential in a header.
pub(crate) fn is_scheme(word: &str) -> bool {
    ["bearer", "basic", "token", "apikey"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
}

fn without_scheme(value: &str) -> &str {
    value.split_once(' ').filter(|(word, _)| is_scheme(word)).map_or(value, |(_, rest)| rest.trim())
}

/// `text` with `secret` masked, if it has it.
fn without(text: &str, secret: &str) -> Option<String> {
    // Nearly every text has none, and this search is the faster.
    if !text.contains(secret) {
        return None;
    }
    let (mut masked, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        let is_in_word =
            text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
        if secret.len() >= SHORTEST || !is_in_word {
            masked.extend([&text[copied..start], HIDDEN]);
            copied = end;
        }
    }
    (copied > 0).then(|| masked + &text[copied..])
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets(***)")
    }
}

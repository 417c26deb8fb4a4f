//! What a server asks for in `WWW-Authenticate`.

use super::credentials::Scopes;
use http::{HeaderMap, header::WWW_AUTHENTICATE};

/// The `Bearer` and `DPoP` challenges of one response, taken together.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Demand {
    pub(super) resource_metadata: Option<String>,
    pub(super) scopes: Scopes,
    pub(super) error: Option<String>,
    pub(super) offers_dpop: bool,
}

impl Demand {
    /// Servers leave out commas and the quotes around URLs, which parsers that follow the grammar refuse.
    pub(super) fn read(headers: &HeaderMap) -> Self {
        let mut demand = Self::default();
        for value in headers.get_all(WWW_AUTHENTICATE) {
            let value = String::from_utf8_lossy(value.as_bytes());
            let (mut rest, mut is_ours) = (&*value, true);
            while !rest.is_empty() {
                let (name, after) = word(rest.trim_start_matches(SEPARATORS), &[' ', '\t', ',', '=']);
                let name = name.to_ascii_lowercase();
                let Some(after) = after.trim_start().strip_prefix('=') else {
                    if !name.is_empty() {
                        is_ours = matches!(&*name, "bearer" | "dpop");
                        demand.offers_dpop |= name == "dpop";
                    }
                    rest = after;
                    continue;
                };
                let (value, after) = parameter(after.trim_start());
                rest = after;
                match &*name {
                    "resource_metadata" if is_ours => demand.resource_metadata = Some(value),
                    "scope" if is_ours => demand.scopes.extend(value.split_whitespace().map(String::from)),
                    "error" if is_ours => demand.error = Some(value),
                    _ => {}
                }
            }
        }
        demand
    }

    pub(super) fn is(&self, error: &str) -> bool {
        self.error.as_deref() == Some(error)
    }

    /// Whether the token is good, but not for this request.
    pub(super) fn is_step_up(&self) -> bool {
        self.is("insufficient_scope")
    }
}

const SEPARATORS: [char; 3] = [' ', '\t', ','];

fn word<'a>(text: &'a str, ends: &[char]) -> (&'a str, &'a str) {
    text.split_at(text.find(ends).unwrap_or(text.len()))
}

/// A value, quoted or not, and what follows it.
fn parameter(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = word(text, &SEPARATORS);
        return (value.into(), rest);
    };
    let (mut value, mut rest) = (String::new(), quoted.chars());
    while let Some(next) = rest.next().filter(|next| *next != '"') {
        value.extend(if next == '\\' { rest.next() } else { Some(next) });
    }
    (value, rest.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(values: &[&str]) -> Demand {
        Demand::read(&values.iter().map(|value| (WWW_AUTHENTICATE, value.as_bytes().try_into().unwrap())).collect())
    }

    #[test]
    fn every_spelling_of_a_challenge_reads_alike() {
        let wanted = Demand {
            resource_metadata: Some("https://a.example/m?x=1".into()),
            scopes: ["read".to_owned()].into(),
            ..Demand::default()
        };
        for values in [
            &[r#"Bearer resource_metadata="https://a.example/m?x=1", scope="read""#][..],
            &["bearer Scope=read resource_metadata=https://a.example/m?x=1"],
            &[r#"Basic realm="a", scope="no", Bearer scope = "read",resource_metadata="https://a.example/m?x=1","#],
            &[
                "Negotiate YII=",
                r#"Bearer realm="say \"scope=no\", ok", scope="read", resource_metadata="https://a.example/m?x=1"#,
            ],
        ] {
            assert_eq!(read(values), wanted, "{values:?}");
        }
        assert!(read(&[r#"Bearer, DPoP algs="ES256""#]).offers_dpop);
    }

    #[test]
    fn any_short_header_is_read_to_its_end() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let value: String = (0..12).filter_map(|_| random.choice(['a', '=', '"', '\\', ',', ' ', 'é'])).collect();
            assert_eq!(read(&[&value]), Demand::default());
        }
    }
}

//! What one agent may see of a hub.

use wildmatch::WildMatch;

/// Lists of globs over exposed names. A name must match one glob of every list.
#[derive(Clone, Default)]
pub(super) struct View(Vec<Vec<WildMatch>>);

impl View {
    pub(super) fn narrowed(&self, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut narrower = self.clone();
        narrower.0.push(globs.into_iter().map(|glob| WildMatch::new(glob.as_ref())).collect());
        narrower
    }

    pub(super) fn allows(&self, name: &str) -> bool {
        self.0.iter().all(|globs| globs.iter().any(|glob| glob.matches(name)))
    }

    /// A glob that allows a folder must not allow the way out of it, in any spelling that a URL parser takes.
    pub(super) fn allows_resource(&self, head: &str, uri: &str) -> bool {
        let decoded = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        let climbs = decoded.split(['/', '\\', '?', '#']).any(|step| step.trim() == "..");
        self.allows(&[head, uri].concat()) && !climbs && !decoded.contains(char::is_control)
    }

    /// Whether it could allow any name that starts with `head`.
    pub(super) fn reaches(&self, head: &str) -> bool {
        let reaches = |glob: &WildMatch| {
            let (mut pattern, mut head) = (glob.pattern_chars().iter(), head.chars());
            loop {
                match (pattern.next(), head.next()) {
                    (Some('*'), _) | (Some(_), None) => return true,
                    (Some(wanted), Some(found)) if *wanted == '?' || *wanted == found => {}
                    _ => return false,
                }
            }
        };
        self.0.iter().all(|globs| globs.iter().any(reaches))
    }
}

//! Exposed names: safe for every model provider, independent of start order, and never reused.

use crate::Server;
use crate::fingerprint::fingerprint;
use foldhash::HashMap;
use std::sync::Arc;

/// The longest name that OpenAI, Anthropic, Gemini and Bedrock all take.
const LONGEST: usize = 64;
/// An underscore and eight hexadecimal digits.
const SUFFIX: usize = 9;
/// A long name loses the end of its prefix before the end of its tool, down to this many characters.
const SHORTEST_HEAD: usize = 16;

/// What the names of the tools of `server`, which is called `name`, start with.
pub(super) fn head(name: &str, server: &Server) -> String {
    match server.prefix.as_deref().unwrap_or(name) {
        "" => String::new(),
        prefix => format!("{prefix}{}", server.separator),
    }
}

/// Whether a server with this `head` could have an item exposed as `name`.
pub(super) fn could_expose(head: &str, name: &str) -> bool {
    let is_hashed = name
        .rsplit_once('_')
        .is_some_and(|(_, hash)| hash.len() == SUFFIX - 1 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let safe = safe_start(head);
    name.starts_with(head) || (is_hashed && name.starts_with(&safe[..safe.len().min(SHORTEST_HEAD)]))
}

/// A tool or prompt that needs a name.
#[derive(Clone, Copy)]
pub(super) struct Claimant<'a> {
    pub(super) server: &'a Arc<str>,
    pub(super) head: &'a str,
    pub(super) item: &'a str,
}

impl Claimant<'_> {
    /// The names that it would take, best first. They depend on nothing but itself.
    fn choices(self) -> impl Iterator<Item = String> {
        let plain = Some([self.head, self.item].concat()).filter(|name| is_safe(name));
        plain.into_iter().chain((0_u64..).map(move |round| self.hashed(round)))
    }

    fn hashed(self, round: u64) -> String {
        let (mut head, item) = match self.head {
            "" => (String::new(), safe_start(self.item)),
            head => (safe_start(head), safe_characters(self.item)),
        };
        head.truncate((LONGEST - SUFFIX).saturating_sub(item.len()).max(SHORTEST_HEAD));
        let mut name = if head.is_empty() && item.is_empty() { "x".to_owned() } else { head + &item };
        name.truncate(LONGEST - SUFFIX);
        format!("{name}_{:08x}", fingerprint(&[self.server, self.item, &round.to_string()]) >> 32)
    }

    /// Whether it would be called `name` if it were alone.
    pub(super) fn would_be(self, name: &str) -> bool {
        name.strip_prefix(self.head) == Some(self.item) || (could_expose(self.head, name) && self.hashed(0) == name)
    }
}

fn is_safe(name: &str) -> bool {
    name.len() <= LONGEST && name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_allowed)
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn safe_characters(text: &str) -> String {
    text.chars().map(|c| if is_allowed(c) { c } else { '_' }).collect()
}

pub(super) fn safe_start(text: &str) -> String {
    let needs_letter = text.starts_with(|c: char| !c.is_ascii_alphabetic());
    if needs_letter { format!("x{}", safe_characters(text)) } else { safe_characters(text) }
}

/// Every name that was ever claimed, so that none passes to another tool.
#[derive(Default)]
pub(super) struct Ledger(HashMap<Arc<str>, Claim>);

struct Claim {
    server: Arc<str>,
    item: Box<str>,
    /// Another wanted it too, so nobody has it.
    contested: bool,
}

impl Ledger {
    /// Gives each claimant the first of its choices that nobody else has ever wanted.
    pub(super) fn assign(&mut self, claimants: &[Claimant<'_>]) -> Vec<Arc<str>> {
        loop {
            let mut displaced_someone = false;
            let names = claimants.iter().map(|claimant| self.claim(*claimant, &mut displaced_someone)).collect();
            if !displaced_someone {
                return names;
            }
        }
    }

    fn claim(&mut self, claimant: Claimant<'_>, displaced_someone: &mut bool) -> Arc<str> {
        let mut free = claimant.choices().map(Arc::<str>::from).filter(|name| {
            let new = || Claim { server: claimant.server.clone(), item: claimant.item.into(), contested: false };
            let claim = self.0.entry(name.clone()).or_insert_with(new);
            if !claim.contested && (claim.server != *claimant.server || *claim.item != *claimant.item) {
                (claim.contested, *displaced_someone) = (true, true);
            }
            !claim.contested
        });
        free.next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use std::collections::{BTreeMap, BTreeSet};

    type Entry = (Arc<str>, String, String);

    fn assign(ledger: &mut Ledger, entries: &[Entry]) -> BTreeMap<Entry, Arc<str>> {
        let claimants: Vec<_> = entries.iter().map(|(server, head, item)| Claimant { server, head, item }).collect();
        entries.iter().cloned().zip(ledger.assign(&claimants)).collect()
    }

    fn entry(server: &str, head: &str, item: &str) -> Entry {
        (server.into(), head.into(), item.into())
    }

    fn any_entries() -> impl Strategy<Value = Vec<Entry>> {
        let name = || prop_oneof!["[ab_]{1,3}", "[a.1é]{1,2}", "a{50,70}[ab]", ".{1,80}"];
        let server =
            (prop_oneof![Just(None), Just(Some("")), Just(Some("a_"))], prop::collection::btree_set(name(), 0..6));
        let entries = prop::collection::btree_map(name(), server, 1..6).prop_map(|servers| {
            let mut entries = Vec::new();
            for (server, (head, items)) in servers {
                let head = head.map_or(format!("{server}_"), String::from);
                entries.extend(items.iter().map(|item| entry(&server, &head, item)));
            }
            entries
        });
        entries.prop_shuffle()
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn names_are_safe_unique_and_the_same_in_any_order(entries in any_entries()) {
            let mut sorted = entries.clone();
            sorted.sort();
            let at_once = assign(&mut Ledger::default(), &sorted);
            prop_assert_eq!(at_once.values().collect::<BTreeSet<_>>().len(), entries.len());
            for ((_, head, _), name) in &at_once {
                prop_assert!(is_safe(name) && could_expose(head, name), "{name}");
            }

            let (mut ledger, mut owners, mut last) = (Ledger::default(), BTreeMap::new(), BTreeMap::new());
            for arrived in 1..=entries.len() {
                last = assign(&mut ledger, &entries[..arrived]);
                for (entry, name) in &last {
                    prop_assert_eq!(&*owners.entry(name.clone()).or_insert(entry.clone()), entry);
                }
            }
            prop_assert_eq!(last, at_once);
        }
    }

    #[test]
    fn hashed_names_are_the_same_in_every_release() {
        let names = assign(&mut Ledger::default(), &[entry("my fs", "my fs__", "read.file")]);
        assert_eq!(names.into_values().next().as_deref(), Some("my_fs__read_file_ab0601d3"));
    }

    #[test]
    fn a_tool_named_like_anothers_hash_takes_nothing_from_it() {
        let (mut ledger, first) = (Ledger::default(), entry("s", "", "a.b"));
        let taken = assign(&mut ledger, std::slice::from_ref(&first))[&first].clone();
        let names = assign(&mut ledger, &[first, entry("t", "", &taken)]);
        assert!(names.values().all(|name| *name != taken));
    }

    #[test]
    fn a_name_does_not_pass_on_when_its_tool_has_left() {
        let mut ledger = Ledger::default();
        assign(&mut ledger, &[entry("old", "", "pay")]);
        assert!(assign(&mut ledger, &[entry("new", "", "pay")]).values().all(|name| name.starts_with("pay_")));
    }
}

//! "Did you mean" for names that people type.

/// The most names suggested at once.
const MOST: usize = 3;
const MOST_SLIPS: usize = 4;

/// Up to three `candidates` that `word` may be a slip for, the nearest first. Letter case and `-` for `_` are free.
pub(crate) fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let fold = |name: &str| name.to_lowercase().replace('-', "_");
    let word = fold(word);
    let near: Vec<_> = candidates.into_iter().filter_map(|name| Some((slips(&word, &fold(name))?, name))).collect();
    let nearest_first = (0..=MOST_SLIPS).flat_map(|slips| near.iter().filter(move |(distance, _)| *distance == slips));
    nearest_first.take(MOST).map(|(_, name)| *name).collect()
}

/// How many slips turn `word` into `name`, if that is few enough for its length.
fn slips(word: &str, name: &str) -> Option<usize> {
    if name.strip_suffix(word).is_some_and(|prefix| prefix.ends_with("__")) {
        return Some(1);
    }
    // All of a server's tools start alike, so the words that two names start with say nothing for the rest.
    let words = word.split_inclusive('_').zip(name.split_inclusive('_'));
    let shared: usize = words.take_while(|(typed, known)| typed == known).map(|(typed, _)| typed.len()).sum();
    let allowed = ((word.len() - shared) / 3).clamp(1, MOST_SLIPS);
    // The difference in length is a lower bound, and spares long names the quadratic comparison.
    let distance = (name.len().abs_diff(word.len()) <= allowed).then(|| strsim::osa_distance(word, name));
    distance.filter(|distance| *distance <= allowed)
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn the_nearest_names_come_first_and_far_ones_never() {
        assert_eq!(
            closest("exclude_tool", ["include_tools", "url", "exclude_tools"]),
            ["exclude_tools", "include_tools"]
        );
        assert_eq!(closest("Read-File", ["read_file", "write_file"]), ["read_file"]);
        assert!(closest("weather", ["echo", "add"]).is_empty());
    }

    #[test]
    fn a_shared_prefix_makes_no_names_alike() {
        let tools = ["local__add", "local__ask", "local__fail", "web__add"];
        assert_eq!(closest("local__ad", tools), ["local__add"]);
        assert_eq!(closest("locl__fail", tools), ["local__fail"]);
        assert_eq!(closest("add", tools), ["local__add", "web__add"]);
        assert!(closest("local__zip", tools).is_empty());
    }
}

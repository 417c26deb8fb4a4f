//! "Did you mean" for names that people type.

/// The most names suggested at once.
const MOST: usize = 3;

/// Up to three `candidates` that `word` may be a slip for, the nearest first. Letter case and `-` for `_` are free.
pub(crate) fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let fold = |name: &str| name.to_lowercase().replace('-', "_");
    let word = fold(word);
    let allowed = (word.len() / 3).clamp(1, 4);
    // The difference in length is a lower bound, and spares long names the quadratic comparison.
    let comparable = candidates.into_iter().filter(|name| name.len().abs_diff(word.len()) <= allowed);
    let measured = comparable.map(|name| (strsim::osa_distance(&word, &fold(name)), name));
    let mut near: Vec<_> = measured.filter(|(distance, _)| *distance <= allowed).collect();
    near.sort_by_key(|(distance, _)| *distance);
    near.into_iter().take(MOST).map(|(_, name)| name).collect()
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
}

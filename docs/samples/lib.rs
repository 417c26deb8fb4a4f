//! Makes doctests of the Rust samples in the README and in `docs/`.

macro_rules! pages {
    ($($module:ident = $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!($path)]
            mod $module {}
        )*

        #[test]
        fn every_page_with_a_sample_is_listed() {
            for page in std::fs::read_dir("..").unwrap().map(Result::unwrap) {
                let has_sample = std::fs::read_to_string(page.path()).is_ok_and(|text| text.contains("```rust"));
                let path = format!("../{}", page.file_name().display());
                assert!(!has_sample || [$($path),*].contains(&path.as_str()), "add {path} to docs/samples/lib.rs");
            }
        }
    };
}

pages! {
    readme = "../../README.md",
    authorization = "../authorization.md",
    config = "../config.md",
    gateway = "../gateway.md",
    library = "../library.md",
    protocol = "../protocol.md",
    writing_a_transport = "../writing-a-transport.md",
}

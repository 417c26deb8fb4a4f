//! Any text: expansion does not panic, happens once, and leaves text with no variable alone.
#![no_main]

use mcp_client::config::Loader;

/// A value that would change if it were expanded again.
const VALUE: &str = "\u{1}${B}$${\u{2}";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let loader =
        |value| Loader::isolated().home("/home").working_folder("/work").variable("A", value).variable("B", "b");
    let expanded = loader(VALUE).expand(text).ok();
    if !text.contains('\u{1}') {
        let with_marker = loader("\u{1}").expand(text).ok();
        assert_eq!(expanded, with_marker.map(|text| text.replace('\u{1}', VALUE)));
    }
    if !text.contains("${") && !text.starts_with('~') {
        assert_eq!(expanded.as_deref(), Some(text));
    }
    // Any text can be quoted, unless a `$` of its own would join the quoting one.
    if !text.contains("$${") && !text.starts_with('~') {
        assert_eq!(loader(VALUE).expand(&text.replace("${", "$${")).unwrap(), text);
    }
});

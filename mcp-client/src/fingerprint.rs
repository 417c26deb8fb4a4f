//! A hash that users can store.

/// FNV-1a of `parts`. It ends up in tool names and file names, so it must never change, which std's may.
pub(crate) fn fingerprint(parts: &[&str]) -> u64 {
    // No UTF-8 text holds 0xFF, so the parts cannot run together.
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0xFF; 4]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

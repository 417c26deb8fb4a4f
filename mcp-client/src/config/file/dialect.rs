//! The little that differs between the products whose files we read.

/// What a file's name and shape decide. Every key works in every dialect.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    pub(super) timeout: Timeout,
    /// Whether `$NAME` is a variable.
    pub(super) bare_variables: bool,
    /// Whether `{env:NAME}` and `{file:PATH}` are variables.
    pub(super) braced_variables: bool,
    pub(super) separator: &'static str,
}

/// What a bare number under `timeout` means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timeout {
    /// Seconds if it is under 1000, else milliseconds.
    Unknown,
    Seconds,
    Millis,
    /// Milliseconds, for connecting as well as for calls, and 30 s where it is left out.
    Dexto,
}

impl Dialect {
    pub(super) const PLAIN: Self =
        Self { timeout: Timeout::Unknown, bare_variables: false, braced_variables: false, separator: "__" };
    pub(super) const SECONDS: Self = Self { timeout: Timeout::Seconds, ..Self::PLAIN };
    pub(super) const MILLIS: Self = Self { timeout: Timeout::Millis, ..Self::PLAIN };
    pub(super) const SLIDE: Self = Self { separator: "_", ..Self::PLAIN };
    pub(super) const DEXTO: Self = Self { timeout: Timeout::Dexto, bare_variables: true, ..Self::PLAIN };
    pub(super) const GEMINI: Self = Self { bare_variables: true, ..Self::MILLIS };
    pub(super) const OPENCODE: Self = Self { braced_variables: true, ..Self::MILLIS };
}

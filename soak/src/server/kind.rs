//! The kinds of server.

/// A transport, an era and a way to reply.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Kind {
    LegacyStdio,
    ModernStdio,
    LegacyJson,
    LegacyStream,
    /// Legacy, with event ids, resumption and a GET stream.
    Resumable,
    ModernJson,
    ModernStream,
    Sse,
}

impl Kind {
    pub(crate) fn is_stdio(self) -> bool {
        matches!(self, Self::LegacyStdio | Self::ModernStdio)
    }

    pub(super) fn is_modern(self) -> bool {
        matches!(self, Self::ModernStdio | Self::ModernJson | Self::ModernStream)
    }

    pub(super) fn streams(self) -> bool {
        matches!(self, Self::LegacyStream | Self::Resumable | Self::ModernStream | Self::Sse)
    }
}

//! How the two sides introduce themselves.

use super::{CacheScope, ResultType};
use crate::Object;

open_struct! {
    /// A client's or server's own account of what it is.
    Implementation {
        /// The program's name.
        name: String = "name",
        /// Its version.
        version: String = "version",
    } optional {
        /// A name for people.
        title: String = "title",
        /// What it does.
        description: String = "description",
    }
}

impl Implementation {
    /// A program with this name and version.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), ..Self::default() }
    }
}

open_struct! {
    /// What a client can do. A capability that is present is supported, and its members give details.
    ClientCapabilities {} optional {
        /// It puts questions to the user: `form`, `url`.
        elicitation: Object = "elicitation",
        /// It runs a model: `tools`.
        sampling: Object = "sampling",
        /// It lists roots: `listChanged`.
        roots: Object = "roots",
        /// Extensions, by name.
        extensions: Object = "extensions",
    }
}

open_struct! {
    /// What a server offers. A capability that is present is supported.
    ServerCapabilities {} optional {
        /// Tools.
        tools: Capability = "tools",
        /// Resources.
        resources: Capability = "resources",
        /// Prompts.
        prompts: Capability = "prompts",
        /// Argument completion.
        completions: Capability = "completions",
        /// Log messages.
        logging: Capability = "logging",
        /// The tasks of 2025-11-25.
        tasks: Object = "tasks",
        /// Extensions, by name.
        extensions: Object = "extensions",
    }
}

impl ServerCapabilities {
    /// Whether the server declares the extension `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.as_ref().is_some_and(|extensions| extensions.get(name).is_some())
    }
}

open_struct! {
    /// The details of one of a server's capabilities.
    Capability {} optional {
        /// The server says when its list changes.
        list_changed: bool = "listChanged",
        /// Single resources can be followed.
        subscribe: bool = "subscribe",
    }
}

open_struct! {
    /// The parameters of `initialize`.
    InitializeParams {
        /// The revision that the client would like.
        protocol_version: String = "protocolVersion",
        /// What it can do.
        capabilities: ClientCapabilities = "capabilities",
        /// What it is.
        client_info: Implementation = "clientInfo",
    }
}

open_struct! {
    /// The result of `initialize`.
    InitializeResult {
        /// The revision that the server chose.
        protocol_version: String = "protocolVersion",
    } optional {
        /// What it offers.
        capabilities: ServerCapabilities = "capabilities",
        /// What it is.
        server_info: Implementation = "serverInfo",
        /// How to use it, for the model.
        instructions: String = "instructions",
        /// Metadata.
        meta: Object = "_meta",
    }
}

open_struct! {
    /// The result of `server/discover`.
    DiscoverResult {
        /// The revisions that the server speaks.
        supported_versions: Vec<String> = "supportedVersions",
    } optional {
        /// What it offers.
        capabilities: ServerCapabilities = "capabilities",
        /// How to use it, for the model.
        instructions: String = "instructions",
        /// For how many milliseconds the result stays fresh.
        ttl_ms: u64 = "ttlMs",
        /// Who may be served the result from a cache.
        cache_scope: CacheScope = "cacheScope",
        /// Whether the result is final.
        result_type: ResultType = "resultType",
        /// Metadata, with the server's [`Implementation`] under [`SERVER_INFO`](crate::meta::SERVER_INFO).
        meta: Object = "_meta",
    }
}

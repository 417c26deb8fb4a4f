//! Resources, their templates and their contents.

use super::{Annotations, CacheScope, Listed, ResultType, result::outcome};
use crate::{Object, json::LongString, method};

open_struct! {
    /// Data that a server offers to be read.
    Resource {
        /// What to read it by.
        uri: String = "uri",
        /// Its name.
        name: String = "name",
    } optional {
        /// A name for people.
        title: String = "title",
        /// What it holds.
        description: String = "description",
        /// Its media type.
        mime_type: String = "mimeType",
        /// Its size in bytes.
        size: u64 = "size",
        /// Hints on how to use it.
        annotations: Box<Annotations> = "annotations",
        /// Metadata.
        meta: Object = "_meta",
    }
}

impl Listed for Resource {
    const METHOD: &'static str = method::LIST_RESOURCES;
    const MEMBER: &'static str = "resources";

    fn key(&self) -> &str {
        &self.uri
    }
}

open_struct! {
    /// A family of resources.
    ResourceTemplate {
        /// Their URIs, as an RFC 6570 template.
        uri_template: String = "uriTemplate",
        /// The family's name.
        name: String = "name",
    } optional {
        /// A name for people.
        title: String = "title",
        /// What they hold.
        description: String = "description",
        /// Their media type, if they share one.
        mime_type: String = "mimeType",
        /// Hints on how to use them.
        annotations: Box<Annotations> = "annotations",
        /// Metadata.
        meta: Object = "_meta",
    }
}

impl Listed for ResourceTemplate {
    const METHOD: &'static str = method::LIST_RESOURCE_TEMPLATES;
    const MEMBER: &'static str = "resourceTemplates";

    fn key(&self) -> &str {
        &self.uri_template
    }
}

open_struct! {
    /// What a resource holds: `text` or `blob`.
    ResourceContents {
        /// The resource.
        uri: String = "uri",
    } optional {
        /// Its media type.
        mime_type: String = "mimeType",
        /// The text.
        text: String = "text" => LongString,
        /// The bytes, in Base64.
        blob: String = "blob" => LongString,
        /// Metadata.
        meta: Object = "_meta",
    }
}

open_struct! {
    /// The result of `resources/read`.
    ReadResourceResult {
        /// The resource, or its parts.
        contents: Vec<ResourceContents> = "contents",
    } optional {
        /// For how many milliseconds the result stays fresh.
        ttl_ms: u64 = "ttlMs",
        /// Who may be served the result from a cache.
        cache_scope: CacheScope = "cacheScope",
        /// Whether the result is final.
        result_type: ResultType = "resultType",
        /// Metadata.
        meta: Object = "_meta",
    }
}

outcome!(ReadResourceResult);

//! Turns a remote server's configuration into an HTTP endpoint.

use super::Remote;
use mcp_protocol::transport::Limits;
use mcp_transport_http::{Endpoint, EndpointBuilder};

/// Everything but OAuth.
pub(super) fn endpoint(remote: &Remote, limits: Limits) -> EndpointBuilder {
    let endpoint = Endpoint::builder(&remote.url).limits(limits);
    let endpoint = remote.headers.iter().fold(endpoint, |endpoint, (name, value)| endpoint.header(name, value));
    let endpoint = remote.ca_file.iter().fold(endpoint, EndpointBuilder::ca_file);
    let endpoint = remote.proxy.iter().fold(endpoint, EndpointBuilder::proxy);
    match remote.header_callback.clone() {
        Some(callback) => endpoint.header_provider(move || (callback.0)()),
        None => endpoint,
    }
}

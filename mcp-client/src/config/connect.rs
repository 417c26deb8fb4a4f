//! Turns a server's configuration into a client.

use super::{Address, Process, Remote, RemoteKind, Server};
use crate::{Client, ClientBuilder, Error, ErrorKind, Host, Result, Revision, Secrets};
use mcp_protocol::transport::{Connect, Limits};
use std::sync::Arc;

/// A transport, and any to fall back to.
type Transports = (Arc<dyn Connect>, Option<Arc<dyn Connect>>);

impl Server {
    /// Sets up a client for this server alone. Filters, quotas and default arguments are a hub's, and do not apply.
    pub fn client(&self, name: &str, host: Host) -> Result<ClientBuilder> {
        let (mut settings, mut secrets) = (self.settings.clone(), self.all_secrets());
        let transports = match &self.address {
            Address::Process(process) => process_transport(process, settings.limits),
            Address::Remote(remote) => remote_transports(remote, settings.limits, (name, &host), &mut secrets),
            Address::Custom(custom) => Ok((custom.0.clone(), None)),
            Address::Invalid(reason) => Err(Error::new(ErrorKind::Config, reason)),
        };
        let (first, fallback) = transports.map_err(|error| error.with_server(name).masked(&secrets))?;
        // The old transport has no modern servers, and some of its servers die of the probe.
        if first.name() == "sse" && settings.revision == Revision::Auto {
            settings.revision = Revision::Legacy;
        }
        let builder = Client::builder(name, first).settings(settings).secrets(secrets).host(host);
        Ok(fallback.into_iter().fold(builder, ClientBuilder::fallback))
    }
}

#[cfg(feature = "stdio")]
fn process_transport(process: &Process, limits: Limits) -> Result<Transports> {
    use mcp_transport_stdio::Stdio;
    let stdio = Stdio::new(&process.command).args(&process.args).inherit_env(process.inherit_env).limits(limits);
    let stdio = process.env.iter().fold(stdio, |stdio, (name, value)| stdio.env(name, value));
    Ok((Arc::new(process.cwd.iter().fold(stdio, Stdio::cwd)), None))
}

#[cfg(not(feature = "stdio"))]
fn process_transport(_: &Process, _: Limits) -> Result<Transports> {
    Err(needs_feature("stdio"))
}

#[cfg(feature = "http")]
#[cfg_attr(not(feature = "oauth"), allow(unused_variables))]
fn remote_transports(
    remote: &Remote,
    limits: Limits,
    owner: (&str, &Host),
    secrets: &mut Secrets,
) -> Result<Transports> {
    use mcp_transport_http::StreamableHttp;
    let endpoint = super::endpoint::endpoint(remote, limits);
    #[cfg(feature = "oauth")]
    let endpoint = super::oauth::protect(endpoint, remote, owner, secrets);
    #[cfg(not(feature = "oauth"))]
    let endpoint = endpoint.build();
    let endpoint = endpoint.map_err(|why| Error::new(ErrorKind::Config, why))?;
    #[cfg(feature = "sse")]
    let sse = Some(Arc::new(mcp_transport_sse::Sse::new(endpoint.clone())) as Arc<dyn Connect>);
    #[cfg(not(feature = "sse"))]
    let sse = None;
    match remote.kind {
        RemoteKind::Sse => Ok((sse.ok_or_else(|| needs_feature("sse"))?, None)),
        kind => Ok((Arc::new(StreamableHttp::new(endpoint)), sse.filter(|_| kind == RemoteKind::Auto))),
    }
}

#[cfg(not(feature = "http"))]
fn remote_transports(remote: &Remote, _: Limits, _: (&str, &Host), _: &mut Secrets) -> Result<Transports> {
    Err(needs_feature(if remote.kind == RemoteKind::Sse { "sse" } else { "http" }))
}

fn needs_feature(feature: &str) -> Error {
    let error = Error::new(ErrorKind::Config, format!("this program was built without the {feature} transport"));
    error.with_hint(format_args!("turn on the `{feature}` feature of weft-mcp-client"))
}

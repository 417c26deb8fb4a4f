//! TLS, with the system's trust store and any further certificate authorities.

use super::{error::describe, socket::Io};
use rustls::pki_types::{CertificateDer, ServerName, pem::PemObject};
use rustls::{CertificateError, ClientConfig};
use rustls_platform_verifier::Verifier;
use std::{net::IpAddr, path::Path, sync::Arc};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use url::{Host, Url};

/// Serves every endpoint that has no CA file, since reading the trust store takes tens of milliseconds.
static SYSTEM: OnceCell<TlsConnector> = OnceCell::const_new();

#[derive(Default)]
pub(crate) struct Tls {
    extra_roots: Vec<CertificateDer<'static>>,
    connector: OnceCell<TlsConnector>,
}

impl Tls {
    /// Also trusts the certificates in the PEM file at `path`.
    pub(crate) fn with_ca_file(path: &Path) -> Result<Self, String> {
        let unreadable = |why: &dyn std::fmt::Display| format!("cannot read the CA file {}: {why}", path.display());
        let pem = std::fs::read(path).map_err(|error| unreadable(&error))?;
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem);
        match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
            Ok(extra_roots) if !extra_roots.is_empty() => Ok(Self { extra_roots, ..Self::default() }),
            _ => Err(unreadable(
                &"it must hold certificates in PEM form, each from BEGIN CERTIFICATE to END CERTIFICATE",
            )),
        }
    }

    /// Shakes hands over `io` if `url` is an `https` one.
    pub(super) async fn secure(&self, io: Box<dyn Io>, url: &Url) -> Result<Box<dyn Io>, String> {
        let name = match url.host().filter(|_| url.scheme() == "https") {
            Some(Host::Domain(name)) => ServerName::try_from(name.to_owned()).map_err(|error| describe(&error))?,
            Some(Host::Ipv4(address)) => IpAddr::from(address).into(),
            Some(Host::Ipv6(address)) => IpAddr::from(address).into(),
            None => return Ok(io),
        };
        let cell = if self.extra_roots.is_empty() { &SYSTEM } else { &self.connector };
        let connector = cell.get_or_try_init(|| async {
            let roots = self.extra_roots.clone();
            let built = tokio::task::spawn_blocking(|| connector(roots)).await.map_err(|error| describe(&error))?;
            built.map_err(|error| format!("cannot set up TLS: {error}"))
        });
        match Box::pin(connector.await?.connect(name, io)).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) => {
                let advice = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
                    Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
                        "; if a private authority signed it, name that authority's certificate in ca_file"
                    }
                    Some(rustls::Error::InvalidCertificate(why)) if why.to_string().contains("CaUsedAsEndEntity") => {
                        "; the server's own certificate must not be marked CA:TRUE"
                    }
                    Some(rustls::Error::InvalidMessage(_)) => "; if the server speaks plain HTTP, use http://",
                    _ => "",
                };
                Err(format!("TLS failed: {}{advice}", describe(&error)))
            }
        }
    }
}

fn connector(extra_roots: Vec<CertificateDer<'static>>) -> Result<TlsConnector, rustls::Error> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = Verifier::new_with_extra_roots(extra_roots, provider.clone())?;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

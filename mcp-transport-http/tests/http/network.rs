//! TLS and proxies.

use crate::{connect, mock::*};
use mcp_protocol::transport::TransportErrorKind::*;
use mcp_transport_http::Endpoint;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use std::{io, sync::Arc};
use tempfile::NamedTempFile;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio_rustls::TlsAcceptor;

/// A new authority's certificate file, and an acceptor that it vouches for as 127.0.0.1.
fn authority() -> (NamedTempFile, TlsAcceptor) {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Test CA");
    let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &issuer).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![leaf.der().clone()], key.serialize_der().try_into().unwrap());
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, issuer.pem()).unwrap();
    (file, Arc::new(config.unwrap()).into())
}

async fn secure(acceptor: TlsAcceptor, io: impl Io + 'static) -> io::Result<Box<dyn Io>> {
    Ok(Box::new(acceptor.accept(io).await?))
}

#[tokio::test]
async fn https_needs_a_trusted_certificate_for_the_host() {
    let ((ca, acceptor), (other_ca, _)) = (authority(), authority());
    let mut server = Server::behind(move |tcp| secure(acceptor.clone(), tcp)).await;
    let url = server.url().replace("http:", "https:");
    let (transport, _) = connect(Endpoint::builder(&url).ca_file(&ca)).await;
    let large = format!("{}{}", result(1), " ".repeat(1 << 20));
    assert_eq!(
        server.play(&*transport, call(1, MODERN), reply(200, &[], &large)).await.1.unwrap().frame().len(),
        large.len()
    );
    let seen = server.serve(&*transport, call(2, MODERN)).await;
    assert_eq!(seen.connection, 0);
    seen.hang_up().await;
    std::thread::sleep(std::time::Duration::from_millis(20));
    assert_eq!(server.serve(&*transport, call(3, MODERN)).await.connection, 1);

    let refused = [
        (Endpoint::builder(&url), "certificate"),
        (Endpoint::builder(&url).ca_file(&other_ca), "invalid peer certificate"),
        (Endpoint::builder(&url.replace("127.0.0.1", "localhost")).ca_file(&ca), "invalid peer certificate"),
    ];
    for (endpoint, words) in refused {
        fails(connect(endpoint).await.0.request(call(1, MODERN)).response().await, Connect, NOT_RUN, words);
    }
    server.stays_quiet(20).await;
}

#[tokio::test]
async fn plain_http_is_forwarded_by_the_proxy() {
    let (mut proxy, origin) = (Server::start().await, Server::start().await);
    let (transport, _) = connect(origin.endpoint().proxy(format!("http://me:p%40ss@{}", proxy.address))).await;
    let seen = proxy.serve(&*transport, call(1, MODERN)).await;
    assert_eq!(seen.line, format!("POST {}", origin.url()));
    assert_eq!(seen.header("host"), Some(&*origin.address.to_string()));
    assert_eq!(seen.header("proxy-authorization"), Some("Basic bWU6cEBzcw=="));
    fails(proxy.play(&*transport, call(1, MODERN), reply(407, &[], "")).await.1, Status, NOT_RUN, "proxy");
}

/// Plays both the proxy and, inside the tunnel, the server.
async fn tunnel(acceptor: TlsAcceptor, io: impl Io + 'static, target: String) -> io::Result<Box<dyn Io>> {
    let mut io = BufReader::new(io);
    let head = read_head(&mut io).await?;
    let is_right = head.starts_with(&format!("CONNECT {target} "))
        && head.contains("Basic bWU6cEBzcw==")
        && !head.contains("hush");
    io.write_all(format!("HTTP/1.1 {} X\r\n\r\n", if is_right { 200 } else { 407 }).as_bytes()).await?;
    io.flush().await?;
    secure(acceptor, io).await
}

#[tokio::test]
async fn https_is_tunnelled_through_the_proxy() {
    let ((ca, acceptor), origin) = (authority(), Server::start().await);
    for scheme in ["http", "https"] {
        let (acceptor, target) = (acceptor.clone(), origin.address);
        let mut proxy = Server::behind(move |tcp| {
            let acceptor = acceptor.clone();
            async move {
                let io = if scheme == "https" { secure(acceptor.clone(), tcp).await? } else { Box::new(tcp) };
                tunnel(acceptor, io, target.to_string()).await
            }
        })
        .await;
        let address = proxy.address;
        let endpoint = |password| {
            let endpoint = Endpoint::builder(&format!("https://{target}/mcp")).ca_file(&ca).header("X-Key", "hush");
            endpoint.proxy(format!("{scheme}://me:{password}@{address}"))
        };
        let seen = proxy.serve(&*connect(endpoint("p%40ss")).await.0, call(1, MODERN)).await;
        assert_eq!(
            (&*seen.line, seen.header("proxy-authorization"), seen.header("x-key")),
            ("POST /mcp", None, Some("hush"))
        );
        let outcome = connect(endpoint("wrong")).await.0.request(call(1, MODERN)).response().await;
        assert!(!fails(outcome, Connect, NOT_RUN, "proxy authorization required").to_string().contains("wrong"));
    }
}

/// Runs itself again with the variables set, since a test cannot safely set its own.
#[tokio::test]
async fn proxy_variables_apply_except_to_loopback() {
    let Ok(proxy) = std::env::var("WEFT_TEST_PROXY") else {
        let mut proxy = Server::start().await;
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "network::proxy_variables_apply_except_to_loopback"]);
        child.envs(["WEFT_TEST_PROXY", "HTTP_PROXY"].map(|name| (name, proxy.address.to_string())));
        child.env("HTTPS_PROXY", format!("socks5://{}", proxy.address)).env("NO_PROXY", ".direct.invalid");
        let output = tokio::task::spawn_blocking(move || child.output().unwrap());
        let seen = proxy.next().await;
        assert_eq!(seen.line, "POST http://mcp.invalid/mcp");
        seen.answer().await;
        let output = soon(output).await.unwrap();
        return assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    };
    // Building fails exactly when the unusable HTTPS proxy applies, and sends nothing.
    let is_proxied = |host| Endpoint::builder(&format!("https://{host}/")).build().is_err();
    assert!(is_proxied("mcp.invalid") && is_proxied("localhost.invalid"));
    for host in ["a.direct.invalid", "localhost", "a.localhost", "127.8.8.8", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"]
    {
        assert!(!is_proxied(host), "{host} would go through {proxy}");
    }
    connect(Endpoint::builder("http://mcp.invalid/mcp")).await.0.request(call(1, MODERN)).response().await.unwrap();
}

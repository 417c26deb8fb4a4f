//! A transport over a Unix socket, on public API alone. It passes the suite, and joins a `Hub`.
//!
//! `cargo run -p weft-mcp-conformance --example unix_socket` calls the sample server through it.

#[cfg(unix)]
mod unix {
    use futures::{Stream, StreamExt, stream};
    use mcp_client::{Config, Hub, Server};
    use mcp_conformance::sample::Sample;
    use mcp_protocol::transport::{Connect, Incoming, Limits, Mux, Transport, TransportError, async_trait};
    use std::{error::Error, io, path::PathBuf};
    use tokio::net::{UnixListener, UnixStream};

    /// The transport: all that there is to write.
    struct UnixSocket {
        path: PathBuf,
        limits: Limits,
    }

    #[async_trait]
    impl Connect for UnixSocket {
        async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
            let (read, write) = UnixStream::connect(&self.path).await.map_err(TransportError::connect)?.into_split();
            let (mux, incoming) = Mux::lines(read, write, self.limits);
            Ok((Box::new(mux), incoming))
        }

        fn name(&self) -> &'static str {
            "unix"
        }
    }

    /// A transport, and the server's end of each connection that it makes.
    async fn ends(limits: Limits) -> io::Result<(UnixSocket, impl Stream<Item = UnixStream>)> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("mcp.sock");
        let accepted = stream::unfold((UnixListener::bind(&path)?, folder), async |(listener, folder)| {
            Some((listener.accept().await.ok()?.0, (listener, folder)))
        });
        Ok((UnixSocket { path, limits }, accepted))
    }

    pub(crate) async fn add_through_a_hub() -> Result<String, Box<dyn Error>> {
        let (transport, sockets) = ends(Limits::default()).await?;
        tokio::spawn(sockets.for_each_concurrent(None, async |socket| {
            let (read, write) = socket.into_split();
            let _ = Sample::default().serve_lines(read, write).await;
        }));
        let hub = Hub::connect(Config::default().server("local", Server::custom(transport))).await?;
        let sum = hub.call("local__add", serde_json::json!({"a": 3, "b": 5})).await?;
        hub.close().await;
        Ok(sum.text().into_owned())
    }

    #[tokio::test]
    async fn it_conforms() {
        mcp_conformance::check(mcp_conformance::Rig::pipe("unix", ends)).await;
    }

    #[tokio::test]
    async fn it_joins_a_hub() {
        assert_eq!(add_through_a_hub().await.unwrap(), "8");
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(unix)]
    println!("{}", unix::add_through_a_hub().await?);
    Ok(())
}

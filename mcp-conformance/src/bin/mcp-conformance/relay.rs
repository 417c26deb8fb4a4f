//! The child process of the `stdio` rig.

use std::{io, net::Ipv4Addr};
use tokio::net::TcpStream;

/// Joins the standard streams to the scripted server at a loopback `port`, and returns when that server hangs up.
pub(crate) async fn run(port: u16) -> io::Result<()> {
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    socket.set_nodelay(true)?;
    let (mut from_server, mut to_server) = socket.into_split();
    tokio::spawn(async move { tokio::io::copy(&mut tokio::io::stdin(), &mut to_server).await });
    tokio::io::copy(&mut from_server, &mut tokio::io::stdout()).await.map(drop)
}

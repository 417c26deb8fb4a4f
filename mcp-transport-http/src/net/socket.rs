//! A TCP stream that can tell whether a request may have reached the server.

use socket2::SockRef;
use std::io::{self, IoSlice};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::{mem::MaybeUninit, pin::Pin, sync::Arc};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

const SMALL_WRITE: usize = 2048;

/// A socket, under any layers of TLS.
pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// What a connection and its socket tell each other, past hyper and TLS.
#[derive(Default)]
pub(super) struct Wire {
    /// The kernel has taken a byte of the current request.
    pub(super) written: AtomicBool,
    /// Ask the kernel before the next write whether the server has hung up. The runtime may not know yet.
    pub(super) suspect: AtomicBool,
}

pub(super) struct Socket {
    pub(super) tcp: TcpStream,
    pub(super) wire: Arc<Wire>,
}

impl Socket {
    fn write_with(
        &mut self,
        write: impl FnOnce(Pin<&mut TcpStream>) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        if self.wire.suspect.load(Relaxed) {
            // Between requests, a server has nothing to say but goodbye.
            match SockRef::from(&self.tcp).peek(&mut [MaybeUninit::uninit()]) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.wire.suspect.store(false, Relaxed),
                _ => return Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into())),
            }
        }
        let count = ready!(write(Pin::new(&mut self.tcp)))?;
        self.wire.written.store(true, Relaxed);
        Poll::Ready(Ok(count))
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.write_with(|tcp| tcp.poll_write(cx, bytes))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        // `send` skips the file layer that `writev` goes through, which costs more than copying a small request.
        if parts.iter().map(|part| part.len()).sum::<usize>() <= SMALL_WRITE {
            let mut joined = [MaybeUninit::uninit(); SMALL_WRITE];
            let mut joined = ReadBuf::uninit(&mut joined);
            parts.iter().for_each(|part| joined.put_slice(part));
            return self.poll_write(cx, joined.filled());
        }
        self.write_with(|tcp| tcp.poll_write_vectored(cx, parts))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_shutdown(cx)
    }
}

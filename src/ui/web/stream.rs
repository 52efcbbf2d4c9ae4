//! A response body that is written by blocking code while it is sent, and never held whole.

use std::io::{self, Write};

use axum::body::{Body, Bytes};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

const CHUNKS_AHEAD: usize = 4;

struct Pipe(mpsc::Sender<io::Result<Bytes>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .blocking_send(Ok(Bytes::copy_from_slice(bytes)))
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Each write is one chunk, so `fill` should make them large.
pub(super) fn streamed(
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Body {
    let (sender, receiver) = mpsc::channel(CHUNKS_AHEAD);
    tokio::task::spawn_blocking(move || {
        let mut pipe = Pipe(sender);
        // The error cuts the connection, so that half a body does not pass for a whole one.
        if let Err(error) = fill(&mut pipe) {
            pipe.0.blocking_send(Err(error)).ok();
        }
    });
    Body::from_stream(ReceiverStream::new(receiver))
}

//! A response body that is written by blocking code while it is sent, and never held whole.

use std::io::{self, Write};

use axum::body::{Body, Bytes};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

/// How far the writer may get ahead of the client before it blocks.
const CHUNKS_AHEAD: usize = 4;

/// Sends each write to the response as one chunk.
struct ChunkWriter {
    chunks: mpsc::Sender<io::Result<Bytes>>,
}

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = Bytes::copy_from_slice(bytes);
        match self.chunks.blocking_send(Ok(chunk)) {
            Ok(()) => Ok(bytes.len()),
            // The client has gone.
            Err(_) => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `fill` on a thread that may block. Each write is one chunk, so it should make them large.
pub(super) fn streamed(
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Body {
    let (chunks, receiver) = mpsc::channel(CHUNKS_AHEAD);
    tokio::task::spawn_blocking(move || {
        let mut writer = ChunkWriter { chunks };
        // The error cuts the connection, so that half a body does not pass for a whole one.
        if let Err(error) = fill(&mut writer) {
            writer.chunks.blocking_send(Err(error)).ok();
        }
    });
    Body::from_stream(ReceiverStream::new(receiver))
}

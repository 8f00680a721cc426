//! Streams on an open file. They read and write at once and keep no buffer, so they are always ready.

use std::sync::Arc;

use bytes::Bytes;
use hookcell_sandbox::OpenFile;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::convert::stream_error;

/// Small enough for one write not to hold up the deadline.
const WRITE_BYTES: usize = 1 << 20;

pub struct FileStream {
    pub file: Arc<OpenFile>,
    /// `None` appends.
    pub position: Option<u64>,
}

impl FileStream {
    fn advance(&mut self, bytes: usize) {
        self.position = self.position.map(|position| position.saturating_add(bytes as u64));
    }
}

impl InputStream for FileStream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self.file.read_at(size, self.position.unwrap_or_default()).map_err(stream_error)?;
        if bytes.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        self.advance(bytes.len());
        Ok(bytes.into())
    }
}

impl OutputStream for FileStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        match self.position {
            Some(position) => self.file.write_at(&bytes, position).map_err(stream_error)?,
            None => self.file.append(&bytes).map_err(stream_error)?,
        }
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

#[async_trait::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}

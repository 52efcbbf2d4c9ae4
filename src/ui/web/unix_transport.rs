//! HTTP over one of the daemon's Unix sockets, which ureq does not have by itself.

use std::{
    io::{Read, Write},
    os::unix::net::UnixStream,
};

use ureq::{
    Agent, Error,
    config::Config,
    unversioned::{
        resolver::DefaultResolver,
        transport::{Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport},
    },
};

use super::sockets::{Purpose, Sockets};

/// It is never connected to. An address needs no lookup, as a name would.
pub(super) const PLACEHOLDER_URL: &str = "http://127.0.0.1";

pub(super) fn agent(config: Config, sockets: Sockets, purpose: Purpose) -> Agent {
    Agent::with_parts(
        config,
        UnixConnector { sockets, purpose },
        DefaultResolver::default(),
    )
}

#[derive(Debug)]
struct UnixConnector {
    sockets: Sockets,
    purpose: Purpose,
}

impl Connector for UnixConnector {
    type Out = UnixTransport;

    fn connect(
        &self,
        details: &ConnectionDetails,
        _: Option<()>,
    ) -> Result<Option<UnixTransport>, Error> {
        let config = details.config;
        Ok(Some(UnixTransport {
            stream: self.sockets.connect(self.purpose)?,
            buffers: LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size()),
        }))
    }
}

#[derive(Debug)]
struct UnixTransport {
    stream: UnixStream,
    buffers: LazyBuffers,
}

impl Transport for UnixTransport {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.stream
            .set_write_timeout(timeout.not_zero().map(|it| *it))?;
        Ok(self.stream.write_all(&self.buffers.output()[..amount])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.stream
            .set_read_timeout(timeout.not_zero().map(|it| *it))?;
        let amount = match self.stream.read(self.buffers.input_append_buf()) {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {
                return Err(Error::Timeout(timeout.reason));
            }
            read => read?,
        };
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    /// A new connection costs next to nothing, so none is used twice.
    fn is_open(&mut self) -> bool {
        false
    }
}

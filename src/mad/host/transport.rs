//! The engine's transport over a real local port.

use std::{
    ffi::c_int,
    fs, io,
    time::{Duration, SystemTime},
};

use rustix::time::{ClockId, clock_gettime};

use super::{
    LocalPort, PmaAddressing,
    partition::{NotAMember, pkey_index},
};
use crate::{
    mad::{
        CLASS_DIRECTED_SMP, CLASS_PMA, Destination, MAD_SIZE, PERMISSIVE_LID, Packet, Redirect,
        engine::{PortLost, Received, SendError, Transport, Tries},
        ffi::{self, Address, Arrival, Ready, UmadPort},
        transaction_id,
        vendor::CLASS_VENDOR,
    },
    model::Source,
};

pub(crate) const NO_MODULE: &str =
    "the ib_umad kernel module is not loaded; run `modprobe ib_umad`";

/// The queue pair of the subnet management interface (SMI), which takes SMPs.
const SMI_QP: u32 = 0;
/// The queue pair of the general services interface (GSI), which takes all other MADs.
const GSI_QP: u32 = 1;

/// Time since boot. Unlike `Instant`, it can be compared between processes.
pub(crate) fn uptime() -> Duration {
    Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default()
}

/// Why a local port could not be opened.
#[derive(Debug, thiserror::Error)]
pub(super) enum OpenError {
    #[error("{NO_MODULE}")]
    NoModule,
    #[error(transparent)]
    NotAMember(#[from] NotAMember),
    #[error("no permission to open its device in /dev/infiniband; run ibmon as root")]
    NoPermission,
    #[error("its device is missing from /dev/infiniband; in a container, pass it in")]
    NoDeviceFile,
    #[error("libibumad finds no umad device for it; is its number above 63?")]
    NoUmadDevice,
    #[error("it cannot be opened: {0}")]
    Other(io::Error),
    #[error("it cannot send SMPs: {0}")]
    NoSmpAgent(io::Error),
    #[error("it cannot send counter queries: {0}")]
    NoPmaAgent(io::Error),
}

/// An open local port, registered for SMPs and for counter queries.
pub(super) struct UmadTransport {
    smi: UmadPort,
    /// For counter queries, where `smi` cannot send them.
    gsi: Option<UmadPort>,
    smp_agent: c_int,
    pma_agent: c_int,
    /// Registered when it is first needed, so that nothing changes for those who never ask.
    vendor_agent: Option<c_int>,
    /// The port's P_Key table, in which to look up the partition of a redirect.
    pkeys: Vec<u16>,
    /// For counter queries that are not redirected.
    pkey_index: u16,
    /// Likewise.
    sl: u8,
}

impl UmadTransport {
    pub fn open(port: &LocalPort, addressing: PmaAddressing) -> Result<Self, OpenError> {
        // libibumad would say the same, but on stderr and at every try.
        if fs::read_dir("/sys/class/infiniband_mad").is_err() {
            return Err(OpenError::NoModule);
        }
        let pkey_index = addressing.pkey_index(port)?;
        let mut smi = open_umad_port(&port.smi)?;
        let mut gsi = if port.source == port.smi {
            None
        } else {
            Some(open_umad_port(&port.source)?)
        };
        let smp_agent = smi
            .register(CLASS_DIRECTED_SMP)
            .map_err(OpenError::NoSmpAgent)?;
        let pma_port = gsi.as_mut().unwrap_or(&mut smi);
        let pma_agent = pma_port
            .register(CLASS_PMA)
            .map_err(OpenError::NoPmaAgent)?;
        Ok(Self {
            smi,
            gsi,
            smp_agent,
            pma_agent,
            vendor_agent: None,
            pkeys: port.pkeys.clone(),
            pkey_index,
            sl: addressing.sl,
        })
    }

    fn address_of(&self, destination: Destination) -> Result<Address, SendError> {
        match destination {
            Destination::Directed => Ok(Address {
                lid: PERMISSIVE_LID,
                qp: SMI_QP,
                qkey: 0,
                sl: 0,
                pkey_index: 0,
            }),
            Destination::Pma(lid) | Destination::Vendor(lid) => Ok(Address {
                lid: lid.get(),
                qp: GSI_QP,
                qkey: Redirect::WELL_KNOWN_QKEY,
                sl: self.sl,
                pkey_index: self.pkey_index,
            }),
            Destination::Redirected(redirect) => self.redirected_address(redirect),
        }
    }

    fn vendor_agent(&mut self) -> Result<c_int, SendError> {
        if let Some(agent) = self.vendor_agent {
            return Ok(agent);
        }
        let gsi = self.gsi.as_mut().unwrap_or(&mut self.smi);
        let agent = gsi
            .register(CLASS_VENDOR)
            .map_err(|error| SendError::Rejected(error.to_string()))?;
        Ok(*self.vendor_agent.insert(agent))
    }

    fn redirected_address(&self, redirect: Redirect) -> Result<Address, SendError> {
        let Some(pkey_index) = pkey_index(&self.pkeys, redirect.pkey) else {
            return Err(SendError::Rejected(format!(
                "redirected to partition {:#06x}, which this port is not in",
                redirect.pkey
            )));
        };
        Ok(Address {
            lid: redirect.lid.get(),
            qp: redirect.qp,
            qkey: redirect.qkey,
            sl: redirect.sl,
            pkey_index,
        })
    }

    fn next_arrival(&mut self, wait: Duration) -> io::Result<Option<Arrival>> {
        let Some(gsi) = &mut self.gsi else {
            return self.smi.receive(wait);
        };
        match ffi::wait_for_either(&self.smi, gsi, wait)? {
            Ready::First => self.smi.receive(Duration::ZERO),
            Ready::Second => gsi.receive(Duration::ZERO),
            Ready::Neither => Ok(None),
        }
    }
}

impl Transport for UmadTransport {
    fn send(&mut self, to: Destination, packet: &Packet, tries: Tries) -> Result<(), SendError> {
        let Tries { timeout, retries } = tries;
        let address = self.address_of(to)?;
        let result = if to == Destination::Directed {
            self.smi
                .send(self.smp_agent, address, packet, timeout, retries)
        } else {
            let agent = match to {
                Destination::Vendor(_) => self.vendor_agent()?,
                _ => self.pma_agent,
            };
            let gsi = self.gsi.as_mut().unwrap_or(&mut self.smi);
            gsi.send(agent, address, packet, timeout, retries)
        };
        let Err(error) = result else {
            return Ok(());
        };
        match error.raw_os_error() {
            // As good as lost on the wire: its deadline deals with it.
            Some(libc::EINTR | libc::EAGAIN | libc::ENOMEM) => Ok(()),
            Some(libc::EINVAL) => Err(SendError::Rejected(error.to_string())),
            _ => Err(SendError::Lost(port_lost(error))),
        }
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Received>, PortLost> {
        let arrival = self.next_arrival(wait).map_err(port_lost)?;
        Ok(arrival.and_then(interpret))
    }

    fn now(&self) -> Duration {
        uptime()
    }

    fn time(&self) -> SystemTime {
        SystemTime::now()
    }
}

fn open_umad_port(source: &Source) -> Result<UmadPort, OpenError> {
    UmadPort::open(&source.ca, source.port).map_err(|error| match error.raw_os_error() {
        Some(libc::EOPNOTSUPP) => OpenError::NoModule,
        Some(libc::EACCES | libc::EPERM) => OpenError::NoPermission,
        Some(libc::ENOENT) => OpenError::NoDeviceFile,
        Some(libc::EINVAL) => OpenError::NoUmadDevice,
        _ => OpenError::Other(error),
    })
}

fn port_lost(error: io::Error) -> PortLost {
    PortLost(format!("the adapter is gone: {error}"))
}

/// `None` for a reply that is too short: past its length, the buffer holds an earlier MAD's bytes.
fn interpret(arrival: Arrival) -> Option<Received> {
    if arrival.timed_out {
        Some(Received::TimedOut(transaction_id(&arrival.packet)))
    } else if arrival.length >= MAD_SIZE {
        Some(Received::Reply(arrival.packet))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kernel hands back only the common header of a request that timed out.
    const HEADER_SIZE: usize = 24;

    fn reply_of(length: usize) -> Arrival {
        Arrival {
            packet: Packet::from_bytes([1; MAD_SIZE]),
            length,
            timed_out: false,
        }
    }

    #[test]
    fn stale_bytes_are_never_taken_for_a_reply() {
        let timeout = Arrival {
            timed_out: true,
            ..reply_of(HEADER_SIZE)
        };
        assert!(matches!(
            interpret(timeout),
            Some(Received::TimedOut(0x0101_0101))
        ));
        assert!(interpret(reply_of(HEADER_SIZE)).is_none());
        assert!(matches!(
            interpret(reply_of(MAD_SIZE)),
            Some(Received::Reply(_))
        ));
    }
}

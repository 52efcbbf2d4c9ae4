//! The engine's transport over a real local port.

use std::{
    ffi::c_int,
    fs, io,
    time::{Duration, SystemTime},
};

use rustix::time::{ClockId, clock_gettime};

use super::{
    FirmwareCall, LocalPort, PmaAddressing, SkipReason,
    partition::{NotAMember, pkey_index},
    sysfs,
};
use crate::{
    mad::{
        CLASS_DIRECTED_SMP, CLASS_PMA, Destination, MAD_SIZE, PERMISSIVE_LID, Packet, Redirect,
        engine::{PortLost, Received, SendError, Transport, Tries},
        ffi::{self, Address, Arrival, Ready, UmadPort},
        transaction_id,
        vendor::CLASS_VENDOR,
    },
    model::{PortState, Source, audit::PKey},
};

pub(crate) const NO_MODULE: &str =
    "the ib_umad kernel module is not loaded; run `modprobe ib_umad`";

/// The queue pair of the subnet management interface (SMI), which takes SMPs.
const SMI_QP: u32 = 0;
/// The queue pair of the general services interface (GSI), which takes all other MADs.
const GSI_QP: u32 = 1;

/// Where a directed-route SMP says how many hops it has.
const HOP_COUNT_OFFSET: usize = 7;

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
    #[error(
        "a sandbox forbids opening its device in /dev/infiniband; under systemd, restart ibmon, \
         and in a container, allow the device"
    )]
    Sandboxed,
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
    /// With its P_Key table as last read, in which the partition of a redirect is looked up too.
    port: LocalPort,
    addressing: PmaAddressing,
    /// `None` once they have been left behind with a call that hangs.
    files: Option<Files>,
    smp_agent: c_int,
    pma_agent: c_int,
    /// Registered when it is first needed, so that nothing changes for those who never ask.
    vendor_agent: Option<c_int>,
    /// For counter queries that are not redirected.
    pkey_index: u16,
}

/// The open umad devices.
struct Files {
    smi: UmadPort,
    /// For counter queries, where `smi` cannot send them.
    gsi: Option<UmadPort>,
}

impl Files {
    fn for_counters(&mut self) -> &mut UmadPort {
        self.gsi.as_mut().unwrap_or(&mut self.smi)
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

impl UmadTransport {
    pub fn open(port: &LocalPort, addressing: PmaAddressing) -> Result<Self, OpenError> {
        // libibumad would say the same, but on stderr and at every try.
        if fs::read_dir("/sys/class/infiniband_mad").is_err() {
            return Err(OpenError::NoModule);
        }
        let pkey_index = addressing.pkey_index(&port.pkeys)?;
        let mut files = Files {
            smi: open_umad_port(&port.smi)?,
            gsi: if port.source == port.smi {
                None
            } else {
                Some(open_umad_port(&port.source)?)
            },
        };
        let smp_agent = files
            .smi
            .register(CLASS_DIRECTED_SMP)
            .map_err(OpenError::NoSmpAgent)?;
        let pma_agent = files
            .for_counters()
            .register(CLASS_PMA)
            .map_err(OpenError::NoPmaAgent)?;
        Ok(Self {
            port: port.clone(),
            addressing,
            files: Some(files),
            smp_agent,
            pma_agent,
            vendor_agent: None,
            pkey_index,
        })
    }

    fn files(&mut self) -> Result<&mut Files, PortLost> {
        self.files.as_mut().ok_or_else(adapter_hangs)
    }

    fn ask_firmware<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, PortLost> {
        let device = sysfs::device_directory(&self.port.source.ca);
        FirmwareCall::new(&device, work).run().map_err(adapter_lost)
    }

    /// The kernel hands an SMP of no hops to the firmware, and blocks the sender until the answer.
    fn send_to_own_firmware(
        &mut self,
        address: Address,
        packet: &Packet,
        tries: Tries,
    ) -> Result<io::Result<()>, PortLost> {
        let mut files = self.files.take().ok_or_else(adapter_hangs)?;
        let (agent, packet) = (self.smp_agent, packet.clone());
        let (files, sent) = self.ask_firmware(move || {
            let Tries { timeout, retries } = tries;
            let sent = files.smi.send(agent, address, &packet, timeout, retries);
            (files, sent)
        })?;
        self.files = Some(files);
        Ok(sent)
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
                sl: self.addressing.sl,
                pkey_index: self.pkey_index,
            }),
            Destination::Redirected(redirect) => self.redirected_address(redirect),
        }
    }

    fn vendor_agent(&mut self) -> Result<c_int, SendError> {
        if let Some(agent) = self.vendor_agent {
            return Ok(agent);
        }
        let agent = self
            .files()?
            .for_counters()
            .register(CLASS_VENDOR)
            .map_err(|error| SendError::Rejected(error.to_string()))?;
        Ok(*self.vendor_agent.insert(agent))
    }

    fn redirected_address(&self, redirect: Redirect) -> Result<Address, SendError> {
        let Some(pkey_index) = pkey_index(&self.port.pkeys, redirect.pkey) else {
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
}

impl Transport for UmadTransport {
    fn send(&mut self, to: Destination, packet: &Packet, tries: Tries) -> Result<(), SendError> {
        let Tries { timeout, retries } = tries;
        let address = self.address_of(to)?;
        let agent = match to {
            Destination::Directed => self.smp_agent,
            Destination::Vendor(_) => self.vendor_agent()?,
            Destination::Pma(_) | Destination::Redirected(_) => self.pma_agent,
        };
        let result = if to != Destination::Directed {
            let gsi = self.files()?.for_counters();
            gsi.send(agent, address, packet, timeout, retries)
        } else if packet.bytes()[HOP_COUNT_OFFSET] == 0 {
            self.send_to_own_firmware(address, packet, tries)?
        } else {
            let smi = &mut self.files()?.smi;
            smi.send(agent, address, packet, timeout, retries)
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
        let arrival = self.files()?.next_arrival(wait).map_err(port_lost)?;
        Ok(arrival.and_then(interpret))
    }

    fn is_link_down(&mut self) -> Result<bool, PortLost> {
        let smi = self.port.smi.clone();
        let state = self.ask_firmware(move || sysfs::port_state(&smi))?;
        Ok(state == Some(PortState::Down))
    }

    fn follow_partition(&mut self) -> Result<bool, PortLost> {
        let (source, addressing) = (self.port.source.clone(), self.addressing);
        let (index, known) = (self.pkey_index, self.pkey());
        let read_table_if_in_doubt = move || {
            let entry = sysfs::pkey(&source, index)?;
            if addressing.is_best_entry(entry) && known == Some(PKey(entry)) {
                return None;
            }
            let entries = (0..u16::MAX).map_while(|index| sysfs::pkey(&source, index));
            Some(entries.collect())
        };
        if let Some(table) = self.ask_firmware(read_table_if_in_doubt)? {
            self.port.pkeys = table;
        }
        self.pkey_index = addressing
            .pkey_index(&self.port.pkeys)
            .map_err(|error| PortLost(error.to_string()))?;
        Ok(self.pkey_index != index)
    }

    fn pkey(&self) -> Option<PKey> {
        let entry = self.port.pkeys.get(usize::from(self.pkey_index))?;
        Some(PKey(*entry))
    }

    fn now(&self) -> Duration {
        uptime()
    }

    fn time(&self) -> SystemTime {
        SystemTime::now()
    }
}

impl Drop for UmadTransport {
    /// Closing waits for the kernel's work on the port, which may be waiting for the firmware.
    fn drop(&mut self) {
        if let Some(files) = self.files.take() {
            self.ask_firmware(|| drop(files)).ok();
        }
    }
}

fn open_umad_port(source: &Source) -> Result<UmadPort, OpenError> {
    UmadPort::open(&source.ca, source.port).map_err(|error| match error.raw_os_error() {
        Some(libc::EOPNOTSUPP) => OpenError::NoModule,
        // The file's mode gives EACCES. A device cgroup or a network namespace gives EPERM.
        Some(libc::EACCES) => OpenError::NoPermission,
        Some(libc::EPERM) => OpenError::Sandboxed,
        Some(libc::ENOENT) => OpenError::NoDeviceFile,
        Some(libc::EINVAL) => OpenError::NoUmadDevice,
        _ => OpenError::Other(error),
    })
}

fn adapter_lost(reason: SkipReason) -> PortLost {
    PortLost(format!("the adapter {reason}"))
}

fn adapter_hangs() -> PortLost {
    adapter_lost(SkipReason::Unresponsive)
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

//! The real host, through libibumad.

use std::{ffi::c_int, fs, io, path::Path, time::Duration};

use rustix::time::{ClockId, clock_gettime};

use super::{Adapter, Host, LocalPort, PmaAddressing, partition::pkey_index};
use crate::{
    mad::{
        CLASS_DIRECTED_SMP, CLASS_PMA, Destination, MAD_SIZE, Packet, Redirect,
        engine::{PortLost, Received, SendError, Transport},
        ffi::{self, Arrival, Target, UmadPort},
        transaction_id,
    },
    model::Source,
};

/// Time since boot. Unlike `Instant`, it can be compared between processes.
pub(crate) fn uptime() -> Duration {
    Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default()
}

pub(crate) struct UmadHost;

impl Host for UmadHost {
    fn adapters(&self, is_excluded: &dyn Fn(&str) -> bool) -> Vec<Adapter> {
        let describe = |name: String| {
            if is_excluded(&name) {
                return Adapter {
                    name,
                    device: Err("is excluded".to_owned()),
                    is_virtual: false,
                };
            }
            let pci = Path::new("/sys/class/infiniband")
                .join(&name)
                .join("device");
            // Omni-Path passes for InfiniBand in everything but its driver.
            let device = match fs::read_link(pci.join("driver"))
                .is_ok_and(|driver| driver.ends_with("hfi1"))
            {
                true => Err("is an Omni-Path device".to_owned()),
                false => ffi::device(&name)
                    .map_err(|error| format!("cannot be read by libibumad: {error}")),
            };
            Adapter {
                name,
                device,
                is_virtual: fs::read_link(pci.join("physfn")).is_ok(),
            }
        };
        ffi::device_names().into_iter().map(describe).collect()
    }

    fn open(
        &self,
        port: &LocalPort,
        addressing: PmaAddressing,
    ) -> Result<Box<dyn Transport>, String> {
        // libibumad would say the same, but on stderr and at every try.
        if fs::read_dir("/sys/class/infiniband_mad").is_err() {
            return Err(NO_MODULE.to_owned());
        }
        let pkey_index = addressing.pkey_index(port)?;
        let open = |source: &Source| UmadPort::open(&source.ca, source.port).map_err(explain_open);
        let mut smi = open(&port.smi)?;
        let mut gsi = (port.smi != port.source)
            .then(|| open(&port.source))
            .transpose()?;
        let smp_agent = smi
            .register(CLASS_DIRECTED_SMP)
            .map_err(|error| format!("it cannot send SMPs: {error}"))?;
        let pma_agent = (gsi.as_mut().unwrap_or(&mut smi).register(CLASS_PMA))
            .map_err(|error| format!("it cannot send counter queries: {error}"))?;
        let pkeys = port.pkeys.clone();
        Ok(Box::new(UmadTransport {
            smi,
            gsi,
            smp_agent,
            pma_agent,
            pkeys,
            pkey_index,
            sl: addressing.sl,
        }))
    }
}

pub(crate) const NO_MODULE: &str =
    "the ib_umad kernel module is not loaded; run `modprobe ib_umad`";

fn explain_open(error: io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::EOPNOTSUPP) => NO_MODULE.to_owned(),
        Some(libc::EACCES | libc::EPERM) => {
            "no permission to open its device in /dev/infiniband; run ibmon as root".to_owned()
        }
        Some(libc::ENOENT) => {
            "its device is missing from /dev/infiniband; in a container, pass it in".to_owned()
        }
        Some(libc::EINVAL) => {
            "libibumad finds no umad device for it; is its number above 63?".to_owned()
        }
        _ => format!("it cannot be opened: {error}"),
    }
}

struct UmadTransport {
    smi: UmadPort,
    /// For counter queries, where `smi` cannot send them.
    gsi: Option<UmadPort>,
    smp_agent: c_int,
    pma_agent: c_int,
    pkeys: Vec<u16>,
    pkey_index: u16,
    sl: u8,
}

fn lost(error: io::Error) -> PortLost {
    PortLost(format!("the adapter is gone: {error}"))
}

impl Transport for UmadTransport {
    fn send(
        &mut self,
        to: Destination,
        packet: &Packet,
        timeout: Duration,
    ) -> Result<(), SendError> {
        let target = match to {
            Destination::Directed => Target {
                lid: 0xFFFF,
                qp: 0,
                qkey: 0,
                sl: 0,
                pkey_index: 0,
            },
            Destination::Pma(lid) => Target {
                lid: lid.get(),
                qp: 1,
                qkey: Redirect::WELL_KNOWN_QKEY,
                sl: self.sl,
                pkey_index: self.pkey_index,
            },
            Destination::Redirected(Redirect {
                lid,
                qp,
                qkey,
                sl,
                pkey,
            }) => {
                let pkey_index = pkey_index(&self.pkeys, pkey).ok_or_else(|| {
                    SendError::Rejected(format!(
                        "redirected to partition {pkey:#06x}, which this port is not in"
                    ))
                })?;
                Target {
                    lid: lid.get(),
                    qp,
                    qkey,
                    sl,
                    pkey_index,
                }
            }
        };
        let (port, agent) = match to {
            Destination::Directed => (&mut self.smi, self.smp_agent),
            _ => (self.gsi.as_mut().unwrap_or(&mut self.smi), self.pma_agent),
        };
        match port.send(agent, target, packet, timeout) {
            Ok(()) => Ok(()),
            Err(error) => match error.raw_os_error() {
                // As good as lost on the wire: its deadline deals with it.
                Some(libc::EINTR | libc::EAGAIN | libc::ENOMEM) => Ok(()),
                Some(libc::EINVAL) => Err(SendError::Rejected(error.to_string())),
                _ => Err(SendError::Lost(lost(error))),
            },
        }
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Received>, PortLost> {
        let arrival = match &mut self.gsi {
            None => self.smi.receive(wait),
            Some(gsi) => match ffi::wait_for_either([&self.smi, gsi], wait).map_err(lost)? {
                Some(0) => self.smi.receive(Duration::ZERO),
                Some(_) => gsi.receive(Duration::ZERO),
                None => Ok(None),
            },
        };
        Ok(arrival.map_err(lost)?.and_then(interpret))
    }

    fn now(&self) -> Duration {
        uptime()
    }
}

/// Past `length`, the buffer holds whatever was there before.
fn interpret(arrival: Arrival) -> Option<Received> {
    if arrival.timed_out {
        return Some(Received::TimedOut(transaction_id(&arrival.packet)));
    }
    (arrival.length >= MAD_SIZE).then_some(Received::Reply(arrival.packet))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stale_bytes_are_never_taken_for_a_reply() {
        let arrival = |length, timed_out| Arrival {
            packet: Packet([1; MAD_SIZE]),
            length,
            timed_out,
        };
        assert!(matches!(
            interpret(arrival(24, true)),
            Some(Received::TimedOut(0x0101_0101))
        ));
        assert!(interpret(arrival(24, false)).is_none());
        assert!(matches!(
            interpret(arrival(256, false)),
            Some(Received::Reply(_))
        ));
    }
}

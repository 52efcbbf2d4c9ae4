//! An open umad port.

use std::{
    ffi::{CString, c_int, c_void},
    io, ptr,
    time::Duration,
};

use super::{MAD_SIZE, Packet, sys};

/// The umad header is 56 bytes until a port has been opened, and 64 after.
const MAX_HEADER_SIZE: usize = 64;

#[repr(C, align(8))]
struct Buffer([u8; MAX_HEADER_SIZE + MAD_SIZE]);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Target {
    pub lid: u16,
    pub qp: u32,
    pub qkey: u32,
    pub sl: u8,
    pub pkey_index: u16,
}

/// A reply, or a request of ours that the kernel hands back because it timed out.
pub(crate) struct Arrival {
    pub packet: Packet,
    pub length: usize,
    pub timed_out: bool,
}

pub(crate) struct UmadPort {
    id: c_int,
    agents: Vec<c_int>,
    buffer: Box<Buffer>,
}

fn milliseconds(duration: Duration) -> c_int {
    duration
        .as_micros()
        .div_ceil(1000)
        .try_into()
        .unwrap_or(c_int::MAX)
}

impl UmadPort {
    pub fn open(device: &str, port: u8) -> io::Result<Self> {
        let device = CString::new(device)?;
        // SAFETY: `device` is a C string.
        let id = unsafe { sys::umad_open_port(device.as_ptr(), port.into()) };
        match -id {
            // -EIO stands for any failure of open(2).
            libc::EIO => return Err(io::Error::last_os_error()),
            code @ 1.. => return Err(io::Error::from_raw_os_error(code)),
            _ => {}
        }
        let port = Self {
            id,
            agents: Vec::new(),
            buffer: Box::new(Buffer([0; _])),
        };
        // SAFETY: it only reads a global.
        if unsafe { sys::umad_size() } > MAX_HEADER_SIZE {
            return Err(io::Error::other(
                "this libibumad's header is larger than any known",
            ));
        }
        Ok(port)
    }

    /// Registers a client of that management class, and returns its agent id.
    pub fn register(&mut self, class: u8) -> io::Result<c_int> {
        // SAFETY: a null method mask is allowed. Any other would claim a local SM's requests.
        let agent = unsafe { sys::umad_register(self.id, class.into(), 1, 0, ptr::null_mut()) };
        if agent < 0 {
            return Err(io::Error::last_os_error());
        }
        self.agents.push(agent);
        Ok(agent)
    }

    fn umad(&mut self) -> *mut c_void {
        self.buffer.0.as_mut_ptr().cast()
    }

    /// Sends once: the kernel's own retries could carry out a Set twice.
    pub fn send(
        &mut self,
        agent: c_int,
        to: Target,
        packet: &Packet,
        timeout: Duration,
    ) -> io::Result<()> {
        self.buffer.0.fill(0);
        let umad = self.umad();
        // With a timeout of 0 the kernel would drop the reply.
        let timeout = milliseconds(timeout).max(1);
        // SAFETY: the buffer holds a umad header and one MAD.
        let status = unsafe {
            sys::umad_set_addr(
                umad,
                to.lid.into(),
                to.qp as c_int,
                to.sl.into(),
                to.qkey as c_int,
            );
            sys::umad_set_pkey(umad, to.pkey_index.into());
            sys::umad_get_mad(umad)
                .cast::<[u8; MAD_SIZE]>()
                .write(packet.0);
            sys::umad_send(self.id, agent, umad, MAD_SIZE as c_int, timeout, 0)
        };
        if status < 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(())
        }
    }

    /// `None` if nothing came in time, or a signal cut the wait short.
    pub fn receive(&mut self, wait: Duration) -> io::Result<Option<Arrival>> {
        let umad = self.umad();
        let mut length = MAD_SIZE as c_int;
        // SAFETY: the buffer holds a umad header and `length` bytes.
        let status = unsafe { sys::umad_recv(self.id, umad, &mut length, milliseconds(wait)) };
        if status < 0 {
            let error = io::Error::last_os_error();
            let is_quiet = matches!(-status, libc::ETIMEDOUT | libc::EAGAIN)
                || error.kind() == io::ErrorKind::Interrupted;
            return if is_quiet { Ok(None) } else { Err(error) };
        }
        // SAFETY: as above.
        let (bytes, status) = unsafe {
            (
                sys::umad_get_mad(umad).cast::<[u8; MAD_SIZE]>().read(),
                sys::umad_status(umad),
            )
        };
        Ok(Some(Arrival {
            packet: Packet(bytes),
            length: length.max(0) as usize,
            timed_out: status != 0,
        }))
    }
}

impl Drop for UmadPort {
    fn drop(&mut self) {
        // SAFETY: the port and its agents are ours, and are not used again.
        unsafe {
            for &agent in &self.agents {
                sys::umad_unregister(self.id, agent);
            }
            sys::umad_close_port(self.id);
        }
    }
}

/// Waits until either port has something to read or has failed, and says which.
pub(crate) fn wait_for_either(ports: [&UmadPort; 2], wait: Duration) -> io::Result<Option<usize>> {
    // SAFETY: the ports are open.
    let descriptors = ports.map(|port| unsafe { sys::umad_get_fd(port.id) });
    let mut polled = descriptors.map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: the array has the two entries that poll(2) is told of.
    if unsafe { libc::poll(polled.as_mut_ptr(), 2, milliseconds(wait)) } < 0 {
        let error = io::Error::last_os_error();
        return if error.kind() == io::ErrorKind::Interrupted {
            Ok(None)
        } else {
            Err(error)
        };
    }
    Ok(polled.iter().position(|entry| entry.revents != 0))
}

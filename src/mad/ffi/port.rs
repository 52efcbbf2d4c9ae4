//! An open umad port, through which the kernel sends and receives MADs.

use std::{
    ffi::{CString, c_int, c_void},
    io, ptr,
    time::Duration,
};

use super::{MAD_SIZE, Packet, sys};

/// The umad header is 56 bytes until a port has been opened, and 64 after.
const MAX_HEADER_SIZE: usize = 64;

const CLASS_VERSION: c_int = 1;
/// ibmon's MADs are single packets, so it has no use for the multi-packet protocol.
const NO_RMPP: u8 = 0;

/// What libibumad calls a umad: its header, and then one MAD.
#[repr(C, align(8))]
struct Buffer {
    bytes: [u8; MAX_HEADER_SIZE + MAD_SIZE],
}

/// Where a MAD is sent.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Address {
    pub lid: u16,
    /// The queue pair at that LID.
    pub qp: u32,
    pub qkey: u32,
    /// The service level.
    pub sl: u8,
    /// The entry of the local port's P_Key table to send with.
    pub pkey_index: u16,
}

/// A reply, or a request of ours that the kernel hands back because it timed out.
pub(crate) struct Arrival {
    pub packet: Packet,
    /// How many of the packet's bytes were received.
    pub length: usize,
    pub timed_out: bool,
}

/// A local port that is open. Dropping it closes it.
pub(crate) struct UmadPort {
    id: c_int,
    /// The IDs that `register` has returned.
    agents: Vec<c_int>,
    buffer: Box<Buffer>,
}

impl UmadPort {
    pub fn open(device: &str, port: u8) -> io::Result<Self> {
        let device = CString::new(device)?;
        // SAFETY: `device` is a C string.
        let id = unsafe { sys::umad_open_port(device.as_ptr(), port.into()) };
        if id == -libc::EIO {
            // It stands for any failure of open(2), whose own code is still in errno.
            return Err(io::Error::last_os_error());
        }
        if id < 0 {
            return Err(io::Error::from_raw_os_error(-id));
        }
        let port = Self {
            id,
            agents: Vec::new(),
            buffer: Box::new(Buffer { bytes: [0; _] }),
        };
        // A program that ibmon starts must not inherit control of the fabric.
        // SAFETY: the port is open, and the call only sets a flag of its descriptor.
        unsafe { libc::fcntl(sys::umad_get_fd(id), libc::F_SETFD, libc::FD_CLOEXEC) };
        // SAFETY: it only reads a global.
        if unsafe { sys::umad_size() } > MAX_HEADER_SIZE {
            return Err(io::Error::other(
                "this libibumad's header is larger than any known",
            ));
        }
        Ok(port)
    }

    /// Registers a client of that management class, and returns its agent ID.
    pub fn register(&mut self, class: u8) -> io::Result<c_int> {
        // Any other mask would claim the requests that are meant for a local subnet manager.
        let no_methods = ptr::null_mut();
        // SAFETY: a null method mask is allowed.
        let agent = unsafe {
            sys::umad_register(self.id, class.into(), CLASS_VERSION, NO_RMPP, no_methods)
        };
        if agent < 0 {
            return Err(io::Error::last_os_error());
        }
        self.agents.push(agent);
        Ok(agent)
    }

    fn umad(&mut self) -> *mut c_void {
        self.buffer.bytes.as_mut_ptr().cast()
    }

    /// The kernel repeats the request after each `timeout` without a reply, `retries` times at
    /// most.
    pub fn send(
        &mut self,
        agent: c_int,
        to: Address,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        self.buffer.bytes.fill(0);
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
            let mad = sys::umad_get_mad(umad).cast::<[u8; MAD_SIZE]>();
            mad.write(*packet.bytes());
            sys::umad_send(
                self.id,
                agent,
                umad,
                MAD_SIZE as c_int,
                timeout,
                retries as c_int,
            )
        };
        if status < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }

    /// `None` if nothing came in time, or a signal cut the wait short.
    pub fn receive(&mut self, wait: Duration) -> io::Result<Option<Arrival>> {
        let umad = self.umad();
        let mut length = MAD_SIZE as c_int;
        // SAFETY: the buffer holds a umad header and `length` bytes.
        let status = unsafe { sys::umad_recv(self.id, umad, &mut length, milliseconds(wait)) };
        if status < 0 {
            let error = io::Error::last_os_error();
            let nothing_came = matches!(-status, libc::ETIMEDOUT | libc::EAGAIN);
            if nothing_came || error.kind() == io::ErrorKind::Interrupted {
                return Ok(None);
            }
            return Err(error);
        }
        // SAFETY: the buffer holds a umad header and one MAD.
        let bytes = unsafe { sys::umad_get_mad(umad).cast::<[u8; MAD_SIZE]>().read() };
        // SAFETY: as above.
        let umad_status = unsafe { sys::umad_status(umad) };
        Ok(Some(Arrival {
            packet: Packet::from_bytes(bytes),
            length: length.max(0) as usize,
            timed_out: umad_status != 0,
        }))
    }

    /// An entry for poll(2) that waits for something to read.
    fn poll_entry(&self) -> libc::pollfd {
        libc::pollfd {
            // SAFETY: the port is open.
            fd: unsafe { sys::umad_get_fd(self.id) },
            events: libc::POLLIN,
            revents: 0,
        }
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

/// Which of two ports has something to read, or has failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ready {
    First,
    Second,
    Neither,
}

/// Waits at most `wait` for either port. If both are ready, it names the first.
pub(crate) fn wait_for_either(
    first: &UmadPort,
    second: &UmadPort,
    wait: Duration,
) -> io::Result<Ready> {
    let mut entries = [first.poll_entry(), second.poll_entry()];
    // SAFETY: the array has the two entries that poll(2) is told of.
    if unsafe { libc::poll(entries.as_mut_ptr(), 2, milliseconds(wait)) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() == io::ErrorKind::Interrupted {
            return Ok(Ready::Neither);
        }
        return Err(error);
    }
    if entries[0].revents != 0 {
        Ok(Ready::First)
    } else if entries[1].revents != 0 {
        Ok(Ready::Second)
    } else {
        Ok(Ready::Neither)
    }
}

/// Rounds up, so that a short wait does not become none at all.
fn milliseconds(duration: Duration) -> c_int {
    let milliseconds = duration.as_micros().div_ceil(1000);
    milliseconds.try_into().unwrap_or(c_int::MAX)
}

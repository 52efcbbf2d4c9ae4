//! This host's RDMA devices, as libibumad lists them.

use std::{
    ffi::{CStr, CString, c_char},
    io, slice,
};

use super::sys;

/// What ibmon needs of libibumad's `umad_ca_t`.
#[derive(Debug, Clone)]
pub(crate) struct Device {
    pub node_guid: u64,
    pub ports: Vec<DevicePort>,
}

/// What ibmon needs of libibumad's `umad_port_t`.
#[derive(Debug, Clone)]
pub(crate) struct DevicePort {
    pub number: u8,
    pub guid: u64,
    /// As sysfs spells it, such as `InfiniBand` or `Ethernet`.
    pub link_layer: String,
    /// PortInfo's PortState.
    pub state: u32,
    /// PortInfo's PortPhysicalState.
    pub phys_state: u32,
    /// PortInfo's CapabilityMask.
    pub capabilities: u32,
    /// The P_Key table: the partitions that the port is in.
    pub pkeys: Vec<u16>,
}

/// `umad_get_cas_names` would stop at 32 devices, and invent one on a host that has none.
pub(crate) fn device_names() -> Vec<String> {
    let mut names = Vec::new();
    // SAFETY: the list is ours until it is freed, and each name in it is a C string.
    unsafe {
        let head = sys::umad_get_ca_device_list();
        let mut next = head;
        while let Some(node) = next.as_ref() {
            names.push(CStr::from_ptr(node.ca_name).to_string_lossy().into_owned());
            next = node.next;
        }
        sys::umad_free_ca_device_list(head);
    }
    names
}

/// Reads the device with that name.
pub(crate) fn device(name: &str) -> io::Result<Device> {
    let name = CString::new(name)?;
    let mut ca = sys::umad_ca_t::default();
    // SAFETY: `name` is a C string, and `ca` is there to be filled in.
    let status = unsafe { sys::umad_get_ca(name.as_ptr(), &mut ca) };
    if status < 0 {
        return Err(io::Error::from_raw_os_error(-status));
    }
    let mut device = Device {
        node_guid: u64::from_be(ca.node_guid),
        ports: Vec::new(),
    };
    // SAFETY: each entry of `ports` is null or valid, until the release.
    unsafe {
        for entry in ca.ports {
            if let Some(port) = entry.as_ref() {
                device.ports.push(copy_port(port));
            }
        }
        sys::umad_release_ca(&mut ca);
    }
    Ok(device)
}

/// # Safety
///
/// `port` must come from libibumad, and must not have been released.
unsafe fn copy_port(port: &sys::umad_port_t) -> DevicePort {
    let pkeys = if port.pkeys.is_null() {
        Vec::new()
    } else {
        // SAFETY: libibumad has allocated `pkeys_size` entries.
        unsafe { slice::from_raw_parts(port.pkeys, port.pkeys_size as usize) }.to_vec()
    };
    DevicePort {
        number: port.portnum as u8,
        guid: u64::from_be(port.port_guid),
        link_layer: text_before_nul(&port.link_layer),
        state: port.state,
        phys_state: port.phys_state,
        capabilities: u32::from_be(port.capmask),
        pkeys,
    }
}

fn text_before_nul(chars: &[c_char]) -> String {
    chars
        .iter()
        // `c_char` is signed on some processors, and unsigned on others.
        .map(|c| u8::from_ne_bytes(c.to_ne_bytes()))
        .take_while(|&byte| byte != 0)
        .map(char::from)
        .collect()
}

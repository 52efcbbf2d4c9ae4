//! This host's RDMA devices, as libibumad lists them.

use std::{
    ffi::{CStr, CString, c_char},
    io, slice,
};

use super::sys;

#[derive(Debug, Clone)]
pub(crate) struct Device {
    pub node_guid: u64,
    pub ports: Vec<DevicePort>,
}

#[derive(Debug, Clone)]
pub(crate) struct DevicePort {
    pub number: u8,
    pub guid: u64,
    pub link_layer: String,
    pub phys_state: u32,
    pub capabilities: u32,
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

pub(crate) fn device(name: &str) -> io::Result<Device> {
    let name = CString::new(name)?;
    let mut ca = sys::umad_ca_t::default();
    // SAFETY: on success each entry of `ports` is null or valid, until the release.
    unsafe {
        let status = sys::umad_get_ca(name.as_ptr(), &mut ca);
        if status < 0 {
            return Err(io::Error::from_raw_os_error(-status));
        }
        let ports = ca
            .ports
            .iter()
            .filter_map(|port| port.as_ref())
            .map(|port| DevicePort {
                number: port.portnum as u8,
                guid: u64::from_be(port.port_guid),
                link_layer: text(&port.link_layer),
                phys_state: port.phys_state,
                capabilities: u32::from_be(port.capmask),
                pkeys: match port.pkeys.is_null() {
                    true => Vec::new(),
                    false => slice::from_raw_parts(port.pkeys, port.pkeys_size as usize).to_vec(),
                },
            });
        let device = Device {
            node_guid: u64::from_be(ca.node_guid),
            ports: ports.collect(),
        };
        sys::umad_release_ca(&mut ca);
        Ok(device)
    }
}

fn text(chars: &[c_char]) -> String {
    chars
        .iter()
        .take_while(|&&c| c != 0)
        .map(|c| char::from(c.to_ne_bytes()[0]))
        .collect()
}

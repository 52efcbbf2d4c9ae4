//! The few files of sysfs that are read without libibumad, which reads a whole device or nothing.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::OwnPort;
use crate::model::{Guid, PortId, PortState, Source};

pub(super) fn device_directory(name: &str) -> PathBuf {
    Path::new("/sys/class/infiniband").join(name)
}

fn port_directory(source: &Source) -> PathBuf {
    device_directory(&source.ca).join(format!("ports/{}", source.port))
}

/// From `0c42:a103:0000:0010`, or from a GID, whose last four groups are its port's GUID.
pub(crate) fn guid_in_file(path: &Path) -> Option<Guid> {
    const GUID_DIGITS: usize = 16;
    let digits = fs::read_to_string(path).ok()?.trim().replace(':', "");
    let start = digits.len().checked_sub(GUID_DIGITS)?;
    let guid = Guid::from_hex(digits.get(start..)?)?;
    Guid::non_zero(guid.get())
}

/// The kernel has the GUIDs at hand, so this works on an adapter that hangs.
pub(super) fn ports_of(name: &str) -> Vec<OwnPort> {
    let device = device_directory(name);
    let guid_or_zero = |path: PathBuf| guid_in_file(&path).unwrap_or(Guid::from(0));
    let node_guid = guid_or_zero(device.join("node_guid"));
    let entries = fs::read_dir(device.join("ports")).into_iter().flatten();
    let mut numbers: Vec<u8> = entries
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    numbers.sort_unstable();

    let identify = |port| {
        let ca = name.to_owned();
        let source = Source { ca, port };
        OwnPort {
            guid: guid_or_zero(port_directory(&source).join("gids/0")),
            id: PortId {
                guid: node_guid,
                port,
            },
            source,
        }
    };
    numbers.into_iter().map(identify).collect()
}

/// It is a firmware command.
pub(super) fn port_state(source: &Source) -> Option<PortState> {
    let text = fs::read_to_string(port_directory(source).join("state")).ok()?;
    let (code, _name) = text.split_once(':')?;
    PortState::from_code(code.parse::<u32>().ok()?)
}

/// One entry of a port's P_Key table. It is a firmware command.
pub(super) fn pkey(source: &Source, index: u16) -> Option<u16> {
    let text = fs::read_to_string(port_directory(source).join(format!("pkeys/{index}"))).ok()?;
    u16::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
}

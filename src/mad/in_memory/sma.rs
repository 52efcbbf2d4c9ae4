//! What a simulated device's subnet management agent answers.
//!
//! The offsets are those of libibmad's `fields.c`. Each line names the field that it writes.

use super::{
    device::{Device, SimSm},
    layout::{STATUS_BAD_FIELD, STATUS_SUCCESS, STATUS_UNSUPPORTED, nibbles, put},
    port::{STATE_DOWN, SimPort},
};
use crate::model::{NodeKind, Speed};

const NODE_DESCRIPTION: u16 = 0x10;
pub(super) const NODE_INFO: u16 = 0x11;
const SWITCH_INFO: u16 = 0x12;
pub(super) const PORT_INFO: u16 = 0x15;
const PKEY_TABLE: u16 = 0x16;
const SL_TO_VL_TABLE: u16 = 0x17;
const LINEAR_FORWARDING_TABLE: u16 = 0x19;
pub(super) const SM_INFO: u16 = 0x20;
const MELLANOX_PRIVATE_TABLES: u16 = 0xFF10;
const MELLANOX_GENERAL_INFO: u16 = 0xFF17;
const MELLANOX_ADAPTIVE_ROUTING: u16 = 0xFF20;
const MELLANOX_EXTENDED_PORT_INFO: u16 = 0xFF90;

/// Fills in the attribute's 64 bytes, and returns the status. The SMP came in by port `arrival`.
pub(super) fn answer(
    device: &Device,
    arrival: u8,
    attribute: u16,
    modifier: u32,
    data: &mut [u8],
) -> u16 {
    // An adapter answers for the port that it is asked through.
    let port_meant = |number: u32| match device.is_switch() {
        true => &device.ports[usize::from(number as u8)],
        false => &device.ports[usize::from(arrival)],
    };
    match attribute {
        NODE_DESCRIPTION => node_description(device, data),
        NODE_INFO => node_info(device, arrival, data),
        SWITCH_INFO => switch_info(device, data),
        LINEAR_FORWARDING_TABLE => forwarding_block(device, modifier, data),
        PKEY_TABLE => pkey_block(port_meant(modifier >> 16), modifier as u16, data),
        SL_TO_VL_TABLE => put(&mut data[0..8], port_meant(modifier).sl_to_vl),
        // That of a real Quantum-2.
        MELLANOX_GENERAL_INFO => put(&mut data[0..4], 0xA02D_3775_u32),
        MELLANOX_PRIVATE_TABLES => data[3] = device.has_private_tables_on.into(),
        MELLANOX_ADAPTIVE_ROUTING => adaptive_routing(device.adaptive_levels, data),
        SM_INFO => match device.sm {
            Some(sm) => sm_info(sm, device.port_guid(arrival), data),
            None => return STATUS_UNSUPPORTED,
        },
        PORT_INFO | MELLANOX_EXTENDED_PORT_INFO => {
            let number = modifier as u8;
            let Some(port) = device.ports.get(usize::from(number)) else {
                return STATUS_BAD_FIELD;
            };
            if attribute == PORT_INFO {
                port_info(device, port, number, arrival, data);
            } else {
                mellanox_extended_port_info(port, data);
            }
        }
        _ => return STATUS_UNSUPPORTED,
    }
    STATUS_SUCCESS
}

fn node_description(device: &Device, data: &mut [u8]) {
    let length = device.description.len().min(data.len());
    data[..length].copy_from_slice(&device.description[..length]);
}

fn node_info(device: &Device, arrival: u8, data: &mut [u8]) {
    let node_type = match device.kind {
        NodeKind::Ca => 1,
        NodeKind::Switch => 2,
        NodeKind::Router => 3,
    };
    data[2] = node_type; // NodeType
    data[3] = device.port_count(); // NumPorts
    put(&mut data[4..12], device.system_guid); // SystemImageGUID
    put(&mut data[12..20], device.guid); // NodeGUID
    put(&mut data[20..28], device.port_guid(arrival)); // PortGUID
    put(&mut data[28..30], 128_u16); // PartitionCap
    put(&mut data[30..32], device.device_id); // DeviceID
    data[36] = arrival; // LocalPortNum
    put(&mut data[37..40], device.vendor_id); // VendorID
}

fn switch_info(device: &Device, data: &mut [u8]) {
    let top_lid = device.routes.keys().max().copied().unwrap_or(0);
    put(&mut data[6..8], top_lid); // LinearFDBTop
    put(&mut data[14..16], 32_u16); // PartitionEnforcementCap
    data[16] = 0xC0; // Inbound and outbound EnforcementCap
}

fn pkey_block(port: &SimPort, block: u16, data: &mut [u8]) {
    let pkeys = port.pkeys.iter().skip(32 * usize::from(block));
    for (entry, &pkey) in data.chunks_mut(2).zip(pkeys) {
        put(entry, pkey);
    }
}

fn adaptive_routing(levels: u16, data: &mut [u8]) {
    if levels != 0 {
        put(&mut data[0..4], 0x1000_0001_u32); // On, and by service level
        put(&mut data[8..10], levels);
    }
}

/// One byte, the exit port, for each of the block's 64 LIDs.
fn forwarding_block(device: &Device, block: u32, data: &mut [u8]) {
    const NO_ROUTE: u8 = 0xFF;
    for (exit, lid) in data.iter_mut().zip(block * 64..) {
        *exit = device
            .routes
            .get(&(lid as u16))
            .copied()
            .unwrap_or(NO_ROUTE);
    }
}

fn sm_info(sm: SimSm, port_guid: u64, data: &mut [u8]) {
    put(&mut data[0..8], port_guid); // GUID
    put(&mut data[16..20], sm.activity); // ActCount
    data[20] = nibbles(sm.priority, sm.state); // Priority, SMState
}

fn mellanox_extended_port_info(port: &SimPort, data: &mut [u8]) {
    let fdr10_bit = if port.speed == Speed::Fdr10 { 0x01 } else { 0 };
    data[7] = fdr10_bit; // LinkSpeedSupported
    data[11] = fdr10_bit; // LinkSpeedEnabled
    data[15] = fdr10_bit; // LinkSpeedActive
}

fn port_info(device: &Device, port: &SimPort, number: u8, arrival: u8, data: &mut [u8]) {
    const EVERY_WIDTH: u8 = 0x1F;

    // A switch's external ports have no address or capabilities of their own.
    if !device.is_switch() || number == 0 {
        end_port_info(device, port, data);
    }
    let state = if port.is_up(number) {
        port.state
    } else {
        STATE_DOWN
    };
    let active = SpeedCodes::of(port.speed);
    // Every speed that is supported is enabled too.
    let possible = SpeedCodes::of(port.top_speed.unwrap_or(port.speed)).and_all_slower();

    put(&mut data[0..8], port.m_key); // M_Key
    data[28] = arrival; // LocalPortNum
    data[29] = port.enabled_widths; // LinkWidthEnabled
    data[30] = EVERY_WIDTH; // LinkWidthSupported
    data[31] = port.width_code; // LinkWidthActive
    data[32] = nibbles(possible.base, state); // LinkSpeedSupported, PortState
    data[33] = nibbles(port.phys_state(number), 0); // PortPhysicalState
    data[35] = nibbles(active.base, possible.base); // LinkSpeedActive, LinkSpeedEnabled
    data[36] = nibbles(port.mtu_code, 0); // NeighborMTU
    data[37] = nibbles(4, 0); // VLCap
    data[41] = port.mtu_cap_code; // MTUCap
    data[42] = port.hoq_life; // HOQLife
    let enforcement = if port.enforces_partitions { 0b1100 } else { 0 };
    data[43] = nibbles(port.lanes_code, enforcement); // OperationalVLs, PartitionEnforcement
    for (field, count) in data[44..50].chunks_mut(2).zip(port.violations) {
        put(field, count); // M_KeyViolations, P_KeyViolations, Q_KeyViolations
    }
    data[56] = (active.ext2 << 5) | (possible.ext2 << 3) | possible.ext2; // LinkSpeedExt2
    data[62] = nibbles(active.ext, possible.ext); // LinkSpeedExtActive, LinkSpeedExtSupported
    data[63] = possible.ext; // LinkSpeedExtEnabled
}

fn end_port_info(device: &Device, port: &SimPort, data: &mut [u8]) {
    const IS_SM: u32 = 0x0002;
    const MAPS_SERVICE_LEVELS: u32 = 0x0040;
    const HAS_EXTENDED_SPEEDS: u32 = 0x4000;
    const HAS_MASK2: u32 = 0x8000;
    /// 2X, HDR, NDR, the LinkSpeedExt2 fields, and XDR.
    const MASK2: u16 = 0x1C30;

    let mut mask = MAPS_SERVICE_LEVELS | HAS_EXTENDED_SPEEDS | HAS_MASK2;
    if device.sm.is_some() {
        mask |= IS_SM;
    }
    put(&mut data[16..18], port.lid); // LID
    put(&mut data[20..24], mask); // CapabilityMask
    data[34] = port.protection_level << 6 | port.lmc; // M_KeyProtectBits, LMC
    put(&mut data[60..62], MASK2); // CapabilityMask2
}

/// The values of LinkSpeed, LinkSpeedExt and LinkSpeedExt2.
#[derive(Clone, Copy)]
struct SpeedCodes {
    base: u8,
    ext: u8,
    ext2: u8,
}

impl SpeedCodes {
    /// The lower fields keep plausible values on a faster link.
    fn of(speed: Speed) -> Self {
        let codes = |base, ext, ext2| Self { base, ext, ext2 };
        match speed {
            Speed::Sdr => codes(1, 0, 0),
            Speed::Ddr => codes(2, 0, 0),
            Speed::Qdr | Speed::Fdr10 => codes(4, 0, 0),
            Speed::Fdr => codes(4, 1, 0),
            Speed::Edr => codes(4, 2, 0),
            Speed::Hdr => codes(4, 4, 0),
            Speed::Ndr => codes(4, 8, 0),
            Speed::Xdr => codes(4, 8, 1),
        }
    }

    /// Turns each code into a mask of its bit and all lower ones.
    fn and_all_slower(self) -> Self {
        let mask_up_to = |bit: u8| (bit * 2).saturating_sub(1);
        Self {
            base: mask_up_to(self.base),
            ext: mask_up_to(self.ext),
            ext2: mask_up_to(self.ext2),
        }
    }
}

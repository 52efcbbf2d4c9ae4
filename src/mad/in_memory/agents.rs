//! What a device answers, by the offsets of the specification.

use super::world::{Device, Jack};
use crate::model::{
    Counter::{self, *},
    NodeKind, Speed,
};

pub(super) const UNSUPPORTED: u16 = 0x0C;
const BAD_FIELD: u16 = 0x1C;

/// Each counter's offset, size and reset bit in PortCounters. The 4-bit ones share byte 19.
const NARROW: &[(Counter, usize, usize, u32)] = &[
    (SymbolErrors, 4, 2, 0),
    (LinkErrorRecovery, 6, 1, 1),
    (LinkDowned, 7, 1, 2),
    (RcvErrors, 8, 2, 3),
    (RcvRemotePhysicalErrors, 10, 2, 4),
    (RcvSwitchRelayErrors, 12, 2, 5),
    (XmitDiscards, 14, 2, 6),
    (XmitConstraintErrors, 16, 1, 7),
    (RcvConstraintErrors, 17, 1, 8),
    (LocalLinkIntegrityErrors, 19, 0, 9),
    (ExcessiveBufferOverruns, 19, 0, 10),
    (Vl15Dropped, 22, 2, 11),
    (XmitData, 24, 4, 12),
    (RcvData, 28, 4, 13),
    (XmitPkts, 32, 4, 14),
    (RcvPkts, 36, 4, 15),
    (XmitWait, 40, 4, 16),
    (Qp1Dropped, 20, 2, 17),
];

/// PortCountersExtended, from byte 8.
#[rustfmt::skip]
const WIDE: &[Counter] = &[
    XmitData, RcvData, XmitPkts, RcvPkts, UnicastXmitPkts, UnicastRcvPkts, MulticastXmitPkts, MulticastRcvPkts,
    SymbolErrors, LinkErrorRecovery, LinkDowned, RcvErrors, RcvRemotePhysicalErrors, RcvSwitchRelayErrors,
    XmitDiscards, XmitConstraintErrors, RcvConstraintErrors, LocalLinkIntegrityErrors, ExcessiveBufferOverruns,
    Vl15Dropped, XmitWait, Qp1Dropped,
];

fn put(data: &mut [u8], offset: usize, size: usize, value: impl Into<u64>) {
    data[offset..offset + size].copy_from_slice(&value.into().to_be_bytes()[8 - size..]);
}

/// Fills `data` and returns the status.
pub(super) fn answer_smp(
    device: &Device,
    arrival: u8,
    attribute: u16,
    modifier: u32,
    data: &mut [u8],
) -> u16 {
    let jack = device.jacks.get((modifier & 0xFF) as usize);
    match (attribute, jack, device.sm) {
        (0x10, ..) => data[..64]
            .iter_mut()
            .zip(&device.description)
            .for_each(|(to, from)| *to = *from),
        (0x11, ..) => {
            data[2] = 1 + NodeKind::ALL
                .iter()
                .position(|&kind| kind == device.kind)
                .unwrap_or(0) as u8;
            data[3] = (device.jacks.len() - 1) as u8;
            put(data, 4, 8, device.guid);
            put(data, 12, 8, device.guid);
            put(data, 20, 8, device.port_guid(arrival));
            put(data, 30, 2, device.device_id);
            data[36] = arrival;
            put(data, 37, 3, 0x2C9_u32);
        }
        (0x12, ..) => put(data, 6, 2, device.routes.keys().max().copied().unwrap_or(0)),
        (0x15, Some(jack), _) => port_info(device, jack, modifier as u8, arrival, data),
        (0x19, ..) => {
            for (byte, lid) in data[..64].iter_mut().zip(modifier * 64..) {
                *byte = device.routes.get(&(lid as u16)).copied().unwrap_or(0xFF);
            }
        }
        (0x20, _, Some((state, priority, activity))) => {
            put(data, 0, 8, device.port_guid(arrival));
            put(data, 16, 4, activity);
            data[20] = priority << 4 | state;
        }
        (0xFF90, Some(jack), _) => [7, 11, 15]
            .into_iter()
            .for_each(|at| data[at] = (jack.speed == Speed::Fdr10).into()),
        (0x15 | 0xFF90, None, _) => return BAD_FIELD,
        _ => return UNSUPPORTED,
    }
    0
}

/// The three speed fields. The lower ones keep plausible values on a faster link.
fn speed_codes(speed: Speed) -> [u8; 3] {
    match speed {
        Speed::Sdr => [1, 0, 0],
        Speed::Ddr => [2, 0, 0],
        Speed::Qdr | Speed::Fdr10 => [4, 0, 0],
        Speed::Fdr => [4, 1, 0],
        Speed::Edr => [4, 2, 0],
        Speed::Hdr => [4, 4, 0],
        Speed::Ndr => [4, 8, 0],
        Speed::Xdr => [4, 8, 1],
    }
}

fn port_info(device: &Device, jack: &Jack, number: u8, arrival: u8, data: &mut [u8]) {
    put(data, 0, 8, jack.m_key);
    // A switch's external ports have no address or capabilities of their own.
    if device.kind != NodeKind::Switch || number == 0 {
        put(data, 16, 2, jack.lid);
        put(
            data,
            20,
            4,
            0xC000_u32 | if device.sm.is_some() { 2 } else { 0 },
        );
        put(data, 60, 2, 0x1C30_u16);
        data[34] = jack.lmc;
    }
    let (state, physical) = if jack.peer.is_some() || number == 0 {
        (jack.state, 5)
    } else {
        (1, 2)
    };
    let active = speed_codes(jack.speed);
    let possible =
        speed_codes(jack.top_speed.unwrap_or(jack.speed)).map(|code| (code * 2).saturating_sub(1));
    data[28..34].copy_from_slice(&[
        arrival,
        jack.enabled_widths,
        0x1F,
        jack.width_code,
        possible[0] << 4 | state,
        physical << 4,
    ]);
    data[35] = active[0] << 4 | possible[0];
    data[56] = active[2] << 5 | possible[2] << 3 | possible[2];
    data[62..64].copy_from_slice(&[active[1] << 4 | possible[1], possible[1]]);
}

/// Fills `data`, which holds the request's, and returns the status.
pub(super) fn answer_pma(
    device: &mut Device,
    is_set: bool,
    attribute: u16,
    data: &mut [u8],
) -> u16 {
    let Some(jack) = device.jacks.get_mut(usize::from(data[1])) else {
        return BAD_FIELD;
    };
    match attribute {
        0x01 => {
            put(data, 2, 2, device.pma.0);
            put(data, 4, 4, device.pma.1 << 5 | 0x12);
        }
        // A tick of 8 byte times.
        0x10 => data[2] = 7,
        0x12 => {
            let selected = u32::from_be_bytes([0, data[18], data[2], data[3]]);
            for &(counter, offset, size, bit) in NARROW {
                if is_set && selected >> bit & 1 == 1 {
                    jack.narrow[counter as usize] = 0;
                    jack.wide[counter as usize] *= u64::from(!device.shares_counters);
                }
                put(data, offset, size, jack.narrow[counter as usize]);
            }
            let nibble = |counter: Counter| jack.narrow[counter as usize] as u8;
            data[19] = nibble(LocalLinkIntegrityErrors) << 4 | nibble(ExcessiveBufferOverruns);
        }
        0x15 => put(data, 4, 2, jack.narrow[RcvErrors as usize]),
        0x1D if device.pma.0 & 0x600 != 0 => {
            // What the capabilities do not cover holds rubbish.
            let valid = match device.pma {
                super::Pma(_, 2) => WIDE.len(),
                super::Pma(mask, _) => 4 + 4 * usize::from(mask & 0x200 != 0),
            };
            for (index, &counter) in WIDE.iter().enumerate() {
                put(
                    data,
                    8 + 8 * index,
                    8,
                    if index < valid {
                        jack.wide[counter as usize]
                    } else {
                        0xBAD
                    },
                );
            }
        }
        _ => return UNSUPPORTED,
    }
    0
}

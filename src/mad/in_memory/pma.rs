//! What a simulated device's performance management agent answers.
//!
//! The offsets are those of libibmad's `fields.c`, except that of QP1Dropped, which is OpenSM's.

use std::ops::Range;

use super::{
    device::{Device, Pma},
    layout::{STATUS_BAD_FIELD, STATUS_SUCCESS, STATUS_UNSUPPORTED, get, nibbles, put},
    port::SimPort,
};
use crate::model::Counter::{self, *};

const CLASS_PORT_INFO: u16 = 0x01;
const PORT_SAMPLES_CONTROL: u16 = 0x10;
const PORT_COUNTERS: u16 = 0x12;
const PORT_RCV_ERROR_DETAILS: u16 = 0x15;
const PORT_COUNTERS_EXTENDED: u16 = 0x1D;

/// The byte of an attribute that says which port is meant.
pub(super) const PORT_SELECT: usize = 1;

// The bits of CapabilityMask that advertise PortCountersExtended.
const EXTENDED_WITH_CASTS: u16 = 0x200;
const EXTENDED_WITHOUT_CASTS: u16 = 0x400;
/// The CapabilityMask2 that adds the error counters to it.
const EXTENDED_WITH_ERRORS: u32 = 2;

/// Where a counter is in PortCounters.
struct NarrowField {
    counter: Counter,
    bytes: Range<usize>,
}

const fn field(counter: Counter, bytes: Range<usize>) -> NarrowField {
    NarrowField { counter, bytes }
}

/// Two 4-bit counters share this byte. They have no bytes in the table, and are written apart.
const SHARED_BYTE: usize = 19;
const NO_BYTES: Range<usize> = 0..0;

/// PortCounters, in the order of the bits that select them for a reset.
const NARROW_FIELDS: &[NarrowField] = &[
    field(SymbolErrors, 4..6),
    field(LinkErrorRecovery, 6..7),
    field(LinkDowned, 7..8),
    field(RcvErrors, 8..10),
    field(RcvRemotePhysicalErrors, 10..12),
    field(RcvSwitchRelayErrors, 12..14),
    field(XmitDiscards, 14..16),
    field(XmitConstraintErrors, 16..17),
    field(RcvConstraintErrors, 17..18),
    field(LocalLinkIntegrityErrors, NO_BYTES),
    field(ExcessiveBufferOverruns, NO_BYTES),
    field(Vl15Dropped, 22..24),
    field(XmitData, 24..28),
    field(RcvData, 28..32),
    field(XmitPkts, 32..36),
    field(RcvPkts, 36..40),
    field(XmitWait, 40..44),
    field(Qp1Dropped, 20..22),
];

/// PortCountersExtended, with 8 bytes each from byte 8.
const WIDE_COUNTERS: &[Counter] = &[
    XmitData,
    RcvData,
    XmitPkts,
    RcvPkts,
    UnicastXmitPkts,
    UnicastRcvPkts,
    MulticastXmitPkts,
    MulticastRcvPkts,
    SymbolErrors,
    LinkErrorRecovery,
    LinkDowned,
    RcvErrors,
    RcvRemotePhysicalErrors,
    RcvSwitchRelayErrors,
    XmitDiscards,
    XmitConstraintErrors,
    RcvConstraintErrors,
    LocalLinkIntegrityErrors,
    ExcessiveBufferOverruns,
    Vl15Dropped,
    XmitWait,
    Qp1Dropped,
];

/// Carries out a Set. Only one of PortCounters does anything: it clears the selected counters.
pub(super) fn set(device: &mut Device, attribute: u16, data: &[u8]) {
    if attribute != PORT_COUNTERS {
        return;
    }
    let Some(port) = device.ports.get_mut(usize::from(data[PORT_SELECT])) else {
        return;
    };
    let counter_select = get(&data[2..4]);
    let counter_select2 = u64::from(data[18]);
    let selected = (counter_select2 << 16) | counter_select;
    for (bit, field) in NARROW_FIELDS.iter().enumerate() {
        if selected & (1 << bit) == 0 {
            continue;
        }
        port.narrow[field.counter as usize] = 0;
        if device.shares_counters {
            port.wide[field.counter as usize] = 0;
        }
    }
}

/// Fills in the attribute, which comes holding the request's, and returns the status.
pub(super) fn answer(device: &Device, attribute: u16, data: &mut [u8]) -> u16 {
    let Some(port) = device.ports.get(usize::from(data[PORT_SELECT])) else {
        return STATUS_BAD_FIELD;
    };
    let has_extended = device.pma.mask & (EXTENDED_WITH_CASTS | EXTENDED_WITHOUT_CASTS) != 0;
    match attribute {
        CLASS_PORT_INFO => class_port_info(device.pma, data),
        PORT_SAMPLES_CONTROL => port_samples_control(data),
        PORT_COUNTERS => port_counters(port, data),
        PORT_RCV_ERROR_DETAILS => port_rcv_error_details(port, data),
        PORT_COUNTERS_EXTENDED if has_extended => port_counters_extended(device.pma, port, data),
        _ => return STATUS_UNSUPPORTED,
    }
    STATUS_SUCCESS
}

fn class_port_info(pma: Pma, data: &mut [u8]) {
    const RESPONSE_TIME: u32 = 0x12;
    put(&mut data[2..4], pma.mask); // CapabilityMask
    put(&mut data[4..8], (pma.mask2 << 5) | RESPONSE_TIME); // CapabilityMask2, RespTimeValue
}

fn port_samples_control(data: &mut [u8]) {
    const EIGHT_BYTE_TIMES: u8 = 7;
    data[2] = EIGHT_BYTE_TIMES; // Tick
}

fn port_counters(port: &SimPort, data: &mut [u8]) {
    let value = |counter: Counter| port.narrow[counter as usize];
    for field in NARROW_FIELDS {
        put(&mut data[field.bytes.clone()], value(field.counter));
    }
    data[SHARED_BYTE] = nibbles(
        value(LocalLinkIntegrityErrors) as u8,
        value(ExcessiveBufferOverruns) as u8,
    );
}

/// Every receive error is put down to the physical layer.
fn port_rcv_error_details(port: &SimPort, data: &mut [u8]) {
    put(&mut data[4..6], port.narrow[RcvErrors as usize]); // PortLocalPhysicalErrors
}

fn port_counters_extended(pma: Pma, port: &SimPort, data: &mut [u8]) {
    const TRAFFIC_COUNTERS: usize = 4;
    const CAST_COUNTERS: usize = 4;
    /// What the capabilities do not cover holds this, to catch a reader that trusts it.
    const RUBBISH: u64 = 0xBAD;

    let valid_count = if pma.mask2 == EXTENDED_WITH_ERRORS {
        WIDE_COUNTERS.len()
    } else if pma.mask & EXTENDED_WITH_CASTS != 0 {
        TRAFFIC_COUNTERS + CAST_COUNTERS
    } else {
        TRAFFIC_COUNTERS
    };
    for (index, &counter) in WIDE_COUNTERS.iter().enumerate() {
        let value = if index < valid_count {
            wide_value(pma, port, counter)
        } else {
            RUBBISH
        };
        let offset = 8 + 8 * index;
        put(&mut data[offset..offset + 8], value);
    }
}

fn wide_value(pma: Pma, port: &SimPort, counter: Counter) -> u64 {
    const NONSENSE: u64 = 0_u64.wrapping_sub(40);

    let is_full = port.narrow[counter as usize] == u64::from(u16::MAX);
    match counter {
        SymbolErrors | LinkDowned if pma.has_false_wide_errors => 0,
        RcvErrors if pma.has_false_wide_errors && is_full => NONSENSE,
        _ => port.wide[counter as usize],
    }
}

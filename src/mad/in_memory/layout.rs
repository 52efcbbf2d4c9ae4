//! The MAD header as the simulated agents see it, and writing numbers into a reply.
//!
//! The offsets are those of libibmad's `fields.c`, and the codes are those of `umad_types.h`.

use std::ops::Range;

pub(super) const METHOD: usize = 3;
pub(super) const STATUS: Range<usize> = 4..6;
pub(super) const HOP_COUNT: usize = 7;
pub(super) const UPPER_TRANSACTION_ID: Range<usize> = 8..12;
pub(super) const ATTRIBUTE_ID: Range<usize> = 16..18;
pub(super) const MODIFIER: Range<usize> = 20..24;
pub(super) const M_KEY: Range<usize> = 24..32;
pub(super) const SMP_DATA: Range<usize> = 64..128;
pub(super) const PMA_DATA: Range<usize> = 64..256;
pub(super) const FIRST_HOP: usize = 129;

pub(super) const METHOD_SET: u8 = 0x02;
pub(super) const METHOD_GET_RESPONSE: u8 = 0x81;

pub(super) const STATUS_SUCCESS: u16 = 0;
pub(super) const STATUS_UNSUPPORTED: u16 = 0x0C;
pub(super) const STATUS_BAD_FIELD: u16 = 0x1C;
/// The direction bit of a directed-route SMP.
pub(super) const STATUS_RETURNING: u16 = 0x8000;

/// Reads a big-endian number that fills `bytes`.
pub(super) fn get(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[8 - bytes.len()..].copy_from_slice(bytes);
    u64::from_be_bytes(padded)
}

/// Writes a big-endian number that fills `bytes`.
pub(super) fn put(bytes: &mut [u8], value: impl Into<u64>) {
    let padded = value.into().to_be_bytes();
    bytes.copy_from_slice(&padded[8 - bytes.len()..]);
}

/// One byte made of two 4-bit fields.
pub(super) fn nibbles(upper: u8, lower: u8) -> u8 {
    (upper << 4) | lower
}

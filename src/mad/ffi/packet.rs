//! A MAD's bytes, read and written through libibmad's table of fields.

use std::fmt;

use super::{
    fields::{DATA_OFFSET, Field, Field64},
    sys,
};

pub(crate) const MAD_SIZE: usize = 256;

/// One MAD. Only `mad` can write to one, so no other code can make up a request of its own.
///
/// Its `Debug` shows nothing, because requests and replies can hold keys.
#[derive(Clone)]
#[repr(align(8))]
pub(crate) struct Packet([u8; MAD_SIZE]);

impl Default for Packet {
    fn default() -> Self {
        Self([0; MAD_SIZE])
    }
}

impl fmt::Debug for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Packet")
    }
}

impl Packet {
    pub(in crate::mad) fn from_bytes(bytes: [u8; MAD_SIZE]) -> Self {
        Self(bytes)
    }

    pub(in crate::mad) fn bytes(&self) -> &[u8; MAD_SIZE] {
        &self.0
    }

    pub(in crate::mad) fn bytes_mut(&mut self) -> &mut [u8; MAD_SIZE] {
        &mut self.0
    }

    /// The attribute, for a field that `fields` does not list, or that libibmad misplaces.
    pub fn data(&self) -> &[u8] {
        &self.0[DATA_OFFSET as usize..]
    }

    pub fn get(&self, field: Field) -> u32 {
        let buffer = self.0.as_ptr().cast_mut().cast();
        // SAFETY: the field lies inside the buffer, and the getter only reads it.
        unsafe { sys::mad_get_field(buffer, field.base(), field.id()) }
    }

    pub fn get64(&self, field: Field64) -> u64 {
        let buffer = self.0.as_ptr().cast_mut().cast();
        // SAFETY: as in `get`.
        unsafe { sys::mad_get_field64(buffer, field.base(), field.id()) }
    }

    pub(in crate::mad) fn set(&mut self, field: Field, value: u32) {
        let buffer = self.0.as_mut_ptr().cast();
        // SAFETY: the field lies inside the buffer.
        unsafe { sys::mad_set_field(buffer, field.base(), field.id(), value) }
    }

    pub(in crate::mad) fn set64(&mut self, field: Field64, value: u64) {
        let buffer = self.0.as_mut_ptr().cast();
        // SAFETY: as in `set`.
        unsafe { sys::mad_set_field64(buffer, field.base(), field.id(), value) }
    }
}

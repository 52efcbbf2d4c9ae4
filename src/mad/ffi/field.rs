//! A MAD's bytes, and libibmad's table of the fields in them.

use std::{ffi::c_int, fmt};

use super::sys;

pub(crate) const MAD_SIZE: usize = 256;
const DATA_OFFSET: c_int = 64;

/// libibmad checks neither a field's id nor the buffer's size. Only the constants in `fields` can
/// be made, and each of them lies inside a MAD.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Field {
    id: sys::MAD_FIELDS,
    base: c_int,
}

/// libibmad has separate accessors for 64-bit fields.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Field64 {
    id: sys::MAD_FIELDS,
    base: c_int,
}

/// One MAD. Its `Debug` shows nothing, because requests and replies can hold keys.
#[derive(Clone)]
#[repr(align(8))]
pub(crate) struct Packet(pub [u8; MAD_SIZE]);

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
    pub fn get(&self, field: Field) -> u32 {
        // SAFETY: the field lies inside the buffer, and the getter only reads it.
        unsafe { sys::mad_get_field(self.0.as_ptr().cast_mut().cast(), field.base, field.id) }
    }

    pub fn get64(&self, field: Field64) -> u64 {
        // SAFETY: as in `get`.
        unsafe { sys::mad_get_field64(self.0.as_ptr().cast_mut().cast(), field.base, field.id) }
    }

    pub fn set(&mut self, field: Field, value: u32) {
        // SAFETY: the field lies inside the buffer.
        unsafe { sys::mad_set_field(self.0.as_mut_ptr().cast(), field.base, field.id, value) }
    }

    pub fn set64(&mut self, field: Field64, value: u64) {
        // SAFETY: as in `set`.
        unsafe { sys::mad_set_field64(self.0.as_mut_ptr().cast(), field.base, field.id, value) }
    }

    /// The attribute, for the few fields that libibmad's table lacks or misplaces.
    pub fn data(&self) -> &[u8] {
        &self.0[DATA_OFFSET as usize..]
    }
}

pub(crate) mod fields {
    use super::{DATA_OFFSET, Field, Field64, sys};

    macro_rules! fields {
        ($kind:ident at $base:expr; $($name:ident)+) => {
            $(pub const $name: $kind = $kind { id: sys::$name, base: $base };)+
        };
    }

    fields! { Field at 0;
        IB_MAD_BASEVER_F IB_MAD_MGMTCLASS_F IB_MAD_CLASSVER_F IB_MAD_METHOD_F IB_MAD_RESPONSE_F
        IB_MAD_STATUS_F IB_MAD_ATTRID_F IB_MAD_ATTRMOD_F
        IB_DRSMP_STATUS_F IB_DRSMP_HOPCNT_F IB_DRSMP_DRSLID_F IB_DRSMP_DRDLID_F
    }
    fields! { Field64 at 0; IB_MAD_TRID_F IB_MAD_MKEY_F }

    fields! { Field at DATA_OFFSET;
        IB_NODE_TYPE_F IB_NODE_NPORTS_F IB_NODE_DEVID_F IB_NODE_LOCAL_PORT_F IB_NODE_VENDORID_F
        IB_SW_ENHANCED_PORT0_F IB_SW_LINEAR_FDB_TOP_F
        IB_PORT_LID_F IB_PORT_SMLID_F IB_PORT_LMC_F IB_PORT_CAPMASK_F IB_PORT_CAPMASK2_F
        IB_PORT_STATE_F IB_PORT_PHYS_STATE_F
        IB_PORT_LINK_WIDTH_ACTIVE_F IB_PORT_LINK_WIDTH_SUPPORTED_F IB_PORT_LINK_WIDTH_ENABLED_F
        IB_PORT_LINK_SPEED_ACTIVE_F IB_PORT_LINK_SPEED_SUPPORTED_F IB_PORT_LINK_SPEED_ENABLED_F
        IB_PORT_LINK_SPEED_EXT_ACTIVE_F IB_PORT_LINK_SPEED_EXT_SUPPORTED_F IB_PORT_LINK_SPEED_EXT_ENABLED_F
        IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F
        IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F
        IB_SMINFO_ACT_F IB_SMINFO_PRIO_F IB_SMINFO_STATE_F
        IB_CPI_CAPMASK_F IB_CPI_CAPMASK2_F IB_CPI_REDIRECT_SL_F IB_CPI_REDIRECT_LID_F
        IB_CPI_REDIRECT_PKEY_F IB_CPI_REDIRECT_QP_F IB_CPI_REDIRECT_QKEY_F
        IB_PC_PORT_SELECT_F IB_PC_COUNTER_SELECT_F IB_PC_COUNTER_SELECT2_F
        IB_PC_ERR_SYM_F IB_PC_LINK_RECOVERS_F IB_PC_LINK_DOWNED_F IB_PC_ERR_RCV_F IB_PC_ERR_PHYSRCV_F
        IB_PC_ERR_SWITCH_REL_F IB_PC_XMT_DISCARDS_F IB_PC_ERR_XMTCONSTR_F IB_PC_ERR_RCVCONSTR_F
        IB_PC_ERR_LOCALINTEG_F IB_PC_ERR_EXCESS_OVR_F IB_PC_VL15_DROPPED_F
        IB_PC_XMT_BYTES_F IB_PC_RCV_BYTES_F IB_PC_XMT_PKTS_F IB_PC_RCV_PKTS_F IB_PC_XMT_WAIT_F
    }
    fields! { Field64 at DATA_OFFSET;
        IB_NODE_SYSTEM_GUID_F IB_NODE_GUID_F IB_NODE_PORT_GUID_F
        IB_PC_EXT_XMT_BYTES_F IB_PC_EXT_RCV_BYTES_F IB_PC_EXT_XMT_PKTS_F IB_PC_EXT_RCV_PKTS_F
        IB_PC_EXT_XMT_UPKTS_F IB_PC_EXT_RCV_UPKTS_F IB_PC_EXT_XMT_MPKTS_F IB_PC_EXT_RCV_MPKTS_F
        IB_PC_EXT_ERR_SYM_F IB_PC_EXT_LINK_RECOVERS_F IB_PC_EXT_LINK_DOWNED_F IB_PC_EXT_ERR_RCV_F
        IB_PC_EXT_ERR_PHYSRCV_F IB_PC_EXT_ERR_SWITCH_REL_F IB_PC_EXT_XMT_DISCARDS_F
        IB_PC_EXT_ERR_XMTCONSTR_F IB_PC_EXT_ERR_RCVCONSTR_F IB_PC_EXT_ERR_LOCALINTEG_F
        IB_PC_EXT_ERR_EXCESS_OVR_F IB_PC_EXT_VL15_DROPPED_F IB_PC_EXT_XMT_WAIT_F IB_PC_EXT_QP1_DROP_F
    }
}

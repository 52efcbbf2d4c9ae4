//! The entries of libibmad's field table for the attributes that ibmon reads, under their names in
//! `mad.h`.
//!
//! libibmad checks neither a field's ID nor the buffer's size. So the constants here are the only
//! fields that can be made, and each of them lies inside a MAD.

#![allow(
    dead_code,
    reason = "an attribute is listed whole, so that any collector can read it"
)]

use std::ffi::c_int;

use super::sys;

/// The fields of the MAD header count from the MAD's first byte.
const HEADER_OFFSET: c_int = 0;
/// The fields of an attribute count from this byte of the MAD.
pub(super) const DATA_OFFSET: c_int = 64;

/// A field of at most 32 bits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Field {
    id: sys::MAD_FIELDS,
    base: c_int,
}

impl Field {
    pub(super) fn id(self) -> sys::MAD_FIELDS {
        self.id
    }

    /// The byte that the table's offset counts from.
    pub(super) fn base(self) -> c_int {
        self.base
    }
}

/// A field of 64 bits, for which libibmad has separate accessors.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Field64 {
    id: sys::MAD_FIELDS,
    base: c_int,
}

impl Field64 {
    pub(super) fn id(self) -> sys::MAD_FIELDS {
        self.id
    }

    /// The byte that the table's offset counts from.
    pub(super) fn base(self) -> c_int {
        self.base
    }
}

/// Declares a constant of that type and base for each name.
macro_rules! fields {
    ($kind:ident at $base:expr; $($name:ident)+) => {
        $(pub const $name: $kind = $kind { id: sys::$name, base: $base };)+
    };
}

// The common header, and that of a directed-route SMP.
fields! { Field at HEADER_OFFSET;
    IB_MAD_BASEVER_F IB_MAD_MGMTCLASS_F IB_MAD_CLASSVER_F IB_MAD_METHOD_F IB_MAD_RESPONSE_F
    IB_MAD_STATUS_F IB_MAD_ATTRID_F IB_MAD_ATTRMOD_F
    IB_DRSMP_STATUS_F IB_DRSMP_HOPCNT_F IB_DRSMP_DRSLID_F IB_DRSMP_DRDLID_F
}
fields! { Field64 at HEADER_OFFSET; IB_MAD_TRID_F IB_MAD_MKEY_F }

// NodeInfo
fields! { Field at DATA_OFFSET;
    IB_NODE_BASE_VERS_F IB_NODE_CLASS_VERS_F IB_NODE_TYPE_F IB_NODE_NPORTS_F IB_NODE_PARTITION_CAP_F
    IB_NODE_DEVID_F IB_NODE_REVISION_F IB_NODE_LOCAL_PORT_F IB_NODE_VENDORID_F
}
fields! { Field64 at DATA_OFFSET; IB_NODE_SYSTEM_GUID_F IB_NODE_GUID_F IB_NODE_PORT_GUID_F }

// SwitchInfo
fields! { Field at DATA_OFFSET;
    IB_SW_LINEAR_FDB_CAP_F IB_SW_RANDOM_FDB_CAP_F IB_SW_MCAST_FDB_CAP_F IB_SW_LINEAR_FDB_TOP_F
    IB_SW_DEF_PORT_F IB_SW_DEF_MCAST_PRIM_F IB_SW_DEF_MCAST_NOT_PRIM_F IB_SW_LIFE_TIME_F
    IB_SW_STATE_CHANGE_F IB_SW_OPT_SLTOVL_MAPPING_F IB_SW_LIDS_PER_PORT_F
    IB_SW_PARTITION_ENFORCE_CAP_F IB_SW_PARTITION_ENF_INB_F IB_SW_PARTITION_ENF_OUTB_F
    IB_SW_FILTER_RAW_INB_F IB_SW_FILTER_RAW_OUTB_F IB_SW_ENHANCED_PORT0_F IB_SW_MCAST_FDB_TOP_F
}

// PortInfo
fields! { Field64 at DATA_OFFSET; IB_PORT_MKEY_F }
fields! { Field at DATA_OFFSET;
    IB_PORT_LID_F IB_PORT_SMLID_F IB_PORT_CAPMASK_F IB_PORT_DIAG_F IB_PORT_MKEY_LEASE_F
    IB_PORT_LOCAL_PORT_F IB_PORT_LINK_WIDTH_ENABLED_F IB_PORT_LINK_WIDTH_SUPPORTED_F
    IB_PORT_LINK_WIDTH_ACTIVE_F IB_PORT_LINK_SPEED_SUPPORTED_F IB_PORT_STATE_F IB_PORT_PHYS_STATE_F
    IB_PORT_LINK_DOWN_DEF_F IB_PORT_MKEY_PROT_BITS_F IB_PORT_LMC_F IB_PORT_LINK_SPEED_ACTIVE_F
    IB_PORT_LINK_SPEED_ENABLED_F IB_PORT_NEIGHBOR_MTU_F IB_PORT_SMSL_F IB_PORT_VL_CAP_F
    IB_PORT_INIT_TYPE_F IB_PORT_VL_HIGH_LIMIT_F IB_PORT_VL_ARBITRATION_HIGH_CAP_F
    IB_PORT_VL_ARBITRATION_LOW_CAP_F IB_PORT_INIT_TYPE_REPLY_F IB_PORT_MTU_CAP_F
    IB_PORT_VL_STALL_COUNT_F IB_PORT_HOQ_LIFE_F IB_PORT_OPER_VLS_F IB_PORT_PART_EN_INB_F
    IB_PORT_PART_EN_OUTB_F IB_PORT_FILTER_RAW_INB_F IB_PORT_FILTER_RAW_OUTB_F IB_PORT_MKEY_VIOL_F
    IB_PORT_PKEY_VIOL_F IB_PORT_QKEY_VIOL_F IB_PORT_GUID_CAP_F IB_PORT_CLIENT_REREG_F
    IB_PORT_MCAST_PKEY_SUPR_ENAB_F IB_PORT_SUBN_TIMEOUT_F IB_PORT_RESP_TIME_VAL_F
    IB_PORT_LOCAL_PHYS_ERR_F IB_PORT_OVERRUN_ERR_F IB_PORT_MAX_CREDIT_HINT_F
    IB_PORT_LINK_ROUND_TRIP_F IB_PORT_CAPMASK2_F IB_PORT_LINK_SPEED_EXT_ACTIVE_F
    IB_PORT_LINK_SPEED_EXT_SUPPORTED_F IB_PORT_LINK_SPEED_EXT_ENABLED_F
}

// Mellanox's ExtendedPortInfo
fields! { Field at DATA_OFFSET;
    IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F
    IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F
}

// SMInfo
fields! { Field at DATA_OFFSET; IB_SMINFO_ACT_F IB_SMINFO_PRIO_F IB_SMINFO_STATE_F }

// ClassPortInfo
fields! { Field at DATA_OFFSET;
    IB_CPI_CAPMASK_F IB_CPI_CAPMASK2_F IB_CPI_REDIRECT_SL_F IB_CPI_REDIRECT_LID_F
    IB_CPI_REDIRECT_PKEY_F IB_CPI_REDIRECT_QP_F IB_CPI_REDIRECT_QKEY_F
}

// PortCounters
fields! { Field at DATA_OFFSET;
    IB_PC_PORT_SELECT_F IB_PC_COUNTER_SELECT_F IB_PC_COUNTER_SELECT2_F
    IB_PC_ERR_SYM_F IB_PC_LINK_RECOVERS_F IB_PC_LINK_DOWNED_F IB_PC_ERR_RCV_F IB_PC_ERR_PHYSRCV_F
    IB_PC_ERR_SWITCH_REL_F IB_PC_XMT_DISCARDS_F IB_PC_ERR_XMTCONSTR_F IB_PC_ERR_RCVCONSTR_F
    IB_PC_ERR_LOCALINTEG_F IB_PC_ERR_EXCESS_OVR_F IB_PC_VL15_DROPPED_F
    IB_PC_XMT_BYTES_F IB_PC_RCV_BYTES_F IB_PC_XMT_PKTS_F IB_PC_RCV_PKTS_F IB_PC_XMT_WAIT_F
}

// PortCountersExtended
fields! { Field64 at DATA_OFFSET;
    IB_PC_EXT_XMT_BYTES_F IB_PC_EXT_RCV_BYTES_F IB_PC_EXT_XMT_PKTS_F IB_PC_EXT_RCV_PKTS_F
    IB_PC_EXT_XMT_UPKTS_F IB_PC_EXT_RCV_UPKTS_F IB_PC_EXT_XMT_MPKTS_F IB_PC_EXT_RCV_MPKTS_F
    IB_PC_EXT_ERR_SYM_F IB_PC_EXT_LINK_RECOVERS_F IB_PC_EXT_LINK_DOWNED_F IB_PC_EXT_ERR_RCV_F
    IB_PC_EXT_ERR_PHYSRCV_F IB_PC_EXT_ERR_SWITCH_REL_F IB_PC_EXT_XMT_DISCARDS_F
    IB_PC_EXT_ERR_XMTCONSTR_F IB_PC_EXT_ERR_RCVCONSTR_F IB_PC_EXT_ERR_LOCALINTEG_F
    IB_PC_EXT_ERR_EXCESS_OVR_F IB_PC_EXT_VL15_DROPPED_F IB_PC_EXT_XMT_WAIT_F IB_PC_EXT_QP1_DROP_F
}

//! Which standard counter each file in a port's `counters` directory holds.

use crate::model::Counter;

pub(super) fn counter_in(file: &str) -> Option<Counter> {
    let counter = match file {
        "port_xmit_data" => Counter::XmitData,
        "port_rcv_data" => Counter::RcvData,
        "port_xmit_packets" => Counter::XmitPkts,
        "port_rcv_packets" => Counter::RcvPkts,
        "port_xmit_wait" => Counter::XmitWait,
        "symbol_error" => Counter::SymbolErrors,
        "link_error_recovery" => Counter::LinkErrorRecovery,
        "link_downed" => Counter::LinkDowned,
        "port_rcv_errors" => Counter::RcvErrors,
        "port_rcv_remote_physical_errors" => Counter::RcvRemotePhysicalErrors,
        "port_rcv_switch_relay_errors" => Counter::RcvSwitchRelayErrors,
        "port_xmit_discards" => Counter::XmitDiscards,
        "port_xmit_constraint_errors" => Counter::XmitConstraintErrors,
        "port_rcv_constraint_errors" => Counter::RcvConstraintErrors,
        "local_link_integrity_errors" => Counter::LocalLinkIntegrityErrors,
        "excessive_buffer_overrun_errors" => Counter::ExcessiveBufferOverruns,
        "VL15_dropped" => Counter::Vl15Dropped,
        _ => return None,
    };
    Some(counter)
}

/// A counter stops at its largest value, and counts nothing more until it is reset.
pub(super) fn is_saturated(file: &str, value: u64) -> bool {
    let narrow = counter_in(file).and_then(|counter| counter.spec().narrow);
    value == u64::MAX || narrow.is_some_and(|narrow| narrow.max() == value)
}

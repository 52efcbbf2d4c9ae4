//! The one table of counters. Decoding, resets and every output follow from it.

use std::{fmt, sync::LazyLock};

use enum_map::{Enum, EnumMap};
use enumset::{EnumSet, EnumSetType};

/// A set of counters. The state database stores its bits, so their order is fixed.
pub(crate) type CounterSet = EnumSet<Counter>;

/// Counters that are alike in what they say about a port.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Enum)]
pub(crate) enum CounterGroup {
    Traffic,
    /// Packets, split into unicast and multicast.
    Cast,
    Errors,
    Wait,
}

impl CounterGroup {
    /// The counters in the group.
    pub fn counters(self) -> CounterSet {
        static MEMBERS: LazyLock<EnumMap<CounterGroup, CounterSet>> = LazyLock::new(|| {
            EnumMap::from_fn(|group| {
                let all = Counter::ALL.iter().copied();
                all.filter(|counter| counter.spec().group == group)
                    .collect()
            })
        });
        MEMBERS[self]
    }
}

/// What a device must advertise before a counter's field means anything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Capability {
    Always,
    CastCounters,
    XmitWait,
    Qp1Dropped,
}

/// A counter's form in PortCounters, where it sticks at its maximum.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Narrow {
    pub bits: u8,
    /// Bits 0 to 15 are CounterSelect; the rest are CounterSelect2.
    pub reset_bit: u8,
}

impl Narrow {
    pub const fn max(self) -> u64 {
        (1 << self.bits) - 1
    }
}

/// The mask that resets those counters' narrow forms: CounterSelect in the lower 16 bits, and
/// CounterSelect2 above them. `perfquery -R` takes the same.
pub(crate) fn counter_select(counters: CounterSet) -> u32 {
    let narrow = counters.iter().filter_map(|counter| counter.spec().narrow);
    narrow.fold(0, |mask, narrow| mask | 1 << narrow.reset_bit)
}

/// One row of the table.
pub(crate) struct CounterSpec {
    /// The name that the IBTA specification and `perfquery` give it.
    pub name: &'static str,
    pub group: CounterGroup,
    /// `None` for a counter that only PortCountersExtended has.
    pub narrow: Option<Narrow>,
    pub needs: Capability,
    /// The end of its Prometheus name.
    pub metric: &'static str,
    pub meaning: &'static str,
}

const fn narrow(bits: u8, reset_bit: u8) -> Option<Narrow> {
    Some(Narrow { bits, reset_bit })
}

/// Makes the `Counter` enum and its `CounterSpec`s from one row for each counter.
macro_rules! counters {
    ($(
        $variant:ident: $name:literal, $group:ident, $narrow:expr, $needs:ident,
        $metric:literal, $meaning:literal;
    )+) => {
        /// A port counter, under the name that `perfquery -x` prints.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(EnumSetType, serde::Serialize, serde::Deserialize)]
        #[enumset(repr = "u32", no_ops, no_super_impls)]
        #[non_exhaustive]
        pub enum Counter {
            $(
                #[doc = concat!("`", $name, "`: ", $meaning, ".")]
                #[serde(rename = $name)]
                $variant
            ),+
        }

        impl Counter {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];
            const SPECS: &[CounterSpec] = &[$(CounterSpec {
                name: $name,
                group: CounterGroup::$group,
                narrow: $narrow,
                needs: Capability::$needs,
                metric: $metric,
                meaning: $meaning,
            }),+];
        }
    };
}

// The widths and reset bits are those of PortCounters in libibmad's fields.c and in perfquery(8).
// The state database has a bit for each counter, by position: add new ones at the end.
counters! {
    SymbolErrors: "SymbolErrorCounter", Errors, narrow(16, 0), Always,
        "symbol_error_total", "Bad symbols on the lanes";
    LinkErrorRecovery: "LinkErrorRecoveryCounter", Errors, narrow(8, 1), Always,
        "link_error_recovery_total", "Times the link retrained and stayed up";
    LinkDowned: "LinkDownedCounter", Errors, narrow(8, 2), Always,
        "link_downed_total", "Times the link went down";
    RcvErrors: "PortRcvErrors", Errors, narrow(16, 3), Always,
        "receive_errors_total", "Packets received with an error";
    RcvRemotePhysicalErrors: "PortRcvRemotePhysicalErrors", Errors, narrow(16, 4), Always,
        "receive_remote_physical_errors_total", "Packets received already marked as bad";
    RcvSwitchRelayErrors: "PortRcvSwitchRelayErrors", Errors, narrow(16, 5), Always,
        "receive_switch_relay_errors_total", "Packets that the switch could not forward";
    XmitDiscards: "PortXmitDiscards", Errors, narrow(16, 6), Always,
        "transmit_discards_total", "Packets dropped because the port was down or congested";
    XmitConstraintErrors: "PortXmitConstraintErrors", Errors, narrow(8, 7), Always,
        "transmit_constraint_errors_total", "Packets not sent because of partition rules";
    RcvConstraintErrors: "PortRcvConstraintErrors", Errors, narrow(8, 8), Always,
        "receive_constraint_errors_total", "Packets dropped on receipt because of partition rules";
    LocalLinkIntegrityErrors: "LocalLinkIntegrityErrors", Errors, narrow(4, 9), Always,
        "local_link_integrity_errors_total", "Times physical errors passed the port's threshold";
    ExcessiveBufferOverruns: "ExcessiveBufferOverrunErrors", Errors, narrow(4, 10), Always,
        "excessive_buffer_overrun_errors_total", "Times buffer overruns passed the port's threshold";
    Vl15Dropped: "VL15Dropped", Errors, narrow(16, 11), Always,
        "vl15_dropped_total", "Subnet management packets dropped";
    Qp1Dropped: "QP1Dropped", Errors, narrow(16, 17), Qp1Dropped,
        "qp1_dropped_total", "General management packets dropped";
    XmitData: "PortXmitData", Traffic, narrow(32, 12), Always,
        "transmit_data_bytes_total", "Bytes sent";
    RcvData: "PortRcvData", Traffic, narrow(32, 13), Always,
        "receive_data_bytes_total", "Bytes received";
    XmitPkts: "PortXmitPkts", Traffic, narrow(32, 14), Always,
        "transmit_packets_total", "Packets sent";
    RcvPkts: "PortRcvPkts", Traffic, narrow(32, 15), Always,
        "receive_packets_total", "Packets received";
    UnicastXmitPkts: "PortUnicastXmitPkts", Cast, None, CastCounters,
        "unicast_transmit_packets_total", "Unicast packets sent";
    UnicastRcvPkts: "PortUnicastRcvPkts", Cast, None, CastCounters,
        "unicast_receive_packets_total", "Unicast packets received";
    MulticastXmitPkts: "PortMulticastXmitPkts", Cast, None, CastCounters,
        "multicast_transmit_packets_total", "Multicast packets sent";
    MulticastRcvPkts: "PortMulticastRcvPkts", Cast, None, CastCounters,
        "multicast_receive_packets_total", "Multicast packets received";
    XmitWait: "PortXmitWait", Wait, narrow(32, 16), XmitWait,
        "transmit_wait_total", "Ticks with data to send and no credit";
}

impl Counter {
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// The IBTA name, such as `PortXmitData`.
    pub const fn name(self) -> &'static str {
        self.spec().name
    }

    pub(crate) const fn spec(self) -> &'static CounterSpec {
        &Self::SPECS[self as usize]
    }

    /// Whether it can have counted so far. Devices give small negative numbers, such as 2^64 - 40,
    /// and files mark an absent counter with one. Only traffic could ever pass 2^63, in years.
    pub(crate) fn can_reach(self, value: u64) -> bool {
        match self.spec().group {
            CounterGroup::Errors => value < 1 << 63,
            _ => value <= u64::MAX - (1 << 32),
        }
    }

    /// What to multiply by to get bytes: the data counters count 4 octets at any link width.
    pub(crate) const fn scale(self) -> u8 {
        if matches!(self, Self::XmitData | Self::RcvData) {
            4
        } else {
            1
        }
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

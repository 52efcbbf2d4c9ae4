//! Comparing each new sample with the port's last, to find the few ports that need a closer look.

use std::sync::Arc;

use crate::model::{Account, Counter, PortId, PortRef, Sample, Topology};

/// The data counters count four octets.
const BITS_PER_DATA_COUNT: f64 = 32.0;
/// How far above the link's rate traffic must be before it counts as impossible.
const RATE_MARGIN: f64 = 2.0;

/// A port whose sample calls for a closer look, and why. At least one reason is set.
#[derive(Debug, Clone, Copy)]
pub(super) struct NotablePort {
    pub id: PortId,

    /// A counter fell, or rose faster than the link allows: it was cleared, or is another device's.
    pub is_unlike_last: bool,
    /// Its link went down or retrained, so it may be down, slower, or lead elsewhere.
    pub has_link_failed: bool,
    pub has_new_errors: bool,
    pub has_new_discards: bool,
}

/// Each port's last sample, as the sweep was given them.
#[derive(Clone, Copy)]
pub(super) struct Earlier<'a> {
    pub topology: &'a Topology,
    /// By that topology's `port_index`. It may be empty.
    pub accounts: &'a [Option<Arc<Account>>],
}

/// A sweep's samples so far, beside the last ones.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub topology: &'a Topology,
    /// By `Topology::port_index`.
    pub samples: &'a [Option<Sample>],
    pub earlier: Earlier<'a>,
}

/// A port that has been read now and before.
#[derive(Clone, Copy)]
pub(super) struct Compared<'a> {
    pub end: PortRef<'a>,
    sample: &'a Sample,
    account: &'a Account,
}

impl<'a> Comparison<'a> {
    pub fn sample(self, id: PortId) -> Option<&'a Sample> {
        self.samples[self.topology.port_index(id)?].as_ref()
    }

    pub fn port(self, id: PortId) -> Option<Compared<'a>> {
        self.at(self.topology.port_index(id)?, self.topology.find_port(id)?)
    }

    /// In the topology's order.
    pub fn ports(self) -> impl Iterator<Item = Compared<'a>> {
        let indexed = self.topology.all_ports().enumerate();
        indexed.filter_map(move |(index, end)| self.at(index, end))
    }

    fn at(self, index: usize, end: PortRef<'a>) -> Option<Compared<'a>> {
        let sample = self.samples[index].as_ref()?;
        let earlier_index = if std::ptr::eq(self.topology, self.earlier.topology) {
            index
        } else {
            self.earlier.topology.port_index(end.id())?
        };
        let account = self.earlier.accounts.get(earlier_index)?.as_deref()?;
        Some(Compared {
            end,
            sample,
            account,
        })
    }

    pub fn notable_ports(self) -> Vec<NotablePort> {
        self.ports().filter_map(Compared::as_notable).collect()
    }
}

impl Compared<'_> {
    fn as_notable(self) -> Option<NotablePort> {
        let has_risen = |counter| self.rise(counter) > 0;
        let port = NotablePort {
            id: self.end.id(),
            is_unlike_last: self.any_has_fallen() || self.outruns_link(),
            has_link_failed: has_risen(Counter::LinkDowned)
                || has_risen(Counter::LinkErrorRecovery),
            has_new_errors: has_risen(Counter::SymbolErrors) || has_risen(Counter::RcvErrors),
            has_new_discards: has_risen(Counter::XmitDiscards),
        };
        let is_notable = port.is_unlike_last
            || port.has_link_failed
            || port.has_new_errors
            || port.has_new_discards;
        is_notable.then_some(port)
    }

    /// Whether a packet has come in since the last sample. `None` if the counter cannot tell.
    pub fn has_received(self) -> Option<bool> {
        let rise = self.account.rise(Counter::RcvPkts, self.sample)?;
        (!rise.is_stuck).then_some(rise.amount > 0)
    }

    /// Whether a packet has crossed the link either way. `None` if the counters cannot tell.
    pub fn has_carried_packets(self) -> Option<bool> {
        Some(self.has_received()? || self.rise(Counter::XmitPkts) > 0)
    }

    fn rise(self, counter: Counter) -> u64 {
        self.account
            .rise(counter, self.sample)
            .map_or(0, |rise| rise.amount)
    }

    fn any_has_fallen(self) -> bool {
        let mut counters = self.sample.present().iter();
        counters.any(|counter| self.account.has_fallen(counter, self.sample))
    }

    /// Whether the port claims more traffic since its last sample than its link could have carried.
    fn outruns_link(self) -> bool {
        let Some(seconds) = self.account.seconds_until(self.sample) else {
            return false;
        };
        let Some(bps) = self.end.port.data_rate_bps() else {
            return false;
        };
        let counts = self
            .rise(Counter::XmitData)
            .max(self.rise(Counter::RcvData));
        counts as f64 * BITS_PER_DATA_COUNT > RATE_MARGIN * seconds * bps as f64
    }
}

//! Comparing each new sample with the port's last, to find the few ports that need a closer look.

use std::sync::Arc;

use crate::model::{Account, Counter, Port, PortId, Sample, Topology};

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
    pub link_went_down: bool,
    pub has_new_errors: bool,
    pub has_new_discards: bool,
}

/// `samples` and `accounts` are by `Topology::port_index`, and so is the result's order.
pub(super) fn notable_ports(
    topology: &Topology,
    samples: &[Option<Sample>],
    accounts: &[Option<Arc<Account>>],
) -> Vec<NotablePort> {
    let mut notable = Vec::new();
    for ((end, sample), account) in topology.all_ports().zip(samples).zip(accounts) {
        let Some(sample) = sample else { continue };
        let Some(account) = account else { continue };
        let has_risen = |counter| rise(account, counter, sample) > 0;
        let port = NotablePort {
            id: end.id(),

            is_unlike_last: any_has_fallen(account, sample)
                || outruns_link(account, sample, end.port),
            link_went_down: has_risen(Counter::LinkDowned),
            has_new_errors: has_risen(Counter::SymbolErrors) || has_risen(Counter::RcvErrors),
            has_new_discards: has_risen(Counter::XmitDiscards),
        };
        if port.is_unlike_last
            || port.link_went_down
            || port.has_new_errors
            || port.has_new_discards
        {
            notable.push(port);
        }
    }
    notable
}

fn rise(account: &Account, counter: Counter, sample: &Sample) -> u64 {
    account.rise(counter, sample).map_or(0, |rise| rise.amount)
}

fn any_has_fallen(account: &Account, sample: &Sample) -> bool {
    let mut counters = sample.counters.present().iter();
    counters.any(|counter| account.has_fallen(counter, sample))
}

/// Whether the port claims more traffic since its last sample than its link could have carried.
fn outruns_link(account: &Account, sample: &Sample, port: &Port) -> bool {
    let Some(seconds) = account.seconds_until(sample) else {
        return false;
    };
    let Some(bps) = port.data_rate_bps() else {
        return false;
    };
    let sent = rise(account, Counter::XmitData, sample);
    let received = rise(account, Counter::RcvData, sample);
    let bits = sent.max(received) as f64 * BITS_PER_DATA_COUNT;
    bits > RATE_MARGIN * seconds * bps as f64
}

//! Packets that a port has dropped for their partition.
//!
//! A switch port counts those from its host on receipt, which names the sender, and those for its
//! host on transmission, which does not.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde_json::json;

use crate::{
    judge::{
        basis::Basis,
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::{Extent, Fault},
    },
    model::{
        Cause, Counter, End, Group, HOSTS_OF_ONE_CAUSE, LinkRef, MAX_ENDS, PortId, Severity,
        Subject, count_of,
    },
    query::audit::Setup,
};

const COUNTERS: [Counter; 2] = [Counter::RcvConstraintErrors, Counter::XmitConstraintErrors];
/// A few are dropped whenever a subnet manager changes the partitions.
const WARNING_FROM: u64 = 10;
const ADVICE_ON_SENDER: &str =
    "compare the P_Key that the job or the IPoIB interface uses with those in `ibmon audit`";

/// What one counter of one port shows.
struct Drops<'a> {
    /// Its near end has counted them.
    link: LinkRef<'a>,
    counter: Counter,
    count: u64,
}

impl Drops<'_> {
    /// The adapter's port, if they came from one.
    fn sender(&self) -> Option<PortId> {
        let from = match self.counter {
            Counter::RcvConstraintErrors => self.link.far,
            _ => self.link.near,
        };
        from.node.is_host().then(|| from.id())
    }

    fn receiver(&self) -> PortId {
        match self.counter {
            Counter::RcvConstraintErrors => self.link.near.id(),
            _ => self.link.far.id(),
        }
    }

    fn basis(&self) -> Basis {
        Basis::counters(self.link.near.id(), [self.counter])
    }
}

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut by_sender = BTreeMap::<&str, Vec<Drops>>::new();
    let mut of_unknown_senders = Vec::new();
    let recent = recent_drops(evidence);
    let mut faults = Vec::from_iter(on_old_drops(evidence, &recent));
    for drops in recent {
        match drops
            .sender()
            .and_then(|id| evidence.plant.host_of(id.guid))
        {
            Some(host) => by_sender.entry(host).or_default().push(drops),
            None => of_unknown_senders.push(drops),
        }
    }
    faults.extend(by_sender.iter().map(|(host, drops)| on_sender(host, drops)));
    faults.extend(on_unknown_senders(evidence, &of_unknown_senders));
    faults
}

/// A host that starts or stops sends some before its switch port has its table.
fn recent_drops<'a>(evidence: &Evidence<'a>) -> Vec<Drops<'a>> {
    let mut all = Vec::new();
    for id in evidence.ports_with_errors() {
        let Some(link) = evidence.fabric.topology.link_at(id) else {
            continue;
        };
        let periods = evidence.periods(id, |tally| evidence.past.ports[&id].excuses(tally));
        for counter in COUNTERS {
            let rises = periods.iter().map(|it| it.rise_per_window(counter));
            let count = rises.max().unwrap_or(0);
            all.extend((count > 0).then_some(Drops {
                link,
                counter,
                count,
            }));
        }
    }
    all
}

fn total_of(drops: &[Drops]) -> u64 {
    drops.iter().map(|it| it.count).sum()
}

fn severity_of(drops: &[Drops]) -> Severity {
    match drops.iter().any(|it| it.count >= WARNING_FROM) {
        true => Severity::Warning,
        false => Severity::Info,
    }
}

fn on_sender(host: &str, drops: &[Drops]) -> Fault {
    let total = total_of(drops);
    let cause = Cause::with_evidence(
        format!(
            "{host} has sent {} in a partition that it may not use, and they were dropped",
            count_of(total as usize, "packet")
        ),
        ADVICE_ON_SENDER,
        json!({"packets": total}),
    );
    let ends = drops
        .iter()
        .flat_map(|it| it.link.oriented().ends())
        .map(End::at);
    let fault = Fault::on_ends(ends.dedup().collect(), severity_of(drops), cause);
    Fault {
        subject: Subject::Named(Group::of_host(host).to_string()),
        ..fault
            .with_weight(total as f64)
            .resting_on(drops.iter().map(Drops::basis))
    }
}

fn on_unknown_senders(evidence: &Evidence, drops: &[Drops]) -> Option<Fault> {
    let receivers: Vec<PortId> = drops.iter().map(Drops::receiver).collect();
    let cause = Cause::with_evidence(
        format!(
            "{} for {} were dropped, since the sender shares no partition with them; the counters do not tell who that is",
            count_of(total_of(drops) as usize, "packet"),
            Setup::of(evidence.fabric).nodes_in_words(&receivers)
        ),
        "look for the sender in the subnet manager's log, under trap 259",
        json!({"packets": total_of(drops)}),
    );
    let ends = receivers.iter().map(|&id| evidence.plant.end_at(id));
    let fault = Fault::on_fabric(evidence.topic("inbound"), ends, severity_of(drops), cause);
    let worst = drops.iter().max_by_key(|it| it.count)?;
    Some(fault.resting_on([worst.basis()]))
}

/// Counts since boot tell who has sent some, but not when.
fn on_old_drops(evidence: &Evidence, recent: &[Drops]) -> Option<Fault> {
    let rising: FxHashSet<PortId> = recent.iter().map(|it| it.link.near.id()).collect();
    let mut senders = Vec::new();
    let mut total = 0_u64;
    for read in evidence.fabric.ports_read() {
        let count = read
            .reading
            .counters
            .get(Counter::RcvConstraintErrors)
            .unwrap_or(0);
        if count >= WARNING_FROM
            && !rising.contains(&read.id())
            && let Some(link) = evidence.fabric.topology.link_at(read.id())
            && link.far.node.is_host()
            && Some(link.far.node.guid) != evidence.fabric.own_node
        {
            senders.push(link.far.id());
            total = total.saturating_add(count);
        }
    }
    let cause = Cause::with_evidence(
        format!(
            "{} from {} were dropped for their partition since the counters were cleared; ibmon has not seen that count rise",
            count_of(total as usize, "packet"),
            Setup::of(evidence.fabric).nodes_in_words(&senders)
        ),
        "nothing, unless it does",
        json!({"packets": total}),
    );
    let ends = senders.iter().map(|&id| evidence.plant.end_at(id));
    let fault = Fault::on_fabric(evidence.topic("old"), ends, Severity::Info, cause);
    (!senders.is_empty()).then_some(fault)
}

/// A job with the wrong P_Key sends from all its hosts.
pub(super) fn many_senders(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let is_sender = |it: &Draft| it.fault().extent == Extent::Ends && it.severity > Severity::Info;
    let parts: Vec<usize> = drafts.iter().positions(is_sender).collect();
    if parts.len() < HOSTS_OF_ONE_CAUSE {
        return Vec::new();
    }
    let ends = parts.iter().flat_map(|&index| &drafts[index].ends);
    let adapters = ends.filter(|end| end.guid.is_some_and(|it| !evidence.plant.is_switch(it)));
    let ports: Vec<PortId> = adapters.clone().filter_map(End::port_id).collect();
    let cause = Cause::with_evidence(
        format!(
            "{} hosts have sent packets in a partition that they may not use: {}",
            parts.len(),
            Setup::of(evidence.fabric).nodes_in_words(&ports)
        ),
        ADVICE_ON_SENDER,
        json!({"host_count": parts.len()}),
    );
    vec![Merger {
        group: evidence.topic("senders").into(),
        cause,
        ends: adapters.take(MAX_ENDS).cloned().collect(),
        weight: 0.0,
        parts,
    }]
}

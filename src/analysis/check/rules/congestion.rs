//! Where back-pressure starts, and where packets are dropped.

use std::collections::BTreeMap;

use crate::{
    analysis::check::evidence::{Evidence, id_of, on_link, span},
    model::{Counter, End, Finding, Node, Port, PortId, Rate, Severity, count_of},
};

/// The shares of the time for which a port waited for credit, and for which it sent.
#[derive(Clone, Copy)]
struct Load {
    stalled: f64,
    sending: f64,
}

/// A stalled port waits for the switch beyond it, so the cause is that switch's fullest exit, if it has a full one.
/// `None` if that switch was not read.
fn source(evidence: &Evidence, hot: &BTreeMap<PortId, Load>, start: PortId) -> Option<PortId> {
    let (topology, mut at, mut passed) = (&evidence.fabric.topology, start, vec![start.guid]);
    while hot[&at].stalled >= evidence.settings.stalled {
        let Some(beyond) = topology
            .port(at)?
            .1
            .remote
            .filter(|id| topology.node(id.guid).is_some_and(Node::is_switch))
        else {
            break;
        };
        evidence.fabric.reading(beyond)?;
        passed.push(beyond.guid);
        let leads_on = |id: &PortId| {
            topology
                .port(*id)
                .and_then(|(_, port)| port.remote)
                .is_some_and(|next| !passed.contains(&next.guid))
        };
        let exits = hot
            .range(
                PortId { port: 0, ..beyond }..=PortId {
                    port: u8::MAX,
                    ..beyond
                },
            )
            .filter(|(id, _)| leads_on(id));
        match exits
            .max_by(|a, b| (a.1.stalled + a.1.sending).total_cmp(&(b.1.stalled + b.1.sending)))
        {
            Some((&next, _)) => at = next,
            None => break,
        }
    }
    Some(at)
}

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (fabric, settings) = (evidence.fabric, evidence.settings);
    let loads = fabric.read_ports().filter_map(|(node, port, reading)| {
        let rates = reading.rates.as_ref()?;
        let sending = rates
            .get(Rate::TransmitBytes)
            .zip(port.data_rate_bps())
            .map_or(0.0, |(bytes, bps)| 8.0 * bytes / bps as f64);
        let load = Load {
            stalled: rates.get(Rate::Stalled).unwrap_or(0.0),
            sending,
        };
        (load.stalled >= settings.stalled || load.sending >= settings.utilization)
            .then(|| (node.port_id(port), load))
    });
    let hot: BTreeMap<_, _> = loads.collect();
    let mut sources = BTreeMap::<PortId, usize>::new();
    for (id, root) in hot
        .iter()
        .filter(|entry| entry.1.stalled >= settings.stalled)
        .filter_map(|(&id, _)| Some((id, source(evidence, &hot, id)?)))
    {
        *sources.entry(root).or_default() += usize::from(root != id);
    }
    let dropping = evidence
        .recent
        .ports()
        .filter(|&id| evidence.rise(id, Counter::XmitDiscards) >= settings.discards.into());
    let dropping: Vec<_> = dropping
        .filter(|&id| evidence.rise(id, Counter::LinkDowned) == 0)
        .collect();

    let describe = |end: (&Node, &Port)| {
        let id = id_of(end);
        let pressure = sources.get(&id).map(|&victims| {
            let Load { stalled, sending } = hot[&id];
            let behind = if victims > 0 {
                format!(", and holds up {} behind it", count_of(victims, "port"))
            } else {
                String::new()
            };
            format!(
                "sends {:.0}% of the time and is stalled {:.0}%{behind}",
                100.0 * sending,
                100.0 * stalled
            )
        });
        let drops = dropping.binary_search(&id).ok().map(|_| {
            format!(
                "dropped {} packets in {}{}",
                evidence.rise(id, Counter::XmitDiscards),
                span(evidence.seconds(id)),
                evidence.details(id, true)
            )
        });
        [pressure, drops]
            .into_iter()
            .flatten()
            .reduce(|a, b| format!("{a}; it {b}"))
            .map(|words| format!("{} {words}", End::port(end)))
    };
    let cables = evidence.links_at(sources.keys().chain(&dropping).copied()).into_iter().map(|link| {
        let advice = match link[1].0.is_switch() {
            true => "see which jobs share this link, and whether the routing spreads them",
            false => "the host gets more than it can take; look at its job, and at its adapter's PCIe link",
        };
        let weight = link.iter().filter_map(|&end| sources.get(&id_of(end))).sum::<usize>() as f64;
        Finding {
            weight,
            ..on_link(
                link,
                Severity::Warning,
                link.into_iter().filter_map(describe).collect::<Vec<_>>().join("; "),
                advice,
            )
        }
    });
    let busy: Vec<_> = hot
        .iter()
        .filter(|(id, load)| load.sending >= settings.utilization && !sources.contains_key(id))
        .filter_map(|(&id, _)| fabric.topology.port(id))
        .collect();
    let busy = busy.first().map(|&first| {
        let summary = format!(
            "{} at over {:.0}% of the data rate",
            count_of(busy.len(), "port"),
            100.0 * settings.utilization
        );
        let ends = busy.iter().copied().map(End::port).collect();
        Finding {
            owner: Some(id_of(first)),
            ..evidence.on_fabric(
                "busy",
                ends,
                Severity::Info,
                summary,
                "nothing; a full link is no fault",
            )
        }
    });
    cables.chain(busy).collect()
}

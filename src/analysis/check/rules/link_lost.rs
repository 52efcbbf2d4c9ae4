//! A link that was up, and is down. A port that was never cabled is no news.
//!
//! The links to switches that are gone share a finding, with all that those switches hide.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    analysis::check::{
        draft::Draft,
        evidence::Evidence,
        outage::{Outage, down_for},
    },
    model::{Cause, End, LastRemote, PhysState, Port, PortRef, Severity},
};

/// A host's adapters stop and start within this time of each other when it reboots.
const GRACE_FOR_ONE_ADAPTER: Duration = Duration::from_mins(2);

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let gone: Vec<&Outage> = evidence
        .outages
        .iter()
        .filter(|outage| !outage.is_silent())
        .collect();
    let mut drafts: Vec<Draft> = gone
        .iter()
        .map(|outage| on_outage(evidence, outage))
        .collect();

    let losses = losses(evidence);
    let links_up = if losses.is_empty() {
        BTreeMap::new()
    } else {
        links_up_by_host(evidence)
    };
    for loss in losses {
        let down_for = loss.down_for;
        if loss.peer.is_switch && is_part_of_outage(evidence, &loss) {
            continue;
        }
        if is_disabled(loss.near.port) {
            drafts.push(loss.draft(Severity::Info, Cause::PortDisabled { down_for }));
        } else if !loss.peer.is_switch {
            let links_up = loss
                .peer
                .host()
                .and_then(|host| links_up.get(&host).copied());
            drafts.push(on_host(evidence, &loss, links_up));
        } else if speaks_for_trunk(evidence, &loss) {
            drafts.push(loss.draft(Severity::Warning, Cause::TrunkDown { down_for }));
        }
    }
    drafts
}

/// A switch port that has lost its peer.
struct Loss<'a> {
    near: PortRef<'a>,
    peer: &'a LastRemote,
    down_for: Duration,
}

impl Loss<'_> {
    fn draft(&self, severity: Severity, cause: Cause) -> Draft {
        let ends = vec![End::at(self.near), self.peer.end()];
        let draft = Draft::on_ends(ends, severity, cause).accounting_for_its_ends();
        draft.with_weight(self.down_for.as_secs_f64())
    }
}

/// The losses as the switches that are still there see them.
fn losses<'a>(evidence: &Evidence<'a>) -> Vec<Loss<'a>> {
    let mut losses = Vec::new();
    for near in evidence.fabric.topology.all_ports() {
        if near.node.is_switch()
            && let Some(peer) = evidence.lost_peer(near)
        {
            losses.push(Loss {
                near,
                peer,
                down_for: down_for(near, evidence.past),
            });
        }
    }
    losses
}

/// A link that is down is a fault of its own if another link shows that its switch is still there.
fn is_part_of_outage(evidence: &Evidence, loss: &Loss) -> bool {
    let entrances = evidence.outages.iter().flat_map(|outage| &outage.entrances);
    let mut to_its_switch = entrances.filter(|entrance| entrance.switch.guid == loss.peer.id.guid);
    evidence.is_missing_switch(loss.peer.id.guid)
        && !to_its_switch.any(|entrance| entrance.near.port.is_up())
}

fn is_disabled(port: &Port) -> bool {
    port.phys_state == Some(PhysState::Disabled)
}

/// Both switches may see the loss of the link between them. The lower end then reports it, unless
/// the other was disabled, which has a finding of its own.
fn speaks_for_trunk(evidence: &Evidence, loss: &Loss) -> bool {
    match evidence.fabric.topology.find_port(loss.peer.id) {
        Some(far) if far.port.lost_peer().is_some() => {
            loss.near.id() < far.id() && !is_disabled(far.port)
        }
        _ => true,
    }
}

fn on_outage(evidence: &Evidence, outage: &Outage) -> Draft {
    let down_for = outage.down_for(evidence.past);
    if outage
        .entrances
        .iter()
        .all(|entrance| is_disabled(entrance.near.port))
    {
        return outage.draft(Severity::Info, Cause::PortDisabled { down_for });
    }
    let links = outage.entrances.len();
    let behind = outage.hidden();
    let cause = match outage.only_switch() {
        Some(_) => Cause::SwitchGone {
            down_for,
            links,
            behind,
        },
        None => Cause::CutOff {
            down_for,
            links,
            behind,
        },
    };
    outage
        .draft(Severity::Critical, cause)
        .with_weight(behind.hosts as f64)
}

fn links_up_by_host(evidence: &Evidence) -> BTreeMap<String, usize> {
    let mut links = BTreeMap::new();
    for host in evidence
        .cables
        .iter()
        .filter_map(|link| link.far.node.host())
    {
        *links.entry(host).or_default() += 1;
    }
    links
}

/// Hosts reboot all the time, so a host's link is only a warning once it has stayed down.
fn on_host(evidence: &Evidence, loss: &Loss, links_up: Option<usize>) -> Draft {
    let down_for = loss.down_for;
    let mut grace = evidence.settings.host_grace;
    let mut cause = Cause::HostAway { down_for };
    if let Some(links_up) = links_up {
        grace = grace.min(GRACE_FOR_ONE_ADAPTER);
        cause = Cause::HostLinkDown { down_for, links_up };
    }
    let severity = if down_for < grace {
        Severity::Info
    } else {
        Severity::Warning
    };
    loss.draft(severity, cause)
}

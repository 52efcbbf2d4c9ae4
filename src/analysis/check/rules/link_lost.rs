//! A link that was up, and is down. A port that was never cabled is no news.
//!
//! Losses with one cause share a finding: the links of a switch that is gone, and many hosts of
//! one switch.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    analysis::check::{
        draft::{Draft, Subject},
        evidence::Evidence,
    },
    model::{Cause, End, Fabric, Guid, LastRemote, PhysState, Port, PortRef, Severity},
};

/// From this many hosts on one switch, the cause is not in their cables.
const HOSTS_OF_ONE_CAUSE: usize = 4;

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut by_gone_switch = BTreeMap::<Guid, Vec<Loss>>::new();
    let mut hosts_by_switch = BTreeMap::<Guid, Vec<Loss>>::new();
    for loss in losses(evidence) {
        let down_for = loss.down_for;
        if is_disabled(loss.near.port) {
            drafts.push(loss.draft(Severity::Info, Cause::PortDisabled { down_for }));
        } else if !loss.peer.is_switch {
            let switch = loss.near.node.guid;
            hosts_by_switch.entry(switch).or_default().push(loss);
        } else if evidence.is_gone(loss.peer.id.guid) {
            let switch = loss.peer.id.guid;
            by_gone_switch.entry(switch).or_default().push(loss);
        } else if speaks_for_trunk(evidence.fabric, &loss) {
            drafts.push(loss.draft(Severity::Warning, Cause::TrunkDown { down_for }));
        }
    }
    for losses in by_gone_switch.values() {
        drafts.push(on_gone_switch(losses));
    }
    let grace = evidence.settings.host_grace;
    for losses in hosts_by_switch.values() {
        if losses.len() >= HOSTS_OF_ONE_CAUSE {
            drafts.push(on_many_hosts(losses, grace));
        } else {
            drafts.extend(losses.iter().map(|loss| on_host(loss, grace)));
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
        Draft::on_ends(ends, severity, cause)
    }
}

/// The losses as the switches that are still there see them. A peer that has been plugged in
/// elsewhere is not lost.
fn losses<'a>(evidence: &Evidence<'a>) -> Vec<Loss<'a>> {
    let fabric = evidence.fabric;
    let mut losses = Vec::new();
    for near in fabric.topology.all_ports() {
        let Some(peer) = near.port.lost_peer() else {
            continue;
        };
        let far = fabric.topology.find_port(peer.id);
        let is_recabled = far.is_some_and(|far| far.port.is_up());
        if !is_recabled && near.node.is_switch() && !evidence.is_gone(near.node.guid) {
            losses.push(Loss {
                near,
                peer,
                down_for: time_down(fabric, peer).unwrap_or(Duration::ZERO),
            });
        }
    }
    losses
}

fn time_down(fabric: &Fabric, peer: &LastRemote) -> Option<Duration> {
    fabric.time?.duration_since(peer.since?).ok()
}

fn is_disabled(port: &Port) -> bool {
    port.phys_state == Some(PhysState::Disabled)
}

/// Both switches may see the loss of the link between them. The lower end then reports it, unless
/// the other was disabled, which has a finding of its own.
fn speaks_for_trunk(fabric: &Fabric, loss: &Loss) -> bool {
    match fabric.topology.find_port(loss.peer.id) {
        Some(far) if far.port.lost_peer().is_some() => {
            loss.near.id() < far.id() && !is_disabled(far.port)
        }
        _ => true,
    }
}

/// `losses` are the links that led to it.
fn on_gone_switch(losses: &[Loss]) -> Draft {
    let first = &losses[0];
    let mut ends = vec![End {
        port: None,
        ..first.peer.end()
    }];
    ends.extend(losses.iter().map(|loss| End::at(loss.near)));
    let cause = Cause::SwitchGone {
        down_for: first.down_for,
        links: losses.len(),
    };
    // The switch may be in no shard any more, so the shard of a neighbour reports it.
    Draft::on_ends(ends, Severity::Critical, cause).with_owner(Some(first.near.id()))
}

/// Hosts reboot all the time, so one is only a warning once it has stayed away.
fn severity_of_host(loss: &Loss, grace: Duration) -> Severity {
    if loss.down_for < grace {
        Severity::Info
    } else {
        Severity::Warning
    }
}

fn on_host(loss: &Loss, grace: Duration) -> Draft {
    let cause = Cause::HostAway {
        down_for: loss.down_for,
    };
    loss.draft(severity_of_host(loss, grace), cause)
}

/// `losses` are all on one switch.
fn on_many_hosts(losses: &[Loss], grace: Duration) -> Draft {
    let switch = losses[0].near.node;
    let mut ends = vec![End::node(switch)];
    ends.extend(losses.iter().map(|loss| loss.peer.end()));
    let severities = losses.iter().map(|loss| severity_of_host(loss, grace));
    let severity = severities.max().unwrap_or(Severity::Info);
    let cause = Cause::HostsAway {
        hosts: losses.len(),
    };
    Draft {
        subject: Subject::HostsOf(switch.guid),
        ..Draft::on_ends(ends, severity, cause)
    }
}

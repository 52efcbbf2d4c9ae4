//! A link that was up, and is down. A port that was never cabled is no news.
//!
//! The links to switches that are gone share a finding, with all that those switches hide.

use std::time::Duration;

use itertools::Itertools;

use super::{lanes, uplinks_left};
use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Fault, Onset, Owner},
        outage::{Outage, down_for},
    },
    model::{
        Cause, End, LastRemote, PhysState, Port, PortRef, Severity, options_for,
        plant::{Cable, Presence},
    },
};

/// A host's adapters stop and start within this time of each other when it reboots.
const GRACE_FOR_ONE_ADAPTER: Duration = Duration::from_mins(2);

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let gone = evidence.outages.iter().filter(|outage| !outage.is_silent());
    let mut faults: Vec<Fault> = gone
        .flat_map(|outage| on_outage(evidence, outage))
        .collect();
    if evidence.plant.is_all_in_sight() {
        return faults;
    }
    for cable in evidence.plant.cables() {
        if let Some(loss) = Loss::of(evidence, cable) {
            faults.extend(on_loss(evidence, &loss));
        }
    }
    faults
}

/// A switch port that has lost its peer.
struct Loss<'a> {
    near: PortRef<'a>,
    peer: &'a LastRemote,
    down_for: Duration,
}

impl<'a> Loss<'a> {
    /// Where both switches see it, it is told from an end that was disabled, or else the lower.
    fn of(evidence: &Evidence<'a>, cable: &Cable) -> Option<Self> {
        if !matches!(cable.presence, Presence::Down { .. }) {
            return None;
        }
        let ends = cable
            .ends
            .iter()
            .filter_map(|&id| evidence.fabric.topology.find_port(id));
        let near = ends
            .filter(|end| end.node.is_switch() && end.port.lost_peer().is_some())
            .min_by_key(|end| (!is_disabled(end.port), end.id()))?;
        Some(Self {
            near,
            peer: near.port.lost_peer()?,
            down_for: down_for(near, evidence.past),
        })
    }

    /// It is named after the lower end of a trunk, whichever is in sight, so that it keeps its key.
    fn fault(&self, severity: Severity, cause: Cause) -> Fault {
        let mut ends = vec![End::at(self.near), self.peer.end()];
        if self.peer.is_switch && self.peer.id < self.near.id() && severity > Severity::Info {
            ends.reverse();
        }
        let fault = Fault::on_ends(ends, severity, cause).with_weight(self.down_for.as_secs_f64());
        fault.with_owner(Owner::AnyOfGroup(self.near.id()))
    }
}

fn on_loss(evidence: &Evidence, loss: &Loss) -> Option<Fault> {
    let down_for = loss.down_for;
    if is_part_of_outage(evidence, loss) || lanes::is_any_up(evidence, loss.near.id()) {
        None
    } else if is_disabled(loss.near.port) {
        let enable = [command_to_enable(evidence, loss.near)].into();
        Some(loss.fault(Severity::Info, Cause::PortDisabled { down_for, enable }))
    } else if loss.peer.is_switch {
        let fault = loss.fault(Severity::Warning, Cause::TrunkDown { down_for });
        // A switch that loses power in the midst of a sweep seems silent on the links read before.
        let onset = if evidence.is_missing_switch(loss.peer.id.guid) {
            Onset::OnSecondSweep
        } else {
            Onset::AtOnce
        };
        let fault = fault.resting_on([Basis::Link]).with_onset(onset);
        Some(uplinks_left::weighed(evidence, fault))
    } else {
        Some(on_host(evidence, loss))
    }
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

fn command_to_enable(evidence: &Evidence, end: PortRef) -> String {
    let through = options_for(evidence.fabric.sources.first());
    let guid = end.port.guid.unwrap_or(end.node.guid);
    format!(
        "`ibportstate {through}-G {guid} {} enable`",
        end.port.number
    )
}

fn on_outage(evidence: &Evidence, outage: &Outage) -> Vec<Fault> {
    let down_for = outage.down_for(evidence.past);
    if outage
        .entrances
        .iter()
        .all(|entrance| is_disabled(entrance.near.port))
    {
        let ports = outage.entrances.iter().map(|entrance| entrance.near);
        let enable = ports.map(|it| command_to_enable(evidence, it)).collect();
        return outage.faults(Severity::Info, Cause::PortDisabled { down_for, enable });
    }
    let links = outage.cable_count;
    let behind = outage.hidden;
    let cause = match outage.only_switch() {
        Some(switch) => lanes::chip_gone(evidence, switch.guid).unwrap_or(Cause::SwitchGone {
            down_for,
            links,
            behind,
        }),
        None => Cause::CutOff {
            down_for,
            links,
            behind,
        },
    };
    outage.faults(Severity::Critical, cause)
}

/// Hosts reboot all the time, so a host's link is only a warning once it has stayed down.
fn on_host(evidence: &Evidence, loss: &Loss) -> Fault {
    let plant = evidence.plant;
    let host = plant
        .host_of(loss.peer.id.guid)
        .and_then(|name| plant.host_named(name));
    let cables = host.into_iter().flat_map(|host| plant.cables_of_host(host));
    let (linked, lost): (Vec<Cable>, Vec<Cable>) =
        cables.partition(|it| it.presence == Presence::Linked);
    let down_for = loss.down_for;
    let host_grace = evidence.settings.host_grace;
    let adapter_grace = host_grace.min(GRACE_FOR_ONE_ADAPTER);
    // The links of a host that stops fall in several sweeps, and must become a warning in one.
    let ages = lost.iter().filter_map(|cable| age_of_loss(evidence, cable));
    let away_for = ages.fold(down_for, Duration::min);
    let is_in_grace = if linked.iter().any(|cable| has_settled(evidence, cable)) {
        down_for < adapter_grace
    } else {
        let fell_with_the_last = down_for - away_for < adapter_grace;
        fell_with_the_last && away_for < host_grace
    };
    let severity = if is_in_grace {
        Severity::Info
    } else {
        Severity::Warning
    };
    let leads = linked.iter().map(|cable| plant.lead_of(cable.ends[0]));
    let cause = match leads.unique().count() {
        0 => Cause::HostAway { down_for },
        links_up => Cause::HostLinkDown { down_for, links_up },
    };
    loss.fault(severity, cause)
}

fn age_of_loss(evidence: &Evidence, cable: &Cable) -> Option<Duration> {
    Loss::of(evidence, cable).map(|loss| loss.down_for)
}

/// A link that has only just returned may be the first of a host that is starting.
fn has_settled(evidence: &Evidence, cable: &Cable) -> bool {
    let falls = cable.ends.iter().flat_map(|&id| evidence.past.falls_at(id));
    let mut returns = falls.filter_map(|fall| fall.returned);
    returns.all(|time| evidence.age_of(time) >= GRACE_FOR_ONE_ADAPTER)
}

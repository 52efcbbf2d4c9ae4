//! Noticing that the fabric has changed, without discovering it again.
//!
//! A discovery costs many SMPs, so the daemon makes one early only when something that a sweep
//! reads anyway suggests a change: the local port, the subnet managers, or the counters.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::{collectors::counters::Target, comparison::NotablePort, end_port::EndPort};
use crate::{
    mad::PortInfo,
    model::{Gap, GapKind, PortId, SmState, SubnetManager, Topology},
};

/// How often OpenSM asks each switch whether a port has changed.
const LIGHT_SWEEP_INTERVAL: Duration = Duration::from_secs(10);
/// If LIDs were reassigned, a few of the agents that fell silent are enough to show it.
const SILENT_AGENTS_TO_VALIDATE: usize = 4;
/// The pause between probes of silent peers doubles from the first to the longest.
const FIRST_PROBE_PAUSE: Duration = Duration::from_secs(8);
const MAX_PROBE_PAUSE_DOUBLINGS: u32 = 3;

/// Why the topology may be out of date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum ChangeHint {
    #[strum(to_string = "the last discovery had new gaps")]
    NewGaps,
    #[strum(to_string = "the local port has changed")]
    LocalPortChanged,
    #[strum(to_string = "the subnet managers have changed")]
    ManagersChanged,
    #[strum(to_string = "the subnet manager has swept the whole fabric")]
    HeavySweep,
    #[strum(to_string = "a link went down")]
    LinkDowned,
    #[strum(to_string = "a device has stopped answering")]
    AgentFellSilent,
    #[strum(to_string = "a silent device answers again")]
    PeerAnswersAgain,
    #[strum(to_string = "a device is not where it was")]
    DeviceNotConfirmed,
    #[strum(to_string = "a LID has moved")]
    LidMoved,
}

/// What a counter poll has put in doubt.
#[derive(Default)]
pub(super) struct Suspects {
    /// The indexes of the end ports whose LID may now lead to another device.
    pub lids: FxHashSet<usize>,
    /// The ports whose links may have changed.
    pub links: Vec<PortId>,
}

#[derive(Default)]
pub(super) struct ChangeDetector {
    hint: Option<ChangeHint>,
    /// The end ports that the last counter poll got no answer from. `None` until the first.
    silent_agents: Option<FxHashSet<PortId>>,
    managers: Vec<SubnetManager>,
    managers_polled_at: Duration,
    since_discovery: SinceDiscovery,
}

#[derive(Default)]
struct SinceDiscovery {
    has_lid_moved: bool,
    has_polled_managers: bool,
    silent_peers_probed: u32,
    /// When a silent peer was last probed, or else first seen.
    silent_peer_probed_at: Option<Duration>,
}

impl ChangeDetector {
    pub fn note(&mut self, hint: ChangeHint) {
        self.hint = Some(hint);
        if hint == ChangeHint::LidMoved {
            self.since_discovery.has_lid_moved = true;
        }
    }

    /// The newest hint since the last call.
    pub fn take_hint(&mut self) -> Option<ChangeHint> {
        self.hint.take()
    }

    /// Whether any LID has moved since the discovery. If so, none can be trusted unconfirmed.
    pub fn has_lid_moved(&self) -> bool {
        self.since_discovery.has_lid_moved
    }

    /// Takes the sorted gaps of the discovery before, and those of the new one.
    pub fn on_discovery(&mut self, old_gaps: &[Gap], new_gaps: &[Gap]) {
        self.since_discovery = SinceDiscovery::default();
        // A new gap is often a host that is booting. One that lasts is no reason to look again.
        let is_new = |gap| old_gaps.binary_search(gap).is_err();
        if new_gaps.iter().any(is_new) {
            self.note(ChangeHint::NewGaps);
        }
    }

    pub fn on_local_port(&mut self, discovered: Option<&PortInfo>, current: &PortInfo) {
        let Some(discovered) = discovered else {
            return self.note(ChangeHint::LocalPortChanged);
        };
        if discovered.lid != current.lid {
            self.note(ChangeHint::LidMoved);
        } else if discovered.state != current.state
            || discovered.master_sm_lid != current.master_sm_lid
        {
            self.note(ChangeHint::LocalPortChanged);
        }
    }

    pub fn on_managers(&mut self, managers: &[SubnetManager], topology: &Topology, now: Duration) {
        let elapsed = now - self.managers_polled_at;
        let hint = if have_same_roles(&self.managers, managers) {
            has_master_swept(&self.managers, managers, topology, elapsed)
                .then_some(ChangeHint::HeavySweep)
        } else {
            // The first poll after a discovery only shows what that discovery has found.
            let is_news = self.since_discovery.has_polled_managers;
            is_news.then_some(ChangeHint::ManagersChanged)
        };
        self.hint = self.hint.or(hint);
        self.managers = managers.to_vec();
        self.managers_polled_at = now;
        self.since_discovery.has_polled_managers = true;
    }

    pub fn on_counters(
        &mut self,
        topology: &Topology,
        end_ports: &[EndPort],
        targets: &[Target],
        notable_ports: &[NotablePort],
    ) -> Suspects {
        let mut suspects = self.suspects_among_notable(topology, targets, notable_ports);
        let silent: Vec<usize> = targets
            .iter()
            .filter(|target| !target.has_answered)
            .map(|target| target.end_port)
            .collect();
        let silent_ids = silent.iter().map(|&index| end_ports[index].id).collect();
        let Some(silent_before) = self.silent_agents.replace(silent_ids) else {
            return suspects;
        };

        let is_newly_silent = |&index: &usize| !silent_before.contains(&end_ports[index].id);
        for (count, index) in silent.into_iter().filter(is_newly_silent).enumerate() {
            self.note(ChangeHint::AgentFellSilent);
            if count < SILENT_AGENTS_TO_VALIDATE {
                suspects.lids.insert(index);
            }
            // Its neighbours can tell whether its links are still up.
            if let Some(node) = topology.node(end_ports[index].id.guid) {
                let peers = node.ports.iter().filter_map(|port| port.remote);
                suspects.links.extend(peers);
            }
        }
        suspects
    }

    fn suspects_among_notable(
        &mut self,
        topology: &Topology,
        targets: &[Target],
        notable_ports: &[NotablePort],
    ) -> Suspects {
        // The first poll is compared with an earlier run's, so the discovery has seen its changes.
        let is_first_poll = self.silent_agents.is_none();
        let mut suspects = Suspects::default();
        let mut ports_in_doubt = FxHashSet::default();
        for port in notable_ports {
            if port.is_unlike_last {
                ports_in_doubt.insert(port.id);
            }
            if port.link_went_down && !is_first_poll {
                self.note(ChangeHint::LinkDowned);
                suspects.links.push(port.id);
                // A host's LID is free to be given away while it is gone.
                if let Some(link) = topology.link_at(port.id)
                    && !link.far.node.is_switch()
                {
                    ports_in_doubt.insert(link.far.id());
                }
            }
        }
        for target in targets {
            if target.port_ids().any(|id| ports_in_doubt.contains(&id)) {
                suspects.lids.insert(target.end_port);
            }
        }
        suspects
    }

    /// A port whose peer did not answer the discovery, if it is time to probe one again. They take
    /// turns, with exponential backoff: with a wrong M_Key, each try is a trap for the manager.
    pub fn silent_peer_to_probe<'a>(
        &mut self,
        discovery_gaps: &'a [Gap],
        now: Duration,
    ) -> Option<&'a Gap> {
        let is_silent_peer = |gap: &&Gap| gap.what == GapKind::Peer && gap.cause.is_timeout();
        let silent: Vec<&Gap> = discovery_gaps.iter().filter(is_silent_peer).collect();
        if silent.is_empty() {
            return None;
        }
        let since = &mut self.since_discovery;
        let probed = since.silent_peers_probed;
        let pause = FIRST_PROBE_PAUSE * (1 << probed.min(MAX_PROBE_PAUSE_DOUBLINGS));
        if now < *since.silent_peer_probed_at.get_or_insert(now) + pause {
            return None;
        }
        since.silent_peers_probed += 1;
        since.silent_peer_probed_at = Some(now);
        Some(silent[probed as usize % silent.len()])
    }
}

fn have_same_roles(before: &[SubnetManager], after: &[SubnetManager]) -> bool {
    let role = |manager: &SubnetManager| (manager.port_guid, manager.state);
    before.iter().map(role).eq(after.iter().map(role))
}

/// A master's activity counts the SMPs that it sends. It asks about every port only when it has
/// heard of a change, which makes this a free way to hear of it too.
fn has_master_swept(
    before: &[SubnetManager],
    after: &[SubnetManager],
    topology: &Topology,
    elapsed: Duration,
) -> bool {
    let switches = topology.nodes().iter().filter(|node| node.is_switch());
    let smps_per_light_sweep = 2.0 * switches.count() as f64 + 4.0;
    let light_sweeps = elapsed.div_duration_f64(LIGHT_SWEEP_INTERVAL).ceil();
    let half_a_heavy_sweep = topology.port_count() as f64 / 2.0;
    let most_when_quiet = smps_per_light_sweep * light_sweeps + half_a_heavy_sweep;

    before.iter().zip(after).any(|(before, after)| {
        let smps = after.activity.wrapping_sub(before.activity);
        after.state == Some(SmState::Master) && f64::from(smps) > most_when_quiet
    })
}

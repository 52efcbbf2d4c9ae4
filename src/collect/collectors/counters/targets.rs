//! Which performance agents to ask, and about which ports.
//!
//! A reply carries no GUID, so only a LID that is routed and has one owner is worth asking.

use enumset::EnumSet;

use crate::{
    collect::end_port::{EndPort, LOCAL_END_PORT},
    model::{Form, Gap, GapCause, GapKind, Lid, PortId, PortRef, Topology},
};

/// A performance agent, the ports to ask it about, and how asking it has gone.
#[derive(Debug, Clone)]
pub(in crate::collect) struct Target {
    /// An index into the end ports.
    pub end_port: usize,
    pub lid: Lid,
    /// By port number.
    pub ports: Vec<TargetPort>,
    pub has_answered: bool,
    pub has_timed_out: bool,
    /// The forms of the counters that it should have, and has refused.
    pub refused: EnumSet<Form>,
    pub(super) was_prefetched: bool,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::collect) struct TargetPort {
    pub id: PortId,
    /// Where its sample goes in the list of samples.
    pub slot: usize,
}

impl Target {
    pub(super) fn new(end_port: usize, lid: Lid, ports: Vec<TargetPort>) -> Self {
        Self {
            end_port,
            lid,
            ports,
            has_answered: false,
            has_timed_out: false,
            refused: EnumSet::empty(),
            was_prefetched: false,
        }
    }

    /// Whether it was asked, and answered nothing.
    pub fn is_silent(&self) -> bool {
        self.has_timed_out && !self.has_answered
    }

    pub fn has_port(&self, id: PortId) -> bool {
        self.ports.binary_search_by_key(&id, |port| port.id).is_ok()
    }

    pub fn port_ids(&self) -> impl Iterator<Item = PortId> {
        self.ports.iter().map(|port| port.id)
    }
}

#[derive(Default)]
pub(in crate::collect) struct ChosenTargets {
    pub targets: Vec<Target>,
    /// The chosen ports that cannot be asked.
    pub gaps: Vec<Gap>,
}

/// Each port's slot is its `Topology::port_index`.
pub(in crate::collect) fn choose_targets(
    topology: &Topology,
    end_ports: &[EndPort],
    is_chosen: &dyn Fn(PortRef) -> bool,
) -> ChosenTargets {
    let mut chosen = ChosenTargets::default();
    let local = &end_ports[LOCAL_END_PORT];
    if !is_routed(local, topology) {
        let gap = Gap::at(local.id, GapKind::Counters, GapCause::LocalPortNotActive);
        chosen.gaps.push(gap);
        return chosen;
    }

    let owners = LidOwners::count(topology, end_ports);
    for (index, end_port) in end_ports.iter().enumerate() {
        if is_further_plane(end_port, topology) {
            continue;
        }
        let ids = end_port
            .ports_in(topology)
            .filter(|&end| end.port.is_up() && is_chosen(end))
            .map(PortRef::id);
        match usable_lid(end_port, topology, &owners) {
            Ok(lid) => {
                let with_slot = |id| {
                    let slot = topology.port_index(id)?;
                    Some(TargetPort { id, slot })
                };
                let ports: Vec<_> = ids.filter_map(with_slot).collect();
                if !ports.is_empty() {
                    chosen.targets.push(Target::new(index, lid, ports));
                }
            }
            Err(cause) => {
                let gaps = ids.map(|id| Gap::at(id, GapKind::Counters, cause.clone()));
                chosen.gaps.extend(gaps);
            }
        }
    }
    chosen
}

/// Whether packets to its LID reach it.
fn is_routed(end_port: &EndPort, topology: &Topology) -> bool {
    end_port.ports_in(topology).any(|end| end.port.is_active())
}

/// The planes of an XDR port share its LID, so the port is asked once.
fn is_further_plane(end_port: &EndPort, topology: &Topology) -> bool {
    let end = topology.find_port(end_port.id);
    end.is_some_and(|end| end.node.is_further_plane(end.port))
}

fn usable_lid(
    end_port: &EndPort,
    topology: &Topology,
    owners: &LidOwners,
) -> Result<Lid, GapCause> {
    let info = end_port.info.as_ref().ok_or(GapCause::LidUnread)?;
    if end_port.has_duplicate_guid {
        return Err(GapCause::SharedGuid);
    }
    if !is_routed(end_port, topology) {
        return Err(GapCause::NotActive);
    }
    if end_port.is_partitioned_off {
        return Err(GapCause::LimitedMember);
    }
    let lid = info.lid.ok_or(GapCause::NoLid)?;
    if owners.is_shared(lid) {
        return Err(GapCause::SharedLid(lid));
    }
    Ok(lid)
}

/// How many end ports answer to each LID.
struct LidOwners {
    by_lid: Vec<u8>,
}

impl LidOwners {
    fn count(topology: &Topology, end_ports: &[EndPort]) -> Self {
        let mut by_lid = vec![0_u8; 1 << u16::BITS];
        for end_port in end_ports {
            // A port that is not active can hold a stale LID, which harms nobody.
            if is_routed(end_port, topology)
                && !is_further_plane(end_port, topology)
                && let Some(info) = &end_port.info
                && let Some(base) = info.lid
            {
                let from_base = &mut by_lid[usize::from(base.get())..];
                for owners in &mut from_base[..1 << info.lmc] {
                    *owners = owners.saturating_add(1);
                }
            }
        }
        Self { by_lid }
    }

    fn is_shared(&self, lid: Lid) -> bool {
        self.by_lid[usize::from(lid.get())] > 1
    }
}

//! Keeping out the readings that came from a LID which now leads to another device.

use rustc_hash::FxHashSet;

use super::Sweeper;
use crate::{
    collect::{
        Interrupt, Surprise,
        confirm::{Confirm, Verdict},
        poll::Target,
    },
    model::{Fabric, Gap, GapKind, PortId},
};

/// If LIDs were reassigned, a few of the agents that fell silent are enough to show it.
const SILENT_AGENTS_TO_ASK: usize = 4;

impl Sweeper {
    pub(super) fn doubt_lids(&mut self) {
        self.since.lids_in_doubt = true;
        self.sign_of_change = Some("a LID has moved");
    }

    /// The sites whose replies, or silence, could mean that their LID now leads elsewhere, and the
    /// ports whose links may have changed.
    pub(super) fn suspects(
        &mut self,
        targets: &[Target],
        surprises: &[(PortId, Surprise)],
    ) -> (FxHashSet<usize>, Vec<PortId>) {
        let (mut doubtful_ports, mut bounced) = (FxHashSet::default(), Vec::new());
        for ((node, port), surprise) in surprises
            .iter()
            .filter_map(|&(id, surprise)| Some((self.topology.port(id)?, surprise)))
        {
            if surprise.is_unlike_last {
                doubtful_ports.insert(node.port_id(port));
            }
            // The first poll compares with an earlier run's readings.
            if surprise.link_went_down && self.silent.is_some() {
                self.sign_of_change = Some("a link went down");
                bounced.push(node.port_id(port));
                // A host's LID is free to be given away while it is gone.
                let is_end_port = |id: &PortId| {
                    self.topology
                        .node(id.guid)
                        .is_some_and(|node| !node.is_switch())
                };
                doubtful_ports.extend(port.remote.filter(is_end_port));
            }
        }
        let doubtful = targets.iter().filter(|target| {
            target
                .ports
                .iter()
                .any(|(id, _)| doubtful_ports.contains(id))
        });
        let mut suspects: FxHashSet<_> = doubtful.map(|target| target.site).collect();

        let silent = targets
            .iter()
            .filter(|target| !target.has_answered)
            .map(|target| (target.site, self.sites[target.site].id));
        if let Some(before) = &self.silent {
            for (site, _) in silent
                .clone()
                .filter(|(_, id)| !before.contains(id))
                .take(SILENT_AGENTS_TO_ASK)
            {
                suspects.insert(site);
                self.sign_of_change = Some("a device has stopped answering");
            }
        }
        let far_ends = |(_, id): (usize, PortId)| {
            self.topology
                .node(id.guid)
                .into_iter()
                .flat_map(|node| &node.ports)
                .filter_map(|port| port.remote)
        };
        bounced.extend(
            silent
                .clone()
                .filter(|(_, id)| {
                    self.silent
                        .as_ref()
                        .is_some_and(|before| !before.contains(id))
                })
                .flat_map(far_ends),
        );
        self.silent = Some(silent.map(|(_, id)| id).collect());
        (suspects, bounced)
    }

    /// Another device's counters would be counted into this one's totals for good.
    pub(super) fn drop_misaddressed(
        &mut self,
        targets: &[Target],
        suspects: FxHashSet<usize>,
        fabric: &mut Fabric,
    ) -> Result<(), Interrupt> {
        let mut confirm = Confirm::new(&self.sites);
        let orders: Vec<_> = suspects
            .iter()
            .map(|&site| confirm.first_order(site))
            .collect();
        self.session.run(&mut confirm, orders)?;
        if self.since.lids_in_doubt || confirm.found(Verdict::Moved) {
            let rest = targets
                .iter()
                .filter(|target| target.has_answered && !suspects.contains(&target.site));
            let orders: Vec<_> = rest
                .map(|target| confirm.first_order(target.site))
                .collect();
            self.session.run(&mut confirm, orders)?;
        }
        for target in targets {
            let error = match confirm.verdicts.get(&target.site) {
                None | Some(Verdict::Confirmed) => continue,
                Some(Verdict::Moved) => "its LID has changed",
                Some(Verdict::Unanswered) => "could not confirm that its LID is still its own",
            };
            self.sign_of_change = Some("a device is not where it was");
            self.since.capabilities.remove(&target.site);
            for &(id, index) in &target.ports {
                if fabric.readings[index].take().is_some() {
                    fabric.gaps.push(Gap::at(id, GapKind::Counters, error));
                }
            }
        }
        if confirm.found(Verdict::Moved) {
            self.doubt_lids();
        }
        Ok(())
    }
}

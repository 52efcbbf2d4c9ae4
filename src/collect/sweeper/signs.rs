//! Hearing of a change in the fabric without discovering it again.

use std::time::Duration;

use super::Sweeper;
use crate::{
    collect::{Interrupt, pulse::Pulse, recheck::Recheck, survey::LOCAL_SITE},
    mad::engine::{Failure, PortLost},
    model::{Fabric, GapKind, PortId, SmState, SubnetManager},
};

/// How often OpenSM asks each switch whether a port has changed.
const LIGHT_SWEEP_INTERVAL: Duration = Duration::from_secs(10);

impl Sweeper {
    pub(super) fn take_pulse(&mut self, fabric: &mut Fabric) -> Result<(), Interrupt> {
        let (mut pulse, orders) = Pulse::new(&self.sites);
        self.session.run(&mut pulse, orders)?;
        let Pulse {
            local,
            managers,
            gaps,
            ..
        } = pulse;
        let local = local
            .map_err(|failure| PortLost(format!("the local port does not answer ({failure})")))?;
        let site = &self.sites[LOCAL_SITE];
        if site.id.port != 0 && !local.is_link_up() {
            return Err(PortLost("the local link is down".to_owned()).into());
        }
        match site.info {
            Some(known) if known.lid != local.lid => self.doubt_lids(),
            Some(known)
                if (known.state, known.master_sm_lid) == (local.state, local.master_sm_lid) => {}
            _ => self.sign_of_change = Some("the local port has changed"),
        }
        let now = self.session.now();
        let (before, then) = std::mem::replace(&mut self.managers, (managers.clone(), now));
        self.sign_of_change =
            self.sign_of_change
                .or(self.sign_among_managers(&before, &managers, now - then));
        self.since.has_taken_pulse = true;
        fabric.subnet_managers = managers;
        fabric.gaps.extend(gaps);
        Ok(())
    }

    /// A master's activity counts the SMPs that it sends. It asks about every port only when it
    /// has heard of a change, which makes this a free way to hear of it too.
    fn sign_among_managers(
        &self,
        before: &[SubnetManager],
        now: &[SubnetManager],
        elapsed: Duration,
    ) -> Option<&'static str> {
        let role = |manager: &SubnetManager| (manager.port_guid, manager.state);
        if !before.iter().map(role).eq(now.iter().map(role)) {
            return self
                .since
                .has_taken_pulse
                .then_some("the subnet managers have changed");
        }
        let switches = self
            .topology
            .nodes()
            .iter()
            .filter(|node| node.is_switch())
            .count() as f64;
        let light_sweeps = elapsed.div_duration_f64(LIGHT_SWEEP_INTERVAL).ceil();
        let routine =
            (2.0 * switches + 4.0) * light_sweeps + self.topology.port_count() as f64 / 2.0;
        let mut masters = before
            .iter()
            .zip(now)
            .filter(|(_, now)| now.state == Some(SmState::Master));
        masters
            .any(|(before, now)| f64::from(now.activity.wrapping_sub(before.activity)) > routine)
            .then_some("the subnet manager has swept the whole fabric")
    }

    /// The next discovery may be held back, and until then a dead link would pass for a live one.
    pub(super) fn recheck(
        &mut self,
        ports: Vec<PortId>,
        fabric: &mut Fabric,
    ) -> Result<(), Interrupt> {
        if !ports.is_empty() {
            let (mut job, orders) = Recheck::new(&self.sites, &self.topology, &ports);
            self.session.run(&mut job, orders)?;
            self.set_topology(job.topology);
            fabric.topology = self.topology.clone();
        }
        Ok(())
    }

    /// Asks one silent peer again, less and less often: with a wrong M_Key, each try is a trap for the SM.
    pub(super) fn knock(&mut self) -> Result<(), Interrupt> {
        let (now, count) = (self.session.now(), self.since.knocks.0);
        let silent: Vec<_> = self
            .discovery_gaps
            .iter()
            .filter(|gap| gap.what == GapKind::Peer && gap.error == Failure::TimedOut.to_string())
            .collect();
        if silent.is_empty()
            || now
                < *self.since.knocks.1.get_or_insert(now) + Duration::from_secs(8 << count.min(3))
        {
            return Ok(());
        }
        self.since.knocks = (count + 1, Some(now));
        let gap = silent[count as usize % silent.len()];
        let site = self.sites.iter().find(|site| site.id.guid == gap.guid);
        if let Some(order) = site
            .zip(gap.port)
            .and_then(|(site, port)| site.probe(0, port, self.session.keys()))
            && self.session.ask(order)?.is_ok()
        {
            self.sign_of_change = Some("a silent device answers again");
        }
        Ok(())
    }
}

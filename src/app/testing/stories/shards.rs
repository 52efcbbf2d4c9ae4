//! Two shards, which between them must report all that one monitor does.
//!
//! Each is given its part of the monitor's sweep, with every other device. So most cables have an end
//! in each.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    cast::CAST,
    promises::{Expected, Kept, reports, require, warnings_in},
    story::Runner,
    testimony::{Fault, Kind},
    waivers::Waiver,
};
use crate::{
    judge::{Checker, Settings},
    model::{Fabric, GapKind, PortId, PortRef},
};

pub(super) struct Shards {
    checkers: [Checker; 2],
    settings: Settings,
    runner: Runner,
    /// What neither reported in the last sweep.
    missed: BTreeSet<Fault>,
}

impl Shards {
    pub fn new(settings: Settings, runner: Runner) -> Self {
        Self {
            checkers: Default::default(),
            settings,
            runner,
            missed: BTreeSet::new(),
        }
    }

    pub fn follow(&mut self, fabric: &Fabric, expected: &Expected) -> Kept {
        let mut verdicts = Vec::new();
        for (turn, checker) in self.checkers.iter_mut().enumerate() {
            let part = part_of(fabric, turn);
            let judgement = match self.runner {
                Runner::Daemon => checker.judge(&part, &self.settings),
                Runner::Cron { .. } => checker.judge_once(&part, &self.settings),
            };
            verdicts.push(judgement.verdict);
        }
        let warnings: Vec<_> = verdicts.iter().flat_map(warnings_in).collect();
        let missed_before = std::mem::take(&mut self.missed);
        for fault in expected.lasting() {
            if warnings.iter().any(|finding| reports(finding, fault)) {
                continue;
            }
            let may_have_passed = fault.kind == Kind::Silent && !missed_before.contains(&fault);
            require(Waiver::PassedToShard.used_if(may_have_passed), || {
                format!("two shards have missed: {}", fault.in_words())
            })?;
            self.missed.insert(fault);
        }
        Ok(())
    }
}

fn part_of(fabric: &Fabric, turn: usize) -> Fabric {
    let is_own = |id: PortId| {
        CAST.device_with(id.guid.get())
            .is_some_and(|it| it % 2 == turn)
    };
    let ports = || fabric.topology.all_ports().map(PortRef::id);
    let mut part = fabric.clone();
    part.chosen = Some(Arc::new(
        ports().filter(|&id| is_own(id)).collect::<BTreeSet<_>>(),
    ));
    part.is_leader = turn == 0;
    for (id, reading) in ports().zip(&mut part.readings) {
        reading.take_if(|_| !is_own(id));
    }
    part.gaps
        .retain(|gap| gap.what != GapKind::Counters || is_own(gap.place()));
    Arc::make_mut(&mut part.measurements)
        .ports
        .retain(|&id, _| is_own(id));
    for past in &mut part.past.iter_mut().map(Arc::make_mut) {
        for (_, port) in past.ports.iter_mut().filter(|&(&id, _)| !is_own(id)) {
            Arc::make_mut(port).errors.clear();
        }
    }
    part
}

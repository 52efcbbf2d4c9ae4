//! Telling of the fabrics that have no worker, and of the ports that cannot be used.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::retries::{PortError, Retries};
use crate::{
    app::pipeline::{Context, Roster, SweptFabric, skip_reason},
    mad::host::{Inventory, Skipped},
    model::{Fabric, Judged, Source},
    output::writer::Publisher,
    state::{Fault, FaultLog},
};

/// How things stand after a scan, or in the midst of one.
pub(super) struct Situation<'a> {
    pub context: &'a Context,
    pub inventory: &'a Inventory,
    pub retries: &'a Retries,
    pub swept: Vec<SweptFabric>,
}

impl Situation<'_> {
    /// The inventory without the ports that were tried in vain.
    fn tried_inventory(&self) -> Inventory {
        let mut inventory = self.inventory.clone();
        for PortError { source, error } in self.retries.errors() {
            inventory.reject(source, skip_reason(error));
        }
        inventory
    }

    fn why_nothing_is_usable(&self, inventory: &Inventory) -> Option<String> {
        let filter = self.context.config.port_filter();
        let is_stuck = inventory.usable.is_empty();
        is_stuck.then(|| inventory.why_nothing_is_usable(&filter))
    }
}

pub(super) struct Losses {
    publisher: Publisher,
    /// The fabric that each port was sweeping when it failed.
    fabric_of_port: BTreeMap<Source, String>,
    faults: FaultLog,
    /// The ports that the log has said are skipped.
    logged_skips: BTreeSet<Skipped>,
}

impl Losses {
    pub fn new(publisher: Publisher) -> Self {
        Self {
            publisher,
            fabric_of_port: BTreeMap::new(),
            faults: FaultLog::default(),
            logged_skips: BTreeSet::new(),
        }
    }

    pub fn on_port_failed(&mut self, port: &Source, fabric: String) {
        self.fabric_of_port.insert(port.clone(), fabric);
    }

    pub fn on_port_works(&mut self, port: &Source) {
        self.fabric_of_port.remove(port);
    }

    /// The fabrics may have other names from now on.
    pub fn on_new_config(&mut self) {
        self.fabric_of_port.clear();
    }

    pub fn is_any_fabric_unreachable(&self) -> bool {
        let latest = self.publisher.latest();
        latest.values().any(|it| it.fabric.is_unreachable())
    }

    /// For before the ports are tried, so that the first sweep of one fabric does not pass for the
    /// verdict on them all.
    pub fn publish_so_far(&self, situation: &Situation) {
        let inventory = situation.tried_inventory();
        for stand_in in self.roster(situation, &inventory).unreachable() {
            self.publish_if_new(stand_in);
        }
    }

    /// An old snapshot must not pass for a current one, so each fabric without a worker is published
    /// as unreachable, or else withdrawn.
    pub fn publish_and_log(&mut self, situation: &Situation) {
        let inventory = situation.tried_inventory();
        let roster = self.roster(situation, &inventory);
        roster.record();

        let mut faults = Vec::new();
        let mut explained = BTreeSet::new();
        for stand_in in roster.unreachable() {
            explained.extend(stand_in.sources.iter().cloned());
            let subject = format!("{}: no local port reaches this fabric", stand_in.name);
            let reason = stand_in.why_unreachable().unwrap_or_default();
            faults.push(Fault::because(subject, reason));
            self.publish_if_new(stand_in);
        }
        self.publisher
            .explain_wait(situation.why_nothing_is_usable(&inventory));
        for name in self.publisher.latest().keys() {
            let is_swept = situation.swept.iter().any(|fabric| fabric.name == *name);
            if !is_swept && !roster.knows(name) {
                self.publisher.withdraw(name);
            }
        }
        self.log(situation, faults, &explained);
    }

    fn roster<'a>(&self, situation: &'a Situation, inventory: &'a Inventory) -> Roster<'a> {
        let Situation { context, swept, .. } = situation;
        Roster::new(context, inventory, swept, &self.fabric_of_port)
    }

    fn publish_if_new(&self, stand_in: Fabric) {
        let latest = self.publisher.latest();
        let last = latest.get(&stand_in.name).map(|it| &it.fabric);
        if last.is_some_and(|last| last.why_unreachable() == stand_in.why_unreachable()) {
            return;
        }
        let fabric = Fabric {
            effort: last.map(|last| last.effort).unwrap_or_default(),
            ..stand_in
        };
        self.publisher.publish(Judged::unchecked(Arc::new(fabric)));
    }

    /// Logs what has changed about the ports that have no worker, and about `faults`. Those already
    /// say what is wrong with the `explained` ports.
    fn log(&mut self, situation: &Situation, mut faults: Vec<Fault>, explained: &BTreeSet<Source>) {
        let inventory = situation.inventory;
        let mut skips: BTreeSet<_> = inventory.skipped.iter().cloned().collect();
        for PortError { source, error } in situation.retries.errors() {
            // A virtual function is expected to fail, which matters only if nothing else works.
            if inventory.virtual_devices.contains(&source.ca) && !situation.swept.is_empty() {
                skips.insert(Skipped {
                    name: source.to_string(),
                    reason: skip_reason(error),
                });
            } else if !explained.contains(source) {
                faults.push(Fault::new(format!("cannot use {source}: {error}")));
            }
        }
        match situation.why_nothing_is_usable(inventory) {
            // It gives the reason for every skip.
            Some(reason) => faults.push(Fault::new(format!("waiting: {reason}"))),
            None => skips.difference(&self.logged_skips).for_each(Skipped::log),
        }
        self.faults.update(faults);
        self.logged_skips = skips;
    }
}

//! The cabling as a technician finds it at each row, with all the rows before it done.

use rustc_hash::FxHashMap;

use super::tasks::{Work, far_end};
use crate::model::{End, Fabric, PortId, Repair};

pub(super) struct Cabling<'a> {
    fabric: &'a Fabric,
    /// The ports that earlier rows have touched.
    changed: FxHashMap<PortId, Option<Seated>>,
}

/// A cable with a link, as seen from one of its ports.
#[derive(Clone)]
pub(super) struct Seated {
    pub far: End,
    /// The port that this end was in when the fabric was read. `None` for a new cable.
    pub origin: Option<PortId>,
}

impl<'a> Cabling<'a> {
    pub fn new(fabric: &'a Fabric) -> Self {
        Self {
            fabric,
            changed: FxHashMap::default(),
        }
    }

    pub fn cable_in(&self, id: PortId) -> Option<Seated> {
        if let Some(seated) = self.changed.get(&id) {
            return seated.clone();
        }
        let plant = self.fabric.plant();
        let mut lanes = plant.lanes_at(id).into_iter();
        let link = lanes.find_map(|lane| self.fabric.topology.link_at(lane))?;
        let far = far_end(plant, id).filter(|_| !link.far.node.is_sharp())?;
        Some(Seated {
            far: plant.end_at(far),
            origin: Some(id),
        })
    }

    pub fn has_changed(&self, id: PortId) -> bool {
        self.changed.contains_key(&id)
    }

    pub fn carry_out(&mut self, work: &Work) {
        let Work::Recable(repair) = work else {
            return;
        };
        for port in work.fills() {
            self.take_out(Some(port));
        }
        match repair {
            Repair::Swap { first, second } => {
                let [of_first, of_second] = [first, second].map(|it| self.take_out(it.port_id()));
                self.plug_in(first, of_second);
                self.plug_in(second, of_first);
            }
            Repair::Move { from, to } => {
                let cable = self.take_out(from.port_id());
                self.plug_in(to, cable);
            }
            Repair::Connect { from, to } => {
                let far = to.clone();
                self.plug_in(from, Some(Seated { far, origin: None }));
            }
            Repair::Unplug { near, .. } => drop(self.take_out(near.port_id())),
        }
    }

    fn take_out(&mut self, port: Option<PortId>) -> Option<Seated> {
        let cable = self.cable_in(port?)?;
        let ends = port.into_iter().chain(cable.far.port_id());
        self.changed.extend(ends.map(|id| (id, None)));
        Some(cable)
    }

    fn plug_in(&mut self, end: &End, cable: Option<Seated>) {
        let Some(cable) = cable else {
            return;
        };
        if let Some(far) = cable.far.port_id() {
            let from_afar = Seated {
                far: end.clone(),
                origin: cable.origin.and(Some(far)),
            };
            self.changed.insert(far, Some(from_afar));
        }
        if let Some(near) = end.port_id() {
            self.changed.insert(near, Some(cable));
        }
    }
}

//! What the views work out once for each topology, and keep until it changes.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{
    cables::{Cable, Cabling, HostLink},
    drawing::{Arrangement, Drawing},
    structure::StructureCounts,
};
use crate::model::{Fabric, Topology, plant::Plant};

/// Each viewer may have opened other chassis, and so need a drawing of their own.
const MAX_DRAWINGS: usize = 3;

pub(super) struct Wiring {
    plant: Arc<Plant>,
    /// The topology that the map draws, which has what is missing too.
    pub drawn: Arc<Topology>,
    /// Differs from that of every other wiring, even across a restart.
    pub id: String,
    /// The structure in words.
    pub shape: String,
    /// The structure in numbers. `None` for an unreachable fabric.
    pub structure: Option<StructureCounts>,
    pub cables: Vec<Cable>,
    pub host_links: Vec<HostLink>,
    /// An LRU cache, with the one that was last used first.
    drawings: Mutex<Vec<CachedDrawing>>,
}

struct CachedDrawing {
    arrangement: Arrangement,
    drawing: Arc<Drawing>,
}

impl Wiring {
    /// `previous` is the wiring of the same fabric before its topology changed.
    pub fn new(fabric: &Fabric, previous: Option<&Self>) -> Self {
        let cabling = Cabling::of(fabric);
        // If the whole fabric is out of reach, all of it keeps its place.
        let drawn = match previous {
            Some(previous) if fabric.is_unreachable() => previous.drawn.clone(),
            _ => fabric.plant().whole().clone(),
        };
        let in_sight = fabric.plant_in_sight();
        let structure = (!fabric.is_unreachable()).then(|| in_sight.structure());
        let shape = match &structure {
            Some(structure) => structure.describe(),
            None => "nothing in sight".to_owned(),
        };
        Self {
            plant: fabric.plant().clone(),
            drawn,
            id: jiff::Timestamp::now().as_nanosecond().to_string(),
            shape,
            structure: structure.map(StructureCounts::new),
            cables: cabling.cables,
            host_links: cabling.host_links,
            drawings: Mutex::default(),
        }
    }

    /// Sweeps share one plant until it changes, so its address tells.
    pub fn is_of(&self, fabric: &Fabric) -> bool {
        Arc::ptr_eq(&self.plant, fabric.plant())
    }

    /// The map in that arrangement. It is laid out only if it is not cached.
    pub fn drawing(&self, fabric: &Fabric, arrangement: &Arrangement) -> Arc<Drawing> {
        let mut drawings = self.drawings.lock();
        let entry = match drawings
            .iter()
            .position(|cached| cached.arrangement == *arrangement)
        {
            Some(position) => drawings.remove(position),
            None => CachedDrawing {
                arrangement: arrangement.clone(),
                drawing: Arc::new(Drawing::new(fabric, &self.drawn, arrangement)),
            },
        };
        let drawing = entry.drawing.clone();
        drawings.insert(0, entry);
        drawings.truncate(MAX_DRAWINGS);
        drawing
    }
}

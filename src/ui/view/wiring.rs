//! What the views work out once for each topology, and keep until it changes.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{
    cables::{Cable, Cabling, HostLink},
    drawing::{Arrangement, Drawing},
    lost::with_lost_parts,
    structure::StructureCounts,
};
use crate::{
    analysis::Structure,
    model::{Fabric, Topology},
};

/// Each viewer may have opened other chassis, and so need a drawing of their own.
const MAX_DRAWINGS: usize = 3;

pub(super) struct Wiring {
    /// Only to recognise the topology by its address.
    topology: Weak<Topology>,
    /// The topology that the map draws, which has what was lately lost too.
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
        let topology = &fabric.topology;
        let cabling = Cabling::of(topology);
        let drawn = with_lost_parts(fabric, previous.map(|previous| &previous.drawn));
        let structure = if fabric.is_unreachable() {
            None
        } else {
            Some(Structure::new(topology))
        };
        let shape = match &structure {
            Some(structure) => structure.describe(),
            None => "nothing in sight".to_owned(),
        };
        Self {
            topology: Arc::downgrade(topology),
            drawn,
            id: jiff::Timestamp::now().as_nanosecond().to_string(),
            shape,
            structure: structure.as_ref().map(StructureCounts::new),
            cables: cabling.cables,
            host_links: cabling.host_links,
            drawings: Mutex::default(),
        }
    }

    /// Sweeps share one topology until it changes, so its address tells.
    pub fn is_of(&self, fabric: &Fabric) -> bool {
        self.topology.as_ptr() == Arc::as_ptr(&fabric.topology)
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

//! Grouping switches into chassis: by a shared system GUID, else by their descriptions.

use std::collections::BTreeMap;

use super::{
    director::{Blade, Chassis},
    voltaire,
};
use crate::model::{
    Guid, Node,
    plant::{Graph, short_guid::short_guid},
};

/// Cisco/Topspin, SilverStorm/QLogic and Xsigo put the slot into byte 4 of the system GUID.
const VENDORS_WITH_SLOT_IN_GUID: [u32; 3] = [0x5AD, 0x66A, 0x1397];
const SLOT_BYTE: u64 = 0x0000_0000_FF00_0000;

/// Every chassis, by name.
pub(crate) fn find_chassis(graph: &Graph) -> Vec<Chassis> {
    let mut all = voltaire::find_chassis(graph);
    let mut ungrouped: Vec<_> = graph
        .switches()
        .filter(|&switch| !voltaire::is_voltaire(&graph.nodes()[switch]))
        .collect();

    let by_guid = take_groups(&mut ungrouped, |switch| {
        chassis_guid(&graph.nodes()[switch])
    });
    for (guid, switches) in by_guid {
        let fallback_name = format!("chassis {}", short_guid(guid));
        all.push(assemble(graph, &switches, fallback_name));
    }
    let by_name = take_groups(&mut ungrouped, |switch| {
        Some(described_place(&graph.nodes()[switch])?.chassis)
    });
    for (name, switches) in by_name {
        all.push(assemble(graph, &switches, name));
    }
    all.sort_by(|a, b| natord::compare(&a.name, &b.name));
    all
}

/// Takes the groups of two or more that share a key out of `switches`, and returns them.
fn take_groups<K: Ord>(
    switches: &mut Vec<usize>,
    key_of: impl Fn(usize) -> Option<K>,
) -> BTreeMap<K, Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    for &switch in switches.iter() {
        if let Some(key) = key_of(switch) {
            groups.entry(key).or_default().push(switch);
        }
    }
    groups.retain(|_, members| members.len() > 1);
    switches.retain(|&switch| key_of(switch).is_none_or(|key| !groups.contains_key(&key)));
    groups
}

/// The chassis takes its name from the first of its switches whose description has one.
fn assemble(graph: &Graph, switches: &[usize], fallback_name: String) -> Chassis {
    let mut name = None;
    let mut blades = Vec::new();
    for &switch in switches {
        let mut blade = Blade { switch, name: None };
        if let Some(place) = described_place(&graph.nodes()[switch]) {
            name.get_or_insert(place.chassis);
            blade.name = Some(place.blade);
        }
        blades.push(blade);
    }
    Chassis {
        name: name.unwrap_or(fallback_name),
        blades,
    }
}

/// The system GUID, without what differs between the slots of a chassis.
fn chassis_guid(node: &Node) -> Option<Guid> {
    let system_guid = node.system_guid?;
    match node.vendor_id {
        Some(vendor) if VENDORS_WITH_SLOT_IN_GUID.contains(&vendor) => {
            Some(Guid::from(system_guid.get() & !SLOT_BYTE))
        }
        _ => Some(system_guid),
    }
}

/// Where a switch chip says that it is.
struct Place {
    chassis: String,
    blade: String,
}

fn described_place(node: &Node) -> Option<Place> {
    let description = node.description.as_deref()?;
    match description.split_once(" GUID=") {
        Some((model, guid_and_blade)) => qlogic_place(model, guid_and_blade),
        None => mellanox_place(description),
    }
}

/// From the two parts of a description such as `QLogic 12800 GUID=0x66a1310 L101`.
fn qlogic_place(model: &str, guid_and_blade: &str) -> Option<Place> {
    let (guid, blade) = guid_and_blade.split_once(' ')?;
    Some(Place {
        chassis: format!("{model} {}", short_guid(Guid::from_hex(guid)?)),
        blade: blade.trim().to_owned(),
    })
}

/// From a description such as `MF0;core1:MCS8500/L01/U1`.
fn mellanox_place(description: &str) -> Option<Place> {
    let (host_name, model_and_blade) = description.strip_prefix("MF0;")?.split_once(':')?;
    let (_model, blade) = model_and_blade.split_once('/')?;
    // A director has leaf and spine slots. A lone switch has only a chip, as in `MQM8700/U1`.
    let is_in_a_slot = blade.starts_with(['L', 'S']) && blade.contains('/');
    if !is_in_a_slot {
        return None;
    }
    Some(Place {
        chassis: host_name.to_owned(),
        blade: blade.trim().to_owned(),
    })
}

//! Trunks that depart from their pattern: moved, missing, or joining switches of one tier.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    socket::{Exception, Socket, free_place},
    strays::{Certainty, Owner, Stray},
    trunks::{Group, Lower, Trunk, groups_of},
};
use crate::model::{
    Agreement, Deviation, End, Guid, Miscabling, Repair, fold_host_list, plant::Structure,
};

/// When this many switches lack a cable to the same one above, the cause is up there.
const LOWERS_OF_ONE_CAUSE: usize = 4;

#[derive(Default)]
pub(super) struct TrunkFaults {
    pub strays: Vec<Stray>,
    pub exceptions: Vec<Exception>,
}

/// A cable that the pattern has and the fabric lacks.
#[derive(Clone, Copy)]
struct Lack {
    lower: usize,
    upper: usize,
    /// The ports that the pattern suggests.
    lower_port: Option<u8>,
    upper_port: Option<u8>,
    agreement: Agreement,
}

/// A cable within one tier, and how many have none.
struct Shortcut {
    trunk: Trunk,
    agreement: Agreement,
}

pub(super) fn find(structure: &Structure, partly_read: &FxHashSet<Guid>) -> TrunkFaults {
    let mut faults = TrunkFaults::default();
    let mut lacks = Vec::new();
    let mut shortcuts = BTreeMap::new();
    for group in groups_of(structure, partly_read) {
        let upper_on_port = group.usual_upper_on_port();
        let norm = group.norm(structure);
        let with_sideways = group.members.iter().filter(|m| !m.sideways.is_empty());
        let are_sideways_meant = 2 * with_sideways.count() > group.members.len();
        for lower in &group.members {
            let mut own_lacks = lacks_of(lower, &group, &upper_on_port);
            for trunk in surplus_of(lower, &group, &upper_on_port) {
                let lack = take_lack(&mut own_lacks, trunk.near, |_| true);
                faults.strays.extend(lack.map(|lack| lack.stray(trunk)));
            }
            if !own_lacks.is_empty() && !norm.is_content_with(lower.switch, lower.load) {
                lacks.extend(own_lacks);
            }
            if are_sideways_meant {
                continue;
            }
            for &trunk in &lower.sideways {
                let agreement = group.agreement;
                let shortcut = Shortcut { trunk, agreement };
                shortcuts
                    .entry(trunk.near.min(trunk.far))
                    .or_insert(shortcut);
            }
        }
    }

    let of_shortcuts = shortcuts.values();
    let of_shortcuts = of_shortcuts.filter_map(|it| on_shortcut(structure, it, &mut lacks));
    faults.exceptions = with_like_loops_as_one(of_shortcuts.collect());
    faults.exceptions.extend(on_lacks(structure, lacks));
    faults
}

fn lacks_of(lower: &Lower, group: &Group, upper_on_port: &BTreeMap<u8, usize>) -> Vec<Lack> {
    let cables = lower.cables_per_upper();
    let mut lacks = Vec::new();
    for (&upper, &usual) in &group.usual {
        let has = cables.get(&upper).copied().unwrap_or(0);
        if has >= usual {
            continue;
        }
        let is_cabled = |port: u8| {
            let mut uplinks = lower.uplinks.iter();
            uplinks.any(|trunk| trunk.near.port == port && trunk.far.node == upper)
        };
        let mut ports = upper_on_port
            .iter()
            .filter(|&(&port, &on_port)| on_port == upper && !is_cabled(port))
            .map(|(&port, _)| port);
        for _ in has..usual {
            lacks.push(Lack {
                lower: lower.switch,
                upper,
                lower_port: ports.next(),
                upper_port: if usual == 1 {
                    lower.usual_far_port()
                } else {
                    None
                },
                agreement: group.agreement,
            });
        }
    }
    lacks
}

/// The uplinks beyond the usual number to each switch. Of parallel ones, those are chosen whose
/// ports are unusual.
fn surplus_of(lower: &Lower, group: &Group, upper_on_port: &BTreeMap<u8, usize>) -> Vec<Trunk> {
    let mut surplus = Vec::new();
    for (upper, cables) in lower.cables_per_upper() {
        let usual = group.usual.get(&upper).copied().unwrap_or(0);
        if cables <= usual {
            continue;
        }
        let parallel = lower.uplinks.iter().filter(|trunk| trunk.far.node == upper);
        let usual_first = parallel.sorted_by_key(|trunk| {
            let is_near_odd = upper_on_port.get(&trunk.near.port) != Some(&upper);
            let is_far_odd = lower.usual_far_port() != Some(trunk.far.port);
            (is_near_odd, is_far_odd)
        });
        surplus.extend(usual_first.skip(usual));
    }
    surplus
}

/// Takes out the lack that a cable in this socket should have filled.
fn take_lack(
    lacks: &mut Vec<Lack>,
    socket: Socket,
    may_be: impl Fn(&Lack) -> bool,
) -> Option<Lack> {
    let of_switch = lacks.iter().positions(may_be);
    let position = of_switch.min_by_key(|&at| lacks[at].lower_port != Some(socket.port))?;
    Some(lacks.remove(position))
}

impl Lack {
    fn stray(self, trunk: Trunk) -> Stray {
        Stray {
            owner: Owner::Switch(self.lower),
            from: trunk.near,
            plugged_into: trunk.far,
            belongs_on: self.upper,
            usual_port: self.upper_port,
            certainty: Certainty::Sure,
            agreement: self.agreement,
        }
    }

    fn upper_place(&self, structure: &Structure) -> End {
        free_place(structure, self.upper, self.upper_port)
    }

    fn repair(&self, structure: &Structure) -> Repair {
        Repair::Connect {
            from: free_place(structure, self.lower, self.lower_port),
            to: self.upper_place(structure),
        }
    }
}

/// A cable between two switches of a tier that takes no uplink's place may be meant, as for a
/// storage switch that hangs on a leaf. A loop never is.
fn on_shortcut(
    structure: &Structure,
    shortcut: &Shortcut,
    lacks: &mut Vec<Lack>,
) -> Option<Exception> {
    let Trunk { near, far } = shortcut.trunk;
    let mut repairs = vec![Repair::Unplug {
        near: near.end(structure),
        far: far.end(structure),
    }];
    for socket in [near, far] {
        // A lack whose usual port is free has nothing to do with this cable.
        let is_displaced = |lack: &Lack| {
            let usual = lack.lower_port.map(|port| Socket { port, ..socket });
            lack.lower == socket.node && usual.is_none_or(|usual| !usual.is_free(structure))
        };
        let lack = take_lack(lacks, socket, is_displaced);
        repairs.extend(lack.map(|lack| Repair::Connect {
            from: socket.end(structure),
            to: lack.upper_place(structure),
        }));
    }
    let replaces_an_uplink = repairs.len() > 1;
    let deviation = if near.node == far.node {
        Deviation::Loop {
            near: near.end(structure),
            far: far.end(structure),
        }
    } else if replaces_an_uplink {
        Deviation::Sideways {
            near: near.end(structure),
            far: far.end(structure),
        }
    } else {
        return None;
    };
    Some(Exception {
        ends: vec![near.end(structure), far.end(structure)],
        nodes: vec![near.node, far.node],
        parts: Vec::new(),
        miscabling: Miscabling {
            deviation,
            agreement: shortcut.agreement,
            repairs,
        },
    })
}

/// Many switches with a loop between the same two ports have one cause, such as a factory's test.
fn with_like_loops_as_one(exceptions: Vec<Exception>) -> Vec<Exception> {
    let ports_of = |it: &Exception| match &it.miscabling.deviation {
        Deviation::Loop { near, far } => Some([near.port, far.port]),
        _ => None,
    };
    let mut by_ports = BTreeMap::<_, Vec<Exception>>::new();
    for exception in exceptions {
        by_ports
            .entry(ports_of(&exception))
            .or_default()
            .push(exception);
    }
    let mut merged = Vec::new();
    for (ports, alike) in by_ports {
        if ports.is_none() || alike.len() < LOWERS_OF_ONE_CAUSE {
            merged.extend(alike);
            continue;
        }
        let names: Vec<String> = alike.iter().map(|it| it.ends[0].short_name()).collect();
        merged.push(Exception {
            ends: alike.iter().flat_map(|it| it.ends.clone()).collect(),
            nodes: alike.iter().flat_map(|it| it.nodes.clone()).collect(),
            parts: Vec::new(),
            miscabling: Miscabling {
                deviation: Deviation::Loops {
                    switches: fold_host_list(names.iter().map(String::as_str)),
                    ports: alike[0]
                        .ends
                        .iter()
                        .filter_map(End::labelled_port)
                        .collect(),
                },
                agreement: alike[0].miscabling.agreement,
                repairs: alike
                    .iter()
                    .flat_map(|it| it.miscabling.repairs.clone())
                    .collect(),
            },
        });
    }
    merged
}

/// One exception for each switch above that many lack, and one for each other switch that lacks any.
fn on_lacks(structure: &Structure, lacks: Vec<Lack>) -> Vec<Exception> {
    let by_upper = lacks.iter().into_group_map_by(|lack| lack.upper);
    let is_above = |upper: usize| {
        let lowers = by_upper[&upper].iter().map(|lack| lack.lower);
        lowers.unique().count() >= LOWERS_OF_ONE_CAUSE
    };
    let mut by_switch = BTreeMap::<usize, Vec<Lack>>::new();
    for &lack in &lacks {
        let switch = if is_above(lack.upper) {
            lack.upper
        } else {
            lack.lower
        };
        by_switch.entry(switch).or_default().push(lack);
    }
    by_switch
        .into_iter()
        .map(|(switch, lacks)| on_missing_trunks(structure, switch, lacks))
        .collect()
}

fn on_missing_trunks(structure: &Structure, switch: usize, mut lacks: Vec<Lack>) -> Exception {
    let peer_name = |lack: &Lack| {
        let peer = if lack.lower == switch {
            lack.upper
        } else {
            lack.lower
        };
        structure.unambiguous_name(peer)
    };
    lacks.sort_by(|a, b| natord::compare(&peer_name(a), &peer_name(b)));
    let all_switches = lacks.iter().flat_map(|lack| [lack.lower, lack.upper]);
    let switches = [switch].into_iter().chain(all_switches).unique();
    Exception {
        ends: switches
            .map(|node| End::node(&structure.graph.nodes()[node]))
            .collect(),
        nodes: lacks.iter().map(|lack| lack.lower).unique().collect(),
        parts: Vec::new(),
        miscabling: Miscabling {
            deviation: Deviation::TrunksMissing {
                switch: structure.unambiguous_name(switch),
                cables: lacks.len(),
                peers: lacks.iter().map(peer_name).dedup().collect(),
            },
            agreement: lacks[0].agreement,
            repairs: lacks.iter().map(|lack| lack.repair(structure)).collect(),
        },
    }
}

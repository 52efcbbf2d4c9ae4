//! Explaining cables in the wrong switch with the fewest findings and the fewest repairs.

use std::collections::BTreeMap;

use super::socket::{Exception, Socket, free_place};
use crate::model::{
    Agreement, Deviation, End, Miscabling, Repair, StrayCable, group_by_shared_keys,
    plant::Structure,
};

/// A cable whose one end is right and whose other end is in the wrong switch.
#[derive(Clone, Copy)]
pub(super) struct Stray {
    pub owner: Owner,
    pub from: Socket,
    pub plugged_into: Socket,
    pub belongs_on: usize,
    /// The port of that switch which the pattern suggests.
    pub usual_port: Option<u8>,
    pub certainty: Certainty,
    pub agreement: Agreement,
}

/// Whose cable it is. All the strays of one owner are one finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Host(usize),
    Switch(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Sure,
    /// It could be meant, unless another cable has taken its place.
    OnlyIfSwapped,
}

/// A stray, and the one it has changed places with.
struct Mistake {
    stray: Stray,
    partner: Option<Stray>,
}

pub(super) fn explain(structure: &Structure, strays: Vec<Stray>) -> Vec<Exception> {
    let mut mistakes = pair_up(strays);
    mistakes
        .retain(|mistake| mistake.partner.is_some() || mistake.stray.certainty == Certainty::Sure);
    let owners = |mistake: &Mistake| mistake.strays().map(|stray| stray.owner).collect();
    let groups = group_by_shared_keys(mistakes, owners);
    groups
        .iter()
        .filter_map(|group| exception(structure, group))
        .collect()
}

/// Pairs strays that are each in the other's switch, those of one owner first.
fn pair_up(strays: Vec<Stray>) -> Vec<Mistake> {
    let (mut swaps, single) = pairs_within(strays, |stray| Some(stray.owner));
    let (more_swaps, single) = pairs_within(single, |_| None);
    swaps.extend(more_swaps);
    swaps.extend(single.into_iter().map(|stray| Mistake {
        stray,
        partner: None,
    }));
    swaps.sort_by_key(|mistake| (mistake.stray.owner, mistake.stray.from));
    swaps
}

/// The swaps among strays with the same `scope`, and the strays that are left.
fn pairs_within(
    strays: Vec<Stray>,
    scope: impl Fn(&Stray) -> Option<Owner>,
) -> (Vec<Mistake>, Vec<Stray>) {
    let mut swaps = Vec::new();
    let mut waiting = BTreeMap::<_, Vec<Stray>>::new();
    for stray in strays {
        let is_on = stray.plugged_into.node;
        let mirrored = waiting
            .entry((scope(&stray), stray.belongs_on, is_on))
            .or_default();
        if mirrored.is_empty() {
            let key = (scope(&stray), is_on, stray.belongs_on);
            waiting.entry(key).or_default().push(stray);
            continue;
        }
        let has_its_port = |other: &Stray| Some(other.plugged_into.port) == stray.usual_port;
        let position = mirrored.iter().position(has_its_port).unwrap_or(0);
        swaps.push(Mistake {
            stray: mirrored.remove(position),
            partner: Some(stray),
        });
    }
    (swaps, waiting.into_values().flatten().collect())
}

impl Mistake {
    fn strays(&self) -> impl Iterator<Item = &Stray> {
        [&self.stray].into_iter().chain(&self.partner)
    }
}

fn exception(structure: &Structure, mistakes: &[Mistake]) -> Option<Exception> {
    let strays: Vec<&Stray> = mistakes.iter().flat_map(Mistake::strays).collect();
    let agreements = strays.iter().map(|stray| stray.agreement);
    let agreement = agreements.min_by_key(|agreement| agreement.agreeing)?;

    let unpaired = mistakes.iter().filter(|mistake| mistake.partner.is_none());
    let mut vacated: Vec<Socket> = unpaired.map(|mistake| mistake.stray.plugged_into).collect();
    let mut repairs = Vec::new();
    for Mistake { stray, partner } in mistakes {
        let here = stray.plugged_into.end(structure);
        repairs.push(match partner {
            Some(partner) => Repair::Swap {
                first: partner.plugged_into.end(structure),
                second: here,
            },
            None => Repair::Move {
                from: here,
                to: destination(structure, stray, &mut vacated),
            },
        });
    }

    let cables = strays.iter().map(|stray| StrayCable {
        from: stray.from.end_in_brief(structure),
        plugged_into: stray.plugged_into.end(structure),
        belongs_in: structure.end(stray.belongs_on),
    });
    let sockets = strays
        .iter()
        .flat_map(|stray| [stray.from, stray.plugged_into]);
    Some(Exception {
        ends: sockets.map(|socket| socket.end(structure)).collect(),
        nodes: strays.iter().map(|stray| stray.from.node).collect(),
        parts: Vec::new(),
        miscabling: Miscabling {
            deviation: Deviation::Strays {
                cables: cables.collect(),
            },
            agreement,
            repairs,
        },
    })
}

/// Where to move a cable. When several have gone round in a circle, each takes another's port.
fn destination(structure: &Structure, stray: &Stray, vacated: &mut Vec<Socket>) -> End {
    let is_on_its_switch = |socket: &Socket| socket.node == stray.belongs_on;
    match vacated.iter().position(is_on_its_switch) {
        Some(position) => vacated.remove(position).end(structure),
        None => free_place(structure, stray.belongs_on, stray.usual_port),
    }
}

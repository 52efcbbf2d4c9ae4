//! What each finding asks a technician to do, before it is put in order and anything is looked up.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::model::{
    Cause, CheckKind, End, Finding, Group, Member, PortId, Repair, Severity, Sign, Subject,
    Symptom, WorkKind, plant::Plant,
};

/// The checks whose faults of a cable or a node take someone's hands.
const BY_HAND: [CheckKind; 10] = [
    CheckKind::LinkLost,
    CheckKind::NodeSilent,
    CheckKind::LinkErrors,
    CheckKind::LinkFlapping,
    CheckKind::LinkBounced,
    CheckKind::LinkDegraded,
    CheckKind::LinkSignal,
    CheckKind::Hardware,
    CheckKind::Miscabled,
    CheckKind::UplinkImbalance,
];

#[derive(Clone)]
pub(super) struct Task<'a> {
    pub finding: &'a Finding,
    pub work: Work,
}

#[derive(Clone)]
pub(super) enum Work {
    Recable(Repair),
    /// It leaves each cable where it is.
    InPlace {
        kind: WorkKind,
        to_do: String,
        places: Vec<End>,
    },
}

impl Work {
    pub fn kind(&self) -> WorkKind {
        match self {
            Self::Recable(Repair::Swap { .. }) => WorkKind::Swap,
            Self::Recable(Repair::Move { .. }) => WorkKind::Move,
            Self::Recable(Repair::Connect { .. }) => WorkKind::Connect,
            Self::Recable(Repair::Unplug { .. }) => WorkKind::Remove,
            Self::InPlace { kind, .. } => *kind,
        }
    }

    /// Where it is done.
    pub fn places(&self) -> Vec<&End> {
        match self {
            Self::Recable(Repair::Swap { first, second }) => vec![first, second],
            Self::Recable(Repair::Move { from, to } | Repair::Connect { from, to }) => {
                vec![from, to]
            }
            Self::Recable(Repair::Unplug { near, far }) => vec![near, far],
            Self::InPlace { places, .. } => places.iter().collect(),
        }
    }

    /// The ports that must be empty before it.
    pub fn fills(&self) -> Vec<PortId> {
        match self {
            Self::Recable(Repair::Move { to, .. }) => ports_of([to]),
            Self::Recable(Repair::Connect { from, to }) => ports_of([from, to]),
            _ => Vec::new(),
        }
    }

    /// Those that are empty after it.
    pub fn frees(&self) -> Vec<PortId> {
        match self {
            Self::Recable(Repair::Move { from, .. }) => ports_of([from]),
            Self::Recable(Repair::Unplug { near, far }) => ports_of([near, far]),
            _ => Vec::new(),
        }
    }

    /// A port of each cable that is out of use while it is done.
    pub fn interrupts(&self) -> Vec<PortId> {
        match self.kind() {
            WorkKind::Connect | WorkKind::Inspect => Vec::new(),
            WorkKind::Swap => ports_of(self.places()),
            _ => ports_of(self.places().into_iter().take(1)),
        }
    }
}

/// Of the cable that is, or last was, in that port.
pub(super) fn far_end(plant: &Plant, id: PortId) -> Option<PortId> {
    let topology = plant.structure().topology();
    topology.find_port(plant.lead_of(id))?.port.remote
}

pub(super) fn ports_of<'a>(ends: impl IntoIterator<Item = &'a End>) -> Vec<PortId> {
    ends.into_iter().filter_map(End::port_id).collect()
}

/// In the order of the findings. Planned work and information are left out.
pub(super) fn tasks_of<'a>(plant: &Plant, findings: &'a [Finding]) -> Vec<Task<'a>> {
    let mut tasks = Vec::new();
    let mut done = BTreeSet::new();
    for finding in findings.iter().filter(|it| it.is_alarm()) {
        let needing_hands = |it: &&Member| {
            !it.is_inhibited && it.severity > Severity::Info && BY_HAND.contains(&it.key.check)
        };
        let members = finding.members.iter().filter(needing_hands);
        let of_members = members.flat_map(|member| work_for(plant, finding, member));
        for work in coolings(finding).chain(of_members) {
            // One cable may have several findings.
            let places: BTreeSet<End> = work.places().into_iter().cloned().collect();
            let is_any_port = places.iter().all(|end| end.port.is_none());
            let is_further_cable = work.kind() == WorkKind::Connect && is_any_port;
            if !places.is_empty()
                && (done.insert((work.kind().to_string(), places)) || is_further_cable)
            {
                tasks.push(Task { finding, work });
            }
        }
    }
    tasks
}

fn is_heat(symptom: &&Symptom) -> bool {
    matches!(symptom.sign, Sign::Hot { .. })
}

/// No cleaning helps a hot module, and its heat may be the cause of all else on its cable.
fn coolings(finding: &Finding) -> impl Iterator<Item = Work> {
    let hot = finding.cause.symptoms().into_iter().filter(is_heat);
    hot.map(|it| inspection(it.sign.advice(), vec![it.end.clone()]))
}

fn work_for(plant: &Plant, finding: &Finding, member: &Member) -> Vec<Work> {
    if !member.repairs.is_empty() {
        return member.repairs.iter().cloned().map(Work::Recable).collect();
    }
    let check = &member.key.check;
    let symptoms = finding.cause.symptoms();
    if *check == CheckKind::LinkSignal && !symptoms.is_empty() && symptoms.iter().all(is_heat) {
        return Vec::new();
    }
    let whole = |guid| vec![plant.end_at(PortId::whole_node(guid))];
    // A plan's missing or extra node goes by a port that it should be, or is, cabled to.
    let is_of_planned_node = *check == CheckKind::Miscabled && !finding.is_on_link();
    let on_its_cable = |id| {
        let ends = [id].into_iter().chain(far_end(plant, id));
        on_cable(finding, check, ends.map(|id| plant.end_at(id)).collect())
    };
    match (&member.key.subject, &finding.group) {
        // Many links of one switch seldom fail alike, but a few slow ones may still be the cables' fault.
        (&Subject::Cable(id), &Group::Node(switch)) => {
            let of_cable = (*check == CheckKind::LinkDegraded).then(|| on_its_cable(id));
            let of_switch = inspection(&finding.advice(), whole(switch));
            [of_switch].into_iter().chain(of_cable).collect()
        }
        (&Subject::Cable(id), _) if !is_of_planned_node => vec![on_its_cable(id)],
        (&Subject::Node(guid), _) => vec![inspection(&finding.advice(), whole(guid))],
        _ => {
            let nodes_first = finding.ends.iter().sorted_by_key(|end| end.port.is_some());
            vec![inspection(
                &finding.advice(),
                nodes_first.take(2).cloned().collect(),
            )]
        }
    }
}

fn on_cable(finding: &Finding, check: &CheckKind, places: Vec<End>) -> Work {
    const AFTER_FAILED_REPAIR: &str = "The last repair did not help. Move the cable to a free port \
        of the same switch, and say which, so that the port or the adapter can be blamed.";
    const IF_DOWN: &str = "See that both ends have power, and reseat the cable at both. \
        If its link stays down, replace it.";
    const IF_POOR: &str =
        "Clean and reseat the cable at both ends. If it is on the next list too, replace it.";

    let has_failed_repair =
        matches!(&finding.cause, Cause::OnCable { notes, .. } if notes.failed_repair.is_some());
    let (kind, to_do) = match check {
        _ if has_failed_repair => (WorkKind::TrySparePort, AFTER_FAILED_REPAIR),
        CheckKind::NodeSilent => return inspection(&finding.advice(), places),
        CheckKind::LinkLost => (WorkKind::Reseat, IF_DOWN),
        _ => (WorkKind::Reseat, IF_POOR),
    };
    let to_do = to_do.to_owned();
    Work::InPlace {
        kind,
        to_do,
        places,
    }
}

fn inspection(advice: &str, places: Vec<End>) -> Work {
    let place = places.first().map(End::to_string).unwrap_or_default();
    Work::InPlace {
        kind: WorkKind::Inspect,
        to_do: format!("Look at {place}: {advice}."),
        places,
    }
}

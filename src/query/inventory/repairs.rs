//! A record for each thing that the findings ask a technician to do.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::survey::Survey;
use crate::{
    model::{
        CableMarks, Cause, CheckKind, End, Finding, Member, NodeKind, PortId, Repair, RepairRecord,
        Severity, Subject, WorkEnd, WorkKind, host_in, without_domain,
    },
    query::{scope::Scope, take_out::WorkingTrunks, verdict::findings_about},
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

/// What to do and where, before anything is looked up about it.
struct Task {
    kind: WorkKind,
    to_do: String,
    /// Where the work is.
    places: Vec<End>,
}

struct Foreman<'a> {
    survey: &'a Survey<'a>,
    trunks: WorkingTrunks<'a>,
}

/// In the order of the findings, and so the worst first. Planned work and information are left out.
pub(super) fn records(survey: &Survey) -> Vec<RepairRecord> {
    let findings = match survey.chosen {
        Some(chosen) => findings_about(survey.verdict, &Scope::of_chosen(survey.plant, chosen)),
        None => survey.verdict.findings.clone(),
    };
    let foreman = Foreman {
        survey,
        trunks: WorkingTrunks::of(survey.fabric),
    };
    let mut records = Vec::new();
    let mut done = BTreeSet::new();
    for finding in findings.iter().filter(|it| it.is_alarm()) {
        let members = finding.members.iter();
        let needing_hands = |it: &&Member| {
            !it.is_inhibited && it.severity > Severity::Info && BY_HAND.contains(&it.key.check)
        };
        for task in members
            .filter(needing_hands)
            .flat_map(|it| foreman.tasks(finding, it))
        {
            // One cable may have several findings.
            let places: BTreeSet<End> = task.places.iter().cloned().collect();
            let is_any_port = places.iter().all(|end| end.port.is_none());
            let is_further_cable = task.kind == WorkKind::Connect && is_any_port;
            if done.insert((task.kind.to_string(), places)) || is_further_cable {
                records.push(foreman.record(finding, task));
            }
        }
    }
    records
}

impl Foreman<'_> {
    fn tasks(&self, finding: &Finding, member: &Member) -> Vec<Task> {
        if !member.repairs.is_empty() {
            return member.repairs.iter().map(|it| self.recabling(it)).collect();
        }
        let plant = self.survey.plant;
        let check = &member.key.check;
        // A plan's missing or extra node goes by a port that it should be, or is, cabled to.
        let is_of_planned_node = *check == CheckKind::Miscabled && !finding.is_on_link();
        let task = match member.key.subject {
            Subject::Cable(id) if !is_of_planned_node => {
                let ends = [id].into_iter().chain(self.far_end(id));
                on_cable(finding, check, ends.map(|id| plant.end_at(id)).collect())
            }
            Subject::Node(guid) => {
                inspection(finding, vec![plant.end_at(PortId::whole_node(guid))])
            }
            _ => {
                let nodes_first = finding.ends.iter().sorted_by_key(|end| end.port.is_some());
                inspection(finding, nodes_first.take(2).cloned().collect())
            }
        };
        vec![task]
    }

    fn recabling(&self, repair: &Repair) -> Task {
        let (kind, places) = match repair {
            Repair::Swap { first, second } => (WorkKind::Swap, [first, second]),
            Repair::Move { from, to } => (WorkKind::Move, [from, to]),
            Repair::Connect { from, to } => (WorkKind::Connect, [from, to]),
            Repair::Unplug { near, far } => (WorkKind::Remove, [near, far]),
        };
        let mut to_do = sentence(&repair.to_string());
        let to_fill = match kind {
            WorkKind::Move => &places[1..],
            WorkKind::Connect => &places[..],
            _ => &[],
        };
        for end in to_fill {
            if let Some(occupant) = end.port_id().and_then(|id| self.linked_peer(id)) {
                let occupant = self.survey.end_at(occupant);
                to_do += &format!(" First take the cable from {occupant} out of {end}.");
            }
        }
        if kind == WorkKind::Connect {
            to_do += " If a cable is there already, reseat it, or else replace it.";
        }
        let places = places.map(End::clone).into();
        Task {
            kind,
            to_do,
            places,
        }
    }

    /// Of the cable that is, or last was, in that port.
    fn far_end(&self, id: PortId) -> Option<PortId> {
        let plant = self.survey.plant;
        plant
            .structure()
            .topology()
            .find_port(plant.lead_of(id))?
            .port
            .remote
    }

    fn linked_peer(&self, id: PortId) -> Option<PortId> {
        let mut lanes = self.survey.plant.lanes_at(id).into_iter();
        let is_linked = lanes.any(|lane| self.survey.fabric.topology.link_at(lane).is_some());
        self.far_end(id).filter(|_| is_linked)
    }

    fn record(&self, finding: &Finding, task: Task) -> RepairRecord {
        let ports: Vec<PortId> = task.places.iter().filter_map(End::port_id).collect();
        // The ports whose cables are the work's own, and those whose modules are touched.
        let (own, pulled) = match task.kind {
            WorkKind::Swap => (&ports[..], &ports[..]),
            WorkKind::Move => (&ports[..ports.len().min(1)], &ports[..ports.len().min(1)]),
            WorkKind::Connect => (&[][..], &ports[..]),
            WorkKind::Inspect => (&ports[..ports.len().min(1)], &[][..]),
            _ => (&ports[..ports.len().min(1)], &ports[..]),
        };
        let mut ends = task.places;
        if matches!(task.kind, WorkKind::Swap | WorkKind::Move) {
            let staying = own.iter().filter_map(|&id| self.far_end(id));
            ends.extend(staying.map(|id| self.survey.plant.end_at(id)));
        }
        let hosts: Vec<String> = ends
            .iter()
            .filter_map(|it| self.host_at(finding, it))
            .unique()
            .collect();
        let mates = self.trunks.cage_mates(pulled);
        let all_out = own.iter().copied().chain(mates.iter().map(|it| it[0]));
        let all_out: Vec<PortId> = all_out.collect();
        let serves_a_trunk = mates.iter().any(|it| self.trunks.is_working_trunk(it[0]));
        let mut others = self.trunks.hosts_hit(&all_out);
        others.retain(|host| task.kind != WorkKind::Inspect && !hosts.contains(host));
        let trunks = own
            .iter()
            .copied()
            .filter(|&id| self.trunks.is_working_trunk(id));
        let trunks: Vec<PortId> = trunks.filter(|_| !pulled.is_empty()).collect();
        RepairRecord {
            action: task.kind,
            severity: finding.severity,
            fabric: finding.fabric.clone(),
            to_do: task.to_do,
            why: finding.summary(),
            ends: ends
                .into_iter()
                .map(|end| self.work_end(finding, end))
                .collect(),
            cable: match task.kind {
                WorkKind::Connect => self.planned_marks(&ports),
                _ => own.first().map(|&id| self.marks_at(id)).unwrap_or_default(),
            },
            other_cable: own.get(1).map(|&id| self.marks_at(id)),
            hosts,
            also_takes_down: others
                .into_iter()
                .sorted_by(|a, b| natord::compare(a, b))
                .collect(),
            shares_cage: self.trunks.ends_of(&mates),
            safe_with_cage: serves_a_trunk.then(|| self.trunks.can_spare(&all_out)),
            jobs: None,
            take_out: (!trunks.is_empty()).then(|| self.trunks.take_out(&trunks, pulled)),
            finding: finding.id.clone(),
        }
    }

    /// What only a plan or the pattern has is a host's adapter if the finding says so.
    fn host_at(&self, finding: &Finding, end: &End) -> Option<String> {
        let host = match end.guid {
            Some(guid) => self.survey.plant.host_of(guid),
            None => {
                let is_meant = |host: &&String| {
                    host_in(&end.name).is_some_and(|it| {
                        without_domain(it).eq_ignore_ascii_case(without_domain(host))
                    })
                };
                finding.hosts.iter().find(is_meant).map(String::as_str)
            }
        };
        host.map(str::to_owned)
    }

    fn work_end(&self, finding: &Finding, end: End) -> WorkEnd {
        let kind = match end
            .guid
            .and_then(|guid| self.survey.plant.whole().node(guid))
        {
            Some(node) => node.kind,
            None if self.host_at(finding, &end).is_some() => NodeKind::Ca,
            None => NodeKind::Switch,
        };
        let end = self.survey.fabric.located(end);
        WorkEnd { end, kind }
    }

    fn marks_at(&self, id: PortId) -> CableMarks {
        let fabric = self.survey.fabric;
        let ends = [id].into_iter().chain(self.far_end(id));
        let modules = ends.filter_map(|id| fabric.measurements.module(id));
        let planned = fabric.planned_cable(id);
        let length_m = modules.clone().find_map(|module| module.length_m);
        CableMarks {
            cable_id: planned.and_then(|it| it.id.clone()),
            length_m: length_m.or(planned.and_then(|it| it.length_m)),
            serials: modules.filter_map(|it| it.serial.clone()).dedup().collect(),
        }
    }

    /// Of the cable that belongs in those ports, whatever is there now.
    fn planned_marks(&self, ports: &[PortId]) -> CableMarks {
        let planned = ports
            .iter()
            .find_map(|id| self.survey.fabric.plan.cables.get(id));
        CableMarks {
            cable_id: planned.and_then(|it| it.id.clone()),
            length_m: planned.and_then(|it| it.length_m),
            serials: Vec::new(),
        }
    }
}

fn on_cable(finding: &Finding, check: &CheckKind, places: Vec<End>) -> Task {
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
        CheckKind::NodeSilent => return inspection(finding, places),
        CheckKind::LinkLost => (WorkKind::Reseat, IF_DOWN),
        _ => (WorkKind::Reseat, IF_POOR),
    };
    let to_do = to_do.to_owned();
    Task {
        kind,
        to_do,
        places,
    }
}

fn inspection(finding: &Finding, places: Vec<End>) -> Task {
    let place = places.first().map(End::to_string).unwrap_or_default();
    Task {
        kind: WorkKind::Inspect,
        to_do: format!("Look at {place}: {}.", finding.advice()),
        places,
    }
}

fn sentence(words: &str) -> String {
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

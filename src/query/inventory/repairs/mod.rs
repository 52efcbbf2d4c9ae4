//! A record for each thing that the findings ask a technician to do.

mod cabling;
mod order;
mod tasks;

use cabling::Cabling;
use itertools::Itertools;
use order::in_workable_order;
use tasks::{Task, Work, far_end, ports_of, tasks_of};

use super::survey::Survey;
use crate::{
    model::{
        CableMarks, End, Finding, NodeKind, PlannedCable, PortId, Repair, RepairRecord, TakeOut,
        WorkEnd, WorkKind, compare_names, host_in, without_domain,
    },
    query::{scope::Scope, take_out::WorkingTrunks, verdict::findings_about},
};

struct WorkList<'a> {
    survey: &'a Survey<'a>,
    trunks: WorkingTrunks<'a>,
    cabling: Cabling<'a>,
}

/// The worst first, as far as each can be done where it stands.
pub(super) fn records(survey: &Survey) -> Vec<RepairRecord> {
    let findings = match survey.chosen {
        Some(chosen) => findings_about(survey.verdict, &Scope::of_chosen(survey.plant, chosen)),
        None => survey.verdict.findings.clone(),
    };
    let mut list = WorkList {
        survey,
        trunks: WorkingTrunks::of(survey.fabric),
        cabling: Cabling::new(survey.fabric),
    };
    let mut tasks = tasks_of(survey.plant, &findings);
    // The other rows may bring back the trunks that make these safe.
    tasks.sort_by_cached_key(|task| {
        let trunks = list.working_trunks(&task.work.interrupts());
        !trunks.is_empty() && !list.trunks.can_spare(&trunks)
    });
    let mut records = Vec::new();
    for task in in_workable_order(tasks) {
        records.push(list.record(&task));
        list.cabling.carry_out(&task.work);
    }
    records
}

impl WorkList<'_> {
    fn record(&self, Task { finding, work }: &Task) -> RepairRecord {
        let kind = work.kind();
        let ports = ports_of(work.places());
        let own = work.interrupts();
        let mut in_the_way = work.fills();
        in_the_way.retain(|&id| self.cabling.cable_in(id).is_some());
        let unplugged = [&own[..], &in_the_way].concat();
        // The ports whose modules are touched.
        let pulled = match kind {
            WorkKind::Move => unplugged.clone(),
            WorkKind::Inspect => Vec::new(),
            _ => ports.clone(),
        };
        let mut ends: Vec<End> = work.places().into_iter().cloned().collect();
        if matches!(kind, WorkKind::Swap | WorkKind::Move) {
            ends.extend(
                own.iter()
                    .filter_map(|&id| Some(self.cabling.cable_in(id)?.far)),
            );
        }
        let hosts = ends.iter().filter_map(|it| self.host_at(finding, it));
        let hosts: Vec<String> = hosts.unique().collect();

        let mates = self.cage_mates(&pulled);
        let all_out = [unplugged.clone(), ports_of(mates.iter().map(|it| &it[0]))].concat();
        let trunks_out = self.working_trunks(&all_out);
        let far_ends = all_out
            .iter()
            .filter_map(|&id| Some(self.cabling.cable_in(id)?.far));
        let mut others = self.trunks.hosts_hit(&trunks_out);
        others.extend(far_ends.filter_map(|end| self.host_at(finding, &end)));
        others.retain(|host| !hosts.contains(host));
        let trunks = self.working_trunks(&unplugged);
        let serves_a_trunk = trunks_out.len() > trunks.len();
        let cables = match kind {
            WorkKind::Connect => vec![self.planned_marks(&ports)],
            WorkKind::Inspect => ports.iter().take(1).map(|&id| self.marks_at(id)).collect(),
            WorkKind::Swap | WorkKind::Move => {
                own.iter().map(|&id| self.marks_of_moved(id)).collect()
            }
            _ => own.iter().map(|&id| self.marks_at(id)).collect(),
        };
        RepairRecord {
            action: kind,
            severity: finding.severity,
            fabric: finding.fabric.clone(),
            to_do: self.instruction(work, &hosts, &cables),
            why: finding.summary(),
            ends: ends
                .into_iter()
                .map(|end| self.work_end(finding, end))
                .collect(),
            cable: cables.first().cloned().unwrap_or_default(),
            other_cable: cables.get(1).cloned(),
            hosts,
            also_takes_down: others
                .into_iter()
                .sorted_by(|a, b| compare_names(a, b))
                .collect(),
            shares_cage: mates,
            safe_with_cage: serves_a_trunk.then(|| self.trunks.can_spare(&trunks_out)),
            jobs: None,
            take_out: (!trunks.is_empty()).then(|| self.take_out(&unplugged, &pulled)),
            finding: finding.id.clone(),
        }
    }

    fn instruction(&self, work: &Work, hosts: &[String], cables: &[CableMarks]) -> String {
        let repair = match work {
            Work::InPlace { to_do, .. } => return to_do.clone(),
            Work::Recable(repair) => repair,
        };
        let plant = self.survey.plant;
        let mut to_do = match hosts.iter().find(|it| plant.host_named(it).is_none()) {
            Some(absent) => format!("See that {absent} is running. If it is, {repair}."),
            None => sentence(&repair.to_string()),
        };
        for port in work.fills() {
            if let Some(cable) = self.cabling.cable_in(port) {
                let [far, near] =
                    [cable.far, plant.end_at(port)].map(|it| self.survey.fabric.located(it));
                to_do += &format!(" First take the cable from {far} out of {near}.");
            }
        }
        let has_ids = cables.iter().all(|cable| cable.cable_id.is_some());
        match repair {
            Repair::Connect { .. } => {
                to_do + " If a cable is there already, reseat it, or else replace it."
            }
            // The fabric looks the same whichever ends of two trunks are crossed.
            Repair::Swap { .. } if hosts.is_empty() && has_ids => {
                to_do + " If their labels are the other way round, swap their far ends instead."
            }
            _ => to_do,
        }
    }

    /// The trunks that are in those ports by now, each by the port that it was in when it was read.
    fn working_trunks(&self, ports: &[PortId]) -> Vec<PortId> {
        let origins = ports
            .iter()
            .filter_map(|&id| self.cabling.cable_in(id)?.origin);
        origins
            .filter(|&id| self.trunks.is_working_trunk(id))
            .collect()
    }

    /// The commands name the ports of the reading, so they are left out once a cable has been moved.
    fn take_out(&self, unplugged: &[PortId], pulled: &[PortId]) -> TakeOut {
        let mut take_out = self
            .trunks
            .take_out(&self.working_trunks(unplugged), pulled);
        if unplugged.iter().any(|&id| self.cabling.has_changed(id)) {
            take_out.disable = None;
            take_out.enable = None;
        }
        take_out
    }

    /// The other links that go down with the modules in those ports, each with that end first.
    fn cage_mates(&self, pulled: &[PortId]) -> Vec<[End; 2]> {
        let others = pulled.iter().flat_map(|&id| self.trunks.served_with(id));
        let link_at = |id: PortId| {
            let far = self.cabling.cable_in(id)?.far;
            let is_own = pulled
                .iter()
                .any(|&it| it == id || Some(it) == far.port_id());
            (!is_own).then(|| [self.survey.end_at(id), self.survey.fabric.located(far)])
        };
        let links = others.filter_map(link_at);
        links
            .unique_by(|[near, far]| near.port_id().max(far.port_id()))
            .collect()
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
        self.marks(id, self.survey.fabric.planned_cable(id))
    }

    /// A cable that is in the wrong port goes by the end that stays.
    fn marks_of_moved(&self, id: PortId) -> CableMarks {
        let Some(cable) = self.cabling.cable_in(id) else {
            return CableMarks::default();
        };
        let plan = &self.survey.fabric.plan;
        let planned = cable.far.port_id().and_then(|far| plan.cables.get(&far));
        self.marks(cable.origin.unwrap_or(id), planned.map(|it| &**it))
    }

    fn marks(&self, id: PortId, planned: Option<&PlannedCable>) -> CableMarks {
        let fabric = self.survey.fabric;
        let ends = [id].into_iter().chain(far_end(self.survey.plant, id));
        let modules = ends.filter_map(|id| fabric.measurements.module(id));
        let length_m = modules.clone().find_map(|module| module.length_m);
        CableMarks {
            cable_id: planned.and_then(|it| it.id.clone()),
            length_m: length_m.or(planned.and_then(|it| it.length_m)),
            serials: modules.filter_map(|it| it.serial()).dedup().collect(),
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

fn sentence(words: &str) -> String {
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

//! What was typed into a filter or the search box.
//!
//! If it is a job's id, or else something that a command takes as `WHAT`, it means just that.
//! Anything else is looked for as a part of a name, so that a list narrows while a name is being
//! typed. So are digits alone, which a command would take for a LID: that needs `lid 17` here.

use rustc_hash::FxHashSet;

use crate::{
    model::{
        End, Fabric, Guid, Job, JobId, JobRecord, PortId, TouchedJobs,
        plant::{Cable, Chosen, Directory, Plant},
    },
    query::Scope,
};

/// Fewer digits would be found in most GUIDs.
const SHORTEST_GUID_PART: usize = 6;

/// The default lets everything pass.
#[derive(Default)]
pub(super) struct Filter {
    lower_case: String,
    /// `None` unless it names something.
    named: Option<Named>,
}

#[derive(Default)]
struct Named {
    nodes: FxHashSet<Guid>,
    /// Both ends of their cables.
    ports: FxHashSet<PortId>,
    /// Its own hosts, and not those on a switch that it names.
    hosts: FxHashSet<String>,
    /// A job has its hosts' cables, but only the findings and events that name it.
    job: Option<JobId>,
    /// For each fabric.
    chosen: Vec<Chosen>,
}

impl Filter {
    pub fn new<'a>(typed: &str, fabrics: impl IntoIterator<Item = &'a Fabric> + Clone) -> Self {
        let typed = typed.trim();
        if typed.is_empty() || is_number(typed) {
            return Self::of_text(typed);
        }
        Self {
            named: look_up(typed, fabrics),
            ..Self::of_text(typed)
        }
    }

    /// It is only looked for as a part of a name.
    pub fn of_text(typed: &str) -> Self {
        Self {
            lower_case: typed.trim().to_lowercase(),
            named: None,
        }
    }

    pub fn of_job<'a>(record: &JobRecord, fabrics: impl IntoIterator<Item = &'a Fabric>) -> Self {
        let mut named = Named {
            job: Some(record.job.id.clone()),
            ..Named::default()
        };
        for plant in fabrics.into_iter().map(Fabric::plant) {
            let chosen = Chosen::of_hosts(plant, &record.fabric_hosts);
            named
                .ports
                .extend(Scope::of_chosen(plant, &chosen).own_ports());
            named.chosen.push(chosen);
        }
        Self {
            lower_case: record.job.id.to_lowercase(),
            named: Some(named),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lower_case.is_empty()
    }

    /// What it names on the fabric with that index, unless it names nothing at all.
    pub fn scope_on<'a>(&self, index: usize, plant: &'a Plant) -> Option<Scope<'a>> {
        Some(Scope::of_chosen(
            plant,
            self.named.as_ref()?.chosen.get(index)?,
        ))
    }

    pub fn job(&self) -> Option<&str> {
        self.named.as_ref()?.job.as_deref()
    }

    /// Whether it names nothing, and is a part of that text.
    pub fn is_in(&self, text: &str) -> bool {
        self.named.is_none() && self.is_part_of(text)
    }

    /// Whether it is that word of a column, such as `down`. The page writes a space for each `_`.
    pub fn is_word(&self, word: impl ToString) -> bool {
        let word = word.to_string().to_lowercase();
        word == self.lower_case || word.replace('_', " ") == self.lower_case
    }

    pub fn is_part_of(&self, text: &str) -> bool {
        text.to_lowercase().contains(&self.lower_case)
    }

    pub fn is_part_of_guid(&self, guid: Guid) -> bool {
        let digits = self.lower_case.trim_start_matches("0x");
        digits.len() >= SHORTEST_GUID_PART && guid.to_string().contains(digits)
    }

    pub fn has_port(&self, id: PortId, name: &str) -> bool {
        match &self.named {
            Some(named) => named.ports.contains(&id),
            None => self.is_part_of(name) || self.is_part_of_guid(id.guid),
        }
    }

    /// Whether it matches the finding or the event that has these.
    pub fn touches(&self, ends: &[End], hosts: &[String], jobs: Option<&TouchedJobs>) -> bool {
        if let Some(job) = self.job() {
            return jobs.is_some_and(|jobs| jobs.exposure_of(job).is_some());
        }
        ends.iter().any(|end| self.has_end(end)) || hosts.iter().any(|host| self.has_host(host))
    }

    /// Whether it names nothing, and is a part of the job's id, user or name.
    pub fn is_in_job(&self, job: &Job) -> bool {
        [&*job.id, &job.user, &job.name]
            .iter()
            .any(|text| self.is_in(text))
    }

    /// The hosts that have a cable of which it matches either end.
    pub fn cabled_hosts(&self, fabric: &Fabric) -> Vec<String> {
        let is_matched = |&id: &PortId| self.has_port(id, &fabric.plant().end_at(id).name);
        let host_of = |cable: &Cable| {
            let host = fabric.plant().host_of(cable.ends[0].guid)?;
            cable.ends.iter().any(is_matched).then(|| host.to_owned())
        };
        fabric.plant().cables().iter().filter_map(host_of).collect()
    }

    fn has_end(&self, end: &End) -> bool {
        let is_named = |named: &Named| end.guid.is_some_and(|guid| named.nodes.contains(&guid));
        self.named.as_ref().is_some_and(is_named)
            || end.place().is_some_and(|id| self.has_port(id, &end.name))
    }

    fn has_host(&self, host: &str) -> bool {
        match &self.named {
            Some(named) => named.hosts.contains(host),
            None => self.is_part_of(host),
        }
    }
}

pub(super) fn is_number(typed: &str) -> bool {
    typed.bytes().all(|it| it.is_ascii_digit())
}

/// Turns a place as the page writes it, such as `leaf1 port 24 (12/2) to spine1 port 3`, into the
/// `leaf1:24` that a command takes.
pub(super) fn as_what(typed: &str) -> String {
    let first_port = typed.split_once(" port ").and_then(|(node, rest)| {
        let port: u8 = rest.split([' ', ',']).next()?.parse().ok()?;
        Some(format!("{node}:{port}"))
    });
    first_port.unwrap_or_else(|| typed.to_owned())
}

/// Takes the `job` off `job 4711`.
pub(super) fn as_job_id(typed: &str) -> &str {
    match typed.split_once(' ') {
        Some(("job" | "Job", rest)) => rest.split(' ').next().unwrap_or(rest),
        _ => typed,
    }
}

fn look_up<'a>(
    typed: &str,
    fabrics: impl IntoIterator<Item = &'a Fabric> + Clone,
) -> Option<Named> {
    let selection = Directory::of(fabrics.clone())
        .select(&[as_what(typed)])
        .ok()?;
    let mut named = Named::default();
    for (fabric, chosen) in fabrics.into_iter().zip(selection.of_fabric) {
        named.hosts.extend(
            chosen
                .whole_nodes
                .iter()
                .filter_map(|&guid| fabric.plant().host_of(guid))
                .map(str::to_owned),
        );
        named.nodes.extend(&chosen.whole_nodes);
        let far_ends = chosen
            .ports
            .iter()
            .filter_map(|&id| fabric.plant().peer_of(id));
        named.ports.extend(far_ends);
        named.ports.extend(&chosen.ports);
        named.chosen.push(chosen);
    }
    Some(named)
}

//! What the checks look at, and how they word a finding.

use super::{Recent, Settings};
use crate::{
    analysis::Structure,
    model::{
        Counter, End, Fabric, Finding, GapKind, Guid, Link, Node, Port, PortId, Severity, SmState,
    },
};

pub(super) struct Evidence<'a> {
    pub fabric: &'a Fabric,
    pub settings: &'a Settings,
    pub structure: Structure<'a>,
    pub links: Vec<Link<'a>>,
    pub recent: &'a Recent,
    /// With the seconds for which its activity count has not moved.
    pub idle_master: Option<(Guid, f64)>,
}

pub(super) fn id_of((node, port): (&Node, &Port)) -> PortId {
    node.port_id(port)
}

/// Such as `40 s` or `3 h`.
pub(super) fn span(seconds: f64) -> String {
    let units = [
        (172_800.0, 86_400.0, "days"),
        (7200.0, 3600.0, "h"),
        (120.0, 60.0, "min"),
    ];
    let (size, unit) = units
        .into_iter()
        .find(|unit| seconds >= unit.0)
        .map_or((1.0, "s"), |unit| (unit.1, unit.2));
    format!("{:.*} {unit}", usize::from(seconds < 1.0), seconds / size)
}

/// The rule's name is added to the id when it returns.
fn finding(
    subject: String,
    owner: Option<PortId>,
    severity: Severity,
    ends: Vec<End>,
    summary: String,
    advice: &str,
) -> Finding {
    let (check, fabric) = Default::default();
    Finding {
        id: subject,
        check,
        severity,
        fabric,
        ends,
        summary,
        advice: advice.to_owned(),
        since: None,
        silence: None,
        weight: 0.0,
        owner,
    }
}

/// It is known by its first end.
pub(super) fn on_ends(
    ends: Vec<End>,
    severity: Severity,
    summary: String,
    advice: &str,
) -> Finding {
    let first = ends.iter().find_map(|end| {
        Some(PortId {
            guid: end.guid?,
            port: end.port.unwrap_or(0),
        })
    });
    let subject = first.map(|id| {
        if id.port == 0 {
            id.guid.to_string()
        } else {
            id.to_string()
        }
    });
    finding(
        subject
            .or(ends.first().map(End::to_string))
            .unwrap_or_default(),
        first,
        severity,
        ends,
        summary,
        advice,
    )
}

pub(super) fn on_link(link: Link, severity: Severity, summary: String, advice: &str) -> Finding {
    on_ends(link.map(End::port).into(), severity, summary, advice)
}

impl<'a> Evidence<'a> {
    pub fn new(
        fabric: &'a Fabric,
        settings: &'a Settings,
        recent: &'a Recent,
        idle_master: Option<(Guid, f64)>,
    ) -> Self {
        let links = fabric
            .topology
            .links()
            .filter(|link| !link[1].0.is_sharp())
            .collect();
        Self {
            fabric,
            settings,
            structure: Structure::new(&fabric.topology),
            links,
            recent,
            idle_master,
        }
    }

    /// `topic` tells it from the rule's other findings about the whole fabric.
    pub fn on_fabric(
        &self,
        topic: &str,
        ends: Vec<End>,
        severity: Severity,
        summary: String,
        advice: &str,
    ) -> Finding {
        const MOST_ENDS: usize = 100;
        let subject = [&self.fabric.name, topic]
            .join("/")
            .trim_end_matches('/')
            .replace(':', "-");
        finding(
            subject,
            None,
            severity,
            ends.into_iter().take(MOST_ENDS).collect(),
            summary,
            advice,
        )
    }

    /// The link of that port, the same from either end. Where another shard reads the far end, this
    /// one can speak only for its own, which then comes first.
    pub fn link_at(&self, id: PortId) -> Option<Link<'a>> {
        let [near, far] = self.fabric.topology.link(id)?;
        let rank = |end: (&Node, &Port)| {
            (
                !self.fabric.owns(Some(id_of(end))),
                !end.0.is_switch(),
                id_of(end),
            )
        };
        Some(if rank(near) <= rank(far) {
            [near, far]
        } else {
            [far, near]
        })
    }

    /// Each once.
    pub fn links_at(&self, ids: impl Iterator<Item = PortId>) -> Vec<Link<'a>> {
        let mut links: Vec<_> = ids.filter_map(|id| self.link_at(id)).collect();
        links.sort_by_key(|link| id_of(link[0]));
        links.dedup_by_key(|link| id_of(link[0]));
        links
    }

    /// Within the error window.
    pub fn rise(&self, id: PortId, counter: Counter) -> u64 {
        self.recent
            .rise(id, counter, self.settings.error_window.as_secs_f64())
    }

    pub fn seconds(&self, id: PortId) -> f64 {
        self.recent.seconds(
            self.fabric.reading(id),
            self.settings.error_window.as_secs_f64(),
        )
    }

    /// What the optional attributes add, as the end of a sentence.
    pub fn details(&self, id: PortId, is_about_discards: bool) -> String {
        let details = self.fabric.measurements.error_details(id).iter();
        let words: Vec<_> = details
            .filter(|detail| detail.kind.is_discard() == is_about_discards)
            .map(|detail| format!("{} {}", detail.count, detail.kind))
            .collect();
        if words.is_empty() {
            String::new()
        } else {
            format!("; in all it has counted {}", words.join(", "))
        }
    }

    /// Only a sweep looks for subnet managers.
    pub fn lacks_master(&self) -> bool {
        !self.fabric.sources.is_empty()
            && !self
                .fabric
                .subnet_managers
                .iter()
                .any(|manager| manager.state == Some(SmState::Master))
    }

    /// Missing, or left over from the last discovery with every way to it down.
    pub fn is_gone(&self, guid: Guid) -> bool {
        let Some(index) = self.fabric.topology.node_index(guid) else {
            return true;
        };
        let (node, graph) = (&self.structure.graph.nodes[index], &self.structure.graph);
        let is_unread = || {
            self.fabric
                .gaps_of(guid)
                .iter()
                .any(|gap| gap.what == GapKind::Counters)
                || node.ports.iter().all(|port| !port.is_up())
        };
        graph.switches_by[index].is_empty()
            && node.ports.iter().any(|port| port.lost_peer().is_some())
            && is_unread()
    }
}

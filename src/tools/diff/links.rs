//! Changes to the links between nodes that both fabrics have.
//!
//! The links that only one fabric has are explained by greedy matching, the fullest explanation
//! first. Two lost and two added links on the same four ports are a swap. A lost and an added link
//! with a port in common are a move. What remains is simply lost or added.
//!
//! Ports go by the new fabric's GUIDs throughout.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    change::ChangeKind,
    comparison::{Comparison, Counterparts},
};
use crate::model::{End, Fabric, LinkRef, Node, Port, PortId, Speed, Width};

/// Reports the changes to links. `successors` has each old node's GUID in the new fabric.
pub(super) fn compare_links(comparison: &mut Comparison, successors: &Counterparts) {
    let predecessors = successors.reversed();
    let mut kept_ports = BTreeSet::new();
    let mut lost = Vec::new();
    for before in cables_of(comparison.old) {
        let Some(cable) = Cable::of(before).translated(successors) else {
            continue;
        };
        match cable.link_in(comparison.new) {
            Some(after) => {
                kept_ports.extend(cable.ends());
                compare_rates(comparison, before, after);
            }
            None => lost.push(cable),
        }
    }
    let added: Vec<_> = cables_of(comparison.new)
        .map(Cable::of)
        .filter(|cable| !kept_ports.contains(&cable.near))
        .filter(|cable| cable.translated(&predecessors).is_some())
        .collect();

    let mut recabling = Recabling {
        comparison,
        predecessors,
        old_peers: Peers::of(&lost),
        new_peers: Peers::of(&added),
        recabled_ports: Vec::new(),
    };
    recabling.explain(&lost);
    recabling.compare_recabled_rates();
    for cable in lost {
        recabling.report_if_lost(cable);
    }
    for cable in added {
        recabling.report_if_added(cable);
    }
}

/// Every link but those to SHARP nodes, which are inside a chip.
fn cables_of(fabric: &Fabric) -> impl Iterator<Item = LinkRef<'_>> {
    let links = fabric.topology.all_links();
    links.filter(|link| !link.near.node.is_sharp() && !link.far.node.is_sharp())
}

/// The two ports of a link. The near one is on a switch, if either is.
#[derive(Clone, Copy)]
struct Cable {
    near: PortId,
    far: PortId,
}

impl Cable {
    fn of(link: LinkRef) -> Self {
        Self {
            near: link.near.id(),
            far: link.far.id(),
        }
    }

    fn reversed(self) -> Self {
        Self {
            near: self.far,
            far: self.near,
        }
    }

    fn ends(self) -> [PortId; 2] {
        [self.near, self.far]
    }

    /// The same cable under the other fabric's GUIDs, if that has both nodes.
    fn translated(self, counterparts: &Counterparts) -> Option<Self> {
        Some(Self {
            near: counterparts.port(self.near)?,
            far: counterparts.port(self.far)?,
        })
    }

    /// The link between these two ports, if that fabric has one.
    fn link_in(self, fabric: &Fabric) -> Option<LinkRef<'_>> {
        let link = fabric.topology.link_at(self.near)?;
        (link.far.id() == self.far).then_some(link)
    }
}

/// Some cables, which can be looked up by either end.
struct Peers(BTreeMap<PortId, PortId>);

impl Peers {
    fn of(cables: &[Cable]) -> Self {
        let mut peers = BTreeMap::new();
        for cable in cables {
            peers.insert(cable.near, cable.far);
            peers.insert(cable.far, cable.near);
        }
        Self(peers)
    }

    fn peer_of(&self, end: PortId) -> Option<PortId> {
        self.0.get(&end).copied()
    }

    fn has(&self, end: PortId) -> bool {
        self.0.contains_key(&end)
    }

    fn remove_cable_at(&mut self, end: PortId) {
        if let Some(peer) = self.0.remove(&end) {
            self.0.remove(&peer);
        }
    }
}

/// The search for what explains the lost and the added cables.
struct Recabling<'c, 'a> {
    comparison: &'c mut Comparison<'a>,
    predecessors: Counterparts,
    /// The lost cables that nothing explains yet.
    old_peers: Peers,
    /// The added cables that nothing explains yet.
    new_peers: Peers,
    /// The end that stayed put, of each cable that was swapped or moved.
    recabled_ports: Vec<PortId>,
}

impl Recabling<'_, '_> {
    /// Either end of a cable may be the one that was moved, so the likelier ones are tried first.
    fn explain(&mut self, lost: &[Cable]) {
        let topology = &self.comparison.new.topology;
        let is_trunk = |cable: &Cable| topology.node(cable.far.guid).is_some_and(Node::is_switch);
        let (trunks, of_hosts): (Vec<Cable>, Vec<Cable>) = lost.iter().copied().partition(is_trunk);
        let either_way = trunks.iter().flat_map(|&it| [it, it.reversed()]);

        // A host's end stays put more often than a switch's, and a cable more often stays on its switch.
        for &cable in &of_hosts {
            self.explain_as_swap(cable);
        }
        for cable in either_way.clone() {
            if self.has_stayed_on_near_node(cable) {
                self.explain_as_swap(cable);
            }
        }
        for &cable in &trunks {
            self.explain_as_swap(cable);
        }
        for cable in either_way.clone().chain(of_hosts.iter().copied()) {
            self.explain_as_shift(cable.far);
        }
        for cable in &of_hosts {
            self.explain_as_move(cable.far, cable.near);
        }
        for cable in either_way {
            if self.has_stayed_on_near_node(cable) {
                self.explain_as_move(cable.far, cable.near);
            }
        }
        for cable in &trunks {
            self.explain_as_move(cable.far, cable.near);
        }
        for cable in lost {
            self.explain_as_move(cable.near, cable.far);
        }
    }

    /// Whether its far end now leads to another port of the same node.
    fn has_stayed_on_near_node(&self, cable: Cable) -> bool {
        let peer = self.new_peers.peer_of(cable.far);
        peer.is_some_and(|peer| peer.guid == cable.near.guid)
    }

    /// Reports a swap if this lost cable and another have exchanged their near ports.
    fn explain_as_swap(&mut self, first: Cable) {
        let Some(second) = self.swapped_with(first) else {
            return;
        };
        self.recabled_ports.extend([first.far, second.far]);
        for port in [first.near, second.near] {
            self.old_peers.remove_cable_at(port);
            self.new_peers.remove_cable_at(port);
        }
        let summary = format!(
            "the cables on {} and {} are swapped: {} {} on the first, and {} on the second",
            self.end(first.near),
            self.end(second.near),
            self.end(first.far),
            self.comparison.basis.was(),
            self.end(second.far),
        );
        let before = self.ends(&[first.near, first.far, second.near, second.far]);
        let after = self.ends(&[first.near, second.far, second.near, first.far]);
        self.comparison
            .report(ChangeKind::LinksSwapped, summary, before, after);
    }

    /// The lost cable whose near port `first` has taken, if that has taken `first`'s in return.
    fn swapped_with(&self, first: Cable) -> Option<Cable> {
        if !self.old_peers.has(first.near) {
            return None;
        }
        let near = self.new_peers.peer_of(first.far)?;
        let far = self.old_peers.peer_of(near)?;
        if self.new_peers.peer_of(first.near) != Some(far) {
            return None;
        }
        Some(Cable { near, far })
    }

    /// A cable that has gone to a port that had none shows which of its ends was moved. The same
    /// ends then were of the cable that has taken its place, of the one in that one's, and so on.
    fn explain_as_shift(&mut self, fixed: PortId) {
        let had_no_cable = |id: PortId| {
            let old_id = self.predecessors.port(id);
            old_id.is_some_and(|it| self.comparison.old.topology.link_at(it).is_none())
        };
        let mut next =
            Some(fixed).filter(|&it| self.new_peers.peer_of(it).is_some_and(had_no_cable));
        while let Some(fixed) = next
            && let Some(from) = self.old_peers.peer_of(fixed)
        {
            self.explain_as_move(fixed, from);
            next = self.new_peers.peer_of(from);
        }
    }

    /// Reports a move if the port `fixed`, which was cabled to `from`, is cabled elsewhere.
    fn explain_as_move(&mut self, fixed: PortId, from: PortId) {
        if !self.old_peers.has(fixed) {
            return;
        }
        let Some(to) = self.new_peers.peer_of(fixed) else {
            return;
        };
        self.recabled_ports.push(fixed);
        self.old_peers.remove_cable_at(fixed);
        self.new_peers.remove_cable_at(fixed);
        let summary = format!(
            "{} is cabled to {}; it {} on {}",
            self.end(fixed),
            self.end(to),
            self.comparison.basis.was(),
            self.end(from),
        );
        let before = self.ends(&[fixed, from]);
        let after = self.ends(&[fixed, to]);
        self.comparison
            .report(ChangeKind::LinkMoved, summary, before, after);
    }

    /// A cable that was swapped or moved may have changed its rate as well.
    fn compare_recabled_rates(&mut self) {
        let old = self.comparison.old;
        let new = self.comparison.new;
        for &id in &self.recabled_ports {
            if let Some(old_id) = self.predecessors.port(id)
                && let Some(before) = old.topology.link_at(old_id)
                && let Some(after) = new.topology.link_at(id)
            {
                compare_rates(self.comparison, before, after);
            }
        }
    }

    fn report_if_lost(&mut self, cable: Cable) {
        let is_explained = !self.old_peers.has(cable.near);
        if is_explained || could_hide(self.comparison.new, cable) {
            return;
        }
        let summary = format!("{} is missing", self.describe(cable));
        let before = self.ends(&cable.ends());
        self.comparison
            .report(ChangeKind::LinkLost, summary, before, Vec::new());
    }

    fn report_if_added(&mut self, cable: Cable) {
        let is_explained = !self.new_peers.has(cable.near);
        let old_cable = cable.translated(&self.predecessors);
        if is_explained || old_cable.is_some_and(|cable| could_hide(self.comparison.old, cable)) {
            return;
        }
        let summary = format!(
            "{} {}",
            self.describe(cable),
            self.comparison.basis.is_new()
        );
        let after = self.ends(&cable.ends());
        self.comparison
            .report(ChangeKind::LinkAdded, summary, Vec::new(), after);
    }

    fn describe(&self, cable: Cable) -> String {
        format!(
            "the link between {} and {}",
            self.end(cable.near),
            self.end(cable.far)
        )
    }

    /// The port may be one that the new fabric does not list.
    fn end(&self, id: PortId) -> End {
        self.comparison.new.topology.end_at(id)
    }

    fn ends(&self, ids: &[PortId]) -> Vec<End> {
        ids.iter().map(|&id| self.end(id)).collect()
    }
}

/// Whether the cable could be there after all, because a gap hides the peer of one of its ports.
fn could_hide(fabric: &Fabric, cable: Cable) -> bool {
    cable.ends().into_iter().any(|id| {
        let known_peer = fabric
            .topology
            .find_port(id)
            .and_then(|end| end.port.remote);
        known_peer.is_none() && fabric.hides_peer_of(id)
    })
}

/// As much as is known of a link's rate. A cabling plan may give only the width or only the speed.
struct PartialRate {
    width: Option<Width>,
    speed: Option<Speed>,
}

impl PartialRate {
    fn of(link: LinkRef) -> Self {
        match link.rate() {
            Some(rate) => Self {
                width: Some(rate.width),
                speed: Some(rate.speed),
            },
            None => Self {
                width: link.near.port.width,
                speed: link.near.port.speed,
            },
        }
    }

    /// Only what both know can differ.
    fn differs_from(&self, other: &Self) -> bool {
        are_known_to_differ(self.width, other.width) || are_known_to_differ(self.speed, other.speed)
    }

    /// Such as `4X HDR`, with `?` for a part that is unknown.
    fn label(&self) -> String {
        let port = Port {
            width: self.width,
            speed: self.speed,
            ..Port::default()
        };
        port.link_label().unwrap_or_default()
    }
}

fn are_known_to_differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.is_some() && b.is_some() && a != b
}

fn compare_rates(comparison: &mut Comparison, before: LinkRef, after: LinkRef) {
    let old_rate = PartialRate::of(before);
    let new_rate = PartialRate::of(after);
    if !new_rate.differs_from(&old_rate) {
        return;
    }
    let summary = format!(
        "the link between {} and {} runs at {}; it {} {}",
        End::at(after.near),
        End::at(after.far),
        new_rate.label(),
        comparison.basis.was(),
        // What a plan leaves open is left out.
        old_rate.label().trim_matches(['?', ' '])
    );
    comparison.report(
        ChangeKind::LinkChanged,
        summary,
        before.ends().map(End::at).into(),
        after.ends().map(End::at).into(),
    );
}

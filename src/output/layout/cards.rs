//! Which nodes are drawn, and what each card holds. A node is its index in the graph.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    card_size,
    geometry::Rect,
    link_colours::LinkColours,
    options::{HostStyle, MapOptions, Surroundings},
    scene::{Card, Chip, ColourRole, Seat},
    text::shorten_apart,
};
use crate::model::{
    Fabric, GapKind, LabelledPort, LinkRef, PortRef, count_of, fold_host_list,
    plant::{Rails, Structure},
};

/// With more hosts than this, they are dots unless the user asks for names.
const MAX_NAMED_HOSTS: usize = 200;
const CARD_LABEL_COLUMNS: usize = 26;
const HOST_NAME_COLUMNS: usize = 20;
/// A card's second line has room for this many counts.
const MAX_DETAILS: usize = 2;

pub(super) struct Cards {
    /// In the order of their names. They have their sizes, but no places yet.
    pub cards: Vec<Card>,
    /// For each node, the index of the card that stands for it.
    pub card_of_node: Vec<Option<usize>>,
}

pub(super) fn make(
    fabric: &Fabric,
    structure: &Structure,
    rails: &Rails,
    colours: &LinkColours,
    options: &MapOptions,
) -> Cards {
    let is_visible = visible_nodes(structure, options);
    let maker = CardMaker {
        fabric,
        structure,
        rails,
        colours,
        host_style: host_style(structure, &is_visible, options),
        is_visible,
    };
    let mut cards = Vec::new();
    for (subject, nodes) in maker.nodes_by_subject(options) {
        cards.push(maker.card(subject, &nodes));
    }
    cards.sort_by(|a, b| natord::compare(&a.label, &b.label));
    shorten_labels(&mut cards);
    card_size::size_by_tier(&mut cards);

    let mut card_of_node = vec![None; structure.graph.nodes().len()];
    for (index, card) in cards.iter().enumerate() {
        for &guid in &card.guids {
            if let Some(node) = structure.topology().node_index(guid) {
                card_of_node[node] = Some(index);
            }
        }
    }
    Cards {
        cards,
        card_of_node,
    }
}

/// It also puts the port's number and label before a host's name.
fn shorten_labels(cards: &mut [Card]) {
    let names: Vec<String> = cards.iter().map(|card| card.label.clone()).collect();
    for (card, label) in cards
        .iter_mut()
        .zip(shorten_apart(&names, CARD_LABEL_COLUMNS))
    {
        card.label = label;
    }
    let chips = cards.iter_mut().flat_map(|card| &mut card.chips);
    let chips: Vec<&mut Chip> = chips.filter(|chip| !chip.is_dot()).collect();
    let names: Vec<String> = chips.iter().map(|chip| chip.label.clone()).collect();
    for (chip, name) in chips
        .into_iter()
        .zip(shorten_apart(&names, HOST_NAME_COLUMNS))
    {
        let port = LabelledPort {
            number: chip.port.port,
            label: chip.port_label,
        };
        chip.label = format!("{:>2} {name}", port.to_string());
    }
}

/// For each node, whether the options let it be shown. A SHARP node never is, and an XDR switch
/// is shown by its lead chip.
fn visible_nodes(structure: &Structure, options: &MapOptions) -> Vec<bool> {
    let nodes = structure.graph.nodes();
    let mut is_visible = match &options.around {
        Some(surroundings) => nodes_within(structure, surroundings),
        None => vec![true; nodes.len()],
    };
    for (index, node) in nodes.iter().enumerate() {
        let is_further_chip = structure.graph.is_further_chip(index);
        if node.is_sharp() || is_further_chip || !options.shows_tier(structure.tiers[index]) {
            is_visible[index] = false;
        }
    }
    is_visible
}

/// For each node, whether it is in the surroundings.
fn nodes_within(structure: &Structure, surroundings: &Surroundings) -> Vec<bool> {
    let graph = &structure.graph;
    let mut centres = Vec::new();
    for &guid in &surroundings.centres {
        let Some(node) = structure
            .topology()
            .node_index(graph.planes.switch_of(guid))
        else {
            continue;
        };
        // The surroundings of a host are those of its switch.
        if !graph.nodes()[node].is_switch() {
            centres.extend_from_slice(&graph.adjacent_switches[node]);
        }
        centres.push(node);
    }
    let distances = graph.distances(centres).into_iter();
    distances
        .map(|distance| distance.is_some_and(|hops| hops <= surroundings.hops))
        .collect()
}

fn host_style(structure: &Structure, is_visible: &[bool], options: &MapOptions) -> HostStyle {
    if let Some(style) = options.hosts {
        return style;
    }
    let nodes = structure.graph.nodes().iter().enumerate();
    let hosts = nodes.filter(|&(index, node)| is_visible[index] && !node.is_switch());
    if hosts.count() <= MAX_NAMED_HOSTS {
        HostStyle::Names
    } else {
        HostStyle::Dots
    }
}

/// What a card stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Chassis(usize),
    Node(usize),
}

/// A link from a switch to a host that is visible.
struct HostLink<'a> {
    /// Its near end is the switch.
    link: LinkRef<'a>,
    host: usize,
    colour: ColourRole,
}

struct CardMaker<'a> {
    fabric: &'a Fabric,
    structure: &'a Structure,
    rails: &'a Rails,
    colours: &'a LinkColours<'a>,
    is_visible: Vec<bool>,
    host_style: HostStyle,
}

impl<'a> CardMaker<'a> {
    /// The nodes of each card.
    fn nodes_by_subject(&self, options: &MapOptions) -> BTreeMap<Subject, Vec<usize>> {
        let mut nodes_by_subject = BTreeMap::<_, Vec<_>>::new();
        for node in 0..self.structure.graph.nodes().len() {
            if !self.needs_card(node) {
                continue;
            }
            let subject = match self.structure.chassis_of[node] {
                Some(chassis) if options.collapses(chassis) => Subject::Chassis(chassis),
                _ => Subject::Node(node),
            };
            nodes_by_subject.entry(subject).or_default().push(node);
        }
        nodes_by_subject
    }

    /// A host is shown in the card of its switch, and needs its own only if that is hidden.
    fn needs_card(&self, node: usize) -> bool {
        let graph = &self.structure.graph;
        if !self.is_visible[node] {
            return false;
        }
        let mut switches = graph.adjacent_switches[node].iter();
        graph.nodes()[node].is_switch() || switches.all(|&switch| !self.is_visible[switch])
    }

    fn card(&self, subject: Subject, nodes: &[usize]) -> Card {
        let Structure { graph, tiers, .. } = self.structure;
        let name = match subject {
            Subject::Chassis(chassis) => self.structure.chassis[chassis].name.clone(),
            Subject::Node(node) => self.structure.label(node),
        };
        let chassis = match subject {
            Subject::Chassis(chassis) => Some(chassis),
            Subject::Node(_) => None,
        };
        let host_links = self.host_links(nodes);
        let chips = if self.host_style == HostStyle::Count {
            Vec::new()
        } else {
            host_links.iter().map(|link| self.chip(link)).collect()
        };
        Card {
            rect: Rect::default(),
            guids: nodes.iter().map(|&node| graph.nodes()[node].guid).collect(),
            label: name,
            detail: self.detail(subject, nodes),
            tier: nodes.iter().map(|&node| tiers[node]).min().unwrap_or(0),
            chassis,
            seat: self.seat(subject),
            alert: self.alert(nodes, &host_links),
            chips,
        }
    }

    fn switches_among(&self, nodes: &[usize]) -> impl Iterator<Item = usize> {
        let all_nodes = self.structure.graph.nodes();
        let nodes = nodes.iter().copied();
        nodes.filter(move |&node| all_nodes[node].is_switch())
    }

    fn host_links(&self, nodes: &[usize]) -> Vec<HostLink<'a>> {
        let mut links = Vec::new();
        for switch in self.switches_among(nodes) {
            for edge in self.structure.graph.host_edges(switch) {
                if self.is_visible[edge.peer]
                    && let Some(near) = self.port_of(switch, edge.port)
                    && let Some(far) = self.port_of(edge.peer, edge.peer_port)
                {
                    let link = LinkRef { near, far };
                    links.push(HostLink {
                        link,
                        host: edge.peer,
                        colour: self.colours.of(link),
                    });
                }
            }
        }
        links
    }

    fn port_of(&self, node: usize, number: u8) -> Option<PortRef<'a>> {
        let node = &self.structure.graph.nodes()[node];
        let port = node.port(number)?;
        Some(PortRef { node, port })
    }

    fn chip(&self, host_link: &HostLink) -> Chip {
        let LinkRef { near, far } = host_link.link;
        let mut label = String::new();
        if self.host_style == HostStyle::Names {
            label = match far.node.host_name() {
                Some(name) => name.to_owned(),
                None => self.structure.label(host_link.host),
            };
        }
        Chip {
            rect: Rect::default(),
            port: near.id(),
            port_label: near.node.labelled_port(near.port.number).label,
            label,
            colour: host_link.colour,
        }
    }

    /// Such as `20 hosts, 20 trunks`. A chassis starts with the number of its switch chips.
    fn detail(&self, subject: Subject, nodes: &[usize]) -> String {
        let mut parts = Vec::new();
        if let Subject::Chassis(_) = subject {
            parts.push(count_of(nodes.len(), "chip"));
        }
        if let Some(seat) = self.seat(subject) {
            parts.push(format!("rail {}", seat.rail));
            parts.extend(self.short_host_list(seat));
        }
        let hosts = self.host_count(nodes);
        if hosts > 0 {
            parts.push(count_of(hosts, "host"));
        }
        let trunks = self.trunk_count(nodes);
        if trunks > 0 {
            parts.push(count_of(trunks, "trunk"));
        }
        parts.truncate(MAX_DETAILS);
        parts.join(", ")
    }

    fn seat(&self, subject: Subject) -> Option<Seat> {
        let Subject::Node(node) = subject else {
            return None;
        };
        Some(Seat {
            unit: self.rails.unit_of(node)?,
            rail: self.rails.rail_of(node)?,
        })
    }

    /// The hosts of its unit, if their names fold into little room.
    fn short_host_list(&self, seat: Seat) -> Option<String> {
        let unit = self.rails.units_with_rails().nth(seat.unit - 1)?;
        let all_hosts = self.structure.hosts.all();
        let list = fold_host_list(unit.hosts.iter().map(|&host| all_hosts[host].name.as_str()));
        (list.len() <= HOST_NAME_COLUMNS).then_some(list)
    }

    /// The hosts on these nodes, visible or not.
    fn host_count(&self, nodes: &[usize]) -> usize {
        let graph = &self.structure.graph;
        let mut hosts = BTreeSet::new();
        for switch in self.switches_among(nodes) {
            for edge in graph.host_edges(switch) {
                hosts.extend(self.structure.hosts.index_of(edge.peer));
            }
        }
        hosts.len()
    }

    /// The links from these nodes to switches that are not among them.
    fn trunk_count(&self, nodes: &[usize]) -> usize {
        let graph = &self.structure.graph;
        let edges = nodes.iter().flat_map(|&node| &graph.edges[node]);
        edges
            .filter(|edge| graph.nodes()[edge.peer].is_switch() && !nodes.contains(&edge.peer))
            .count()
    }

    fn alert(&self, nodes: &[usize], host_links: &[HostLink]) -> Option<ColourRole> {
        let mut ports = nodes
            .iter()
            .flat_map(|&node| self.structure.graph.nodes()[node].port_refs());
        let is_miscabled = ports.any(|end| self.colours.is_miscabled(end.id()));
        if is_miscabled
            || host_links
                .iter()
                .any(|link| link.colour == ColourRole::Slow)
        {
            Some(ColourRole::Slow)
        } else if nodes.iter().any(|&node| self.has_gap(node)) {
            Some(ColourRole::Gap)
        } else {
            None
        }
    }

    /// A subnet manager that did not answer takes nothing from the map.
    fn has_gap(&self, node: usize) -> bool {
        let gaps = self.fabric.gaps_of(self.structure.graph.nodes()[node].guid);
        gaps.iter().any(|gap| gap.what != GapKind::SubnetManager)
    }
}

//! Each switch's uplinks: how many work, and how many it should have to judge by its like.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Structure;
use crate::model::{Port, PortState, count_of, role_in};

/// Fewer switches than this have the same number of uplinks by chance.
const FEWEST_TO_AGREE: usize = 3;

/// What a switch has left of its uplinks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Capacity {
    pub left: usize,
    pub by_design: usize,
}

impl Capacity {
    pub fn is_critical(self) -> bool {
        2 * self.left < self.by_design
    }
}

impl std::fmt::Display for Capacity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} of {} left",
            self.left,
            count_of(self.by_design, "uplink")
        )
    }
}

/// A switch's cables to the tiers above and below, with those that it is remembered to have had.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Load {
    pub uplinks: usize,
    /// Those that carry traffic now.
    pub working: usize,
    /// The bandwidth below it, in units of one of its uplinks.
    pub demand: f64,
}

impl Load {
    pub(super) fn of(structure: &Structure, switch: usize) -> Self {
        let node = &structure.graph.nodes()[switch];
        let mut up = Vec::new();
        let mut down = Vec::new();
        for edge in &structure.graph.edges[switch] {
            let (tier, of_peer) = (structure.tiers[switch], structure.tiers[edge.peer]);
            if of_peer > tier {
                up.extend(node.port(edge.port));
            } else if of_peer < tier && !structure.graph.nodes()[edge.peer].is_sharp() {
                down.extend(node.port(edge.port));
            }
        }
        // A link that is down has no rate, so the middle one stands for all.
        let rate_of = |ports: &[&Port]| median(ports.iter().filter_map(|it| it.data_rate_bps()));
        let rates = rate_of(&down).zip(rate_of(&up));
        let weight = rates.map_or(1.0, |(down, up)| down as f64 / up as f64);
        Self {
            uplinks: up.len(),
            working: up.iter().filter(|port| carries_traffic(port)).count(),
            demand: down.len() as f64 * weight,
        }
    }

    fn is_light_beside(self, demand: f64) -> bool {
        3.0 * self.demand <= 2.0 * demand
    }
}

/// What most of some switches have.
pub(super) struct Norm<'a> {
    structure: &'a Structure,
    uplinks: usize,
    demand: f64,
    /// Those of the switches that have that many uplinks.
    roles: Roles<'a>,
    /// Whether several have them although they have little below them, so that this is the design.
    holds_for_light_loads: bool,
}

impl<'a> Norm<'a> {
    /// `conforming` are those of the switches that are cabled as is usual.
    pub fn new(structure: &'a Structure, conforming: &[usize], uplinks: usize) -> Self {
        let loads: Vec<Load> = conforming
            .iter()
            .map(|&it| Load::of(structure, it))
            .collect();
        let demand = median(loads.iter().map(|load| load.demand)).unwrap_or(0.0);
        let light = loads.iter().filter(|load| load.is_light_beside(demand));
        Self {
            structure,
            uplinks,
            demand,
            holds_for_light_loads: light.count() >= FEWEST_TO_AGREE,
            roles: Roles::of(structure, conforming.iter().copied()),
        }
    }

    /// A switch with far less below it than is usual may be given fewer uplinks, if it gets its
    /// share. How many it lacks plays no part, so that to lack more is never the better case.
    pub fn is_content_with(&self, switch: usize, load: Load) -> bool {
        let uplinks = load.uplinks as f64;
        let has_its_share = load.demand * self.uplinks as f64 <= self.demand * uplinks;
        let is_enough = has_its_share || load.demand <= uplinks;
        let has_other_hosts = || {
            let own = self.roles_of(switch).of_hosts;
            !own.is_empty() && own.is_disjoint(&self.roles.of_hosts)
        };
        load.is_light_beside(self.demand)
            && is_enough
            && (!self.holds_for_light_loads || has_other_hosts())
    }

    /// As a management or storage switch has among the compute switches. Its own name is not
    /// enough, since that may only tell its rack.
    pub fn has_other_role(&self, switch: usize) -> bool {
        let own = self.roles_of(switch);
        own.of_switches.is_disjoint(&self.roles.of_switches)
            && own.of_hosts.is_disjoint(&self.roles.of_hosts)
    }

    fn roles_of(&self, switch: usize) -> Roles<'a> {
        Roles::of(self.structure, std::iter::once(switch))
    }
}

/// A file may not tell a port's state.
pub(crate) fn carries_traffic(port: &Port) -> bool {
    let is_active = port.state.is_none_or(|state| state == PortState::Active);
    port.remote.is_some() && !port.is_restored() && is_active
}

fn median<T: PartialOrd>(values: impl Iterator<Item = T>) -> Option<T> {
    let sorted = values.sorted_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let middle = sorted.len() / 2;
    sorted.into_iter().nth(middle)
}

/// Why a switch may have fewer uplinks than most, or that nothing speaks for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shortfall {
    /// They are enough for what is below it.
    Sufficient,
    /// It has another role, or many are like it, or too few to compare it with.
    PerhapsDesign,
    Unexplained,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Uplinks {
    pub load: Load,
    /// The number that its like have.
    pub usual: usize,
    pub shortfall: Option<Shortfall>,
}

impl Uplinks {
    pub fn by_design(self) -> usize {
        match self.shortfall {
            Some(Shortfall::Unexplained) => self.usual,
            _ => self.load.uplinks,
        }
    }

    /// For each node.
    pub(super) fn all(structure: &Structure) -> Vec<Self> {
        let mut all = vec![Self::default(); structure.graph.nodes().len()];
        for switch in structure.graph.switches() {
            all[switch].load = Load::of(structure, switch);
            all[switch].usual = all[switch].load.uplinks;
        }
        let with_load =
            |switch: usize| Some((switch, all[switch].load)).filter(|(_, it)| it.uplinks > 0);
        let mut counts = BTreeMap::<u8, Counts>::new();
        for (switch, load) in structure.graph.switches().filter_map(with_load) {
            let of_tier = counts.entry(structure.tiers[switch]).or_default();
            *of_tier.entry(load.uplinks).or_default() += 1;
        }
        let tiers_of_pods = structure.pods.iter().flat_map(|pod| {
            let members = pod.iter().copied().filter_map(with_load);
            members.into_group_map_by(|&(switch, _)| structure.tiers[switch])
        });
        for (tier, members) in tiers_of_pods.collect_vec() {
            let counts = &counts[&tier];
            let usual = usual_number(&members, counts);
            let conforming = members.iter().filter(|(_, load)| load.uplinks == usual);
            let conforming: Vec<usize> = conforming.map(|&(switch, _)| switch).collect();
            let norm = Norm::new(structure, &conforming, usual);
            for (switch, load) in members
                .into_iter()
                .filter(|(_, it)| it.uplinks < norm.uplinks)
            {
                all[switch].usual = norm.uplinks;
                all[switch].shortfall = Some(explain(&norm, counts, switch, load));
            }
        }
        all
    }
}

/// For each number of uplinks, how many switches of one tier have it in the whole fabric.
type Counts = BTreeMap<usize, usize>;

/// Of one tier of one pod. Most of it may be short, which the other pods then show.
fn usual_number(members: &[(usize, Load)], counts: &Counts) -> usize {
    let numbers = members.iter().map(|(_, load)| load.uplinks);
    let all: usize = counts.values().sum();
    let common = numbers.clone().filter(|uplinks| 2 * counts[uplinks] > all);
    common.chain(median(numbers)).max().unwrap_or(0)
}

fn explain(norm: &Norm, counts: &Counts, switch: usize, load: Load) -> Shortfall {
    let alike = counts[&load.uplinks];
    let agreeing = counts[&norm.uplinks];
    let is_second_design = alike >= FEWEST_TO_AGREE && 2 * alike >= agreeing;
    if norm.is_content_with(switch, load) {
        Shortfall::Sufficient
    } else if is_second_design || agreeing < FEWEST_TO_AGREE || norm.has_other_role(switch) {
        Shortfall::PerhapsDesign
    } else {
        Shortfall::Unexplained
    }
}

/// The words in the names of some switches, and in those of their hosts.
struct Roles<'a> {
    of_switches: BTreeSet<Vec<&'a str>>,
    of_hosts: BTreeSet<Vec<&'a str>>,
}

impl<'a> Roles<'a> {
    fn of(structure: &'a Structure, switches: impl Iterator<Item = usize> + Clone) -> Self {
        let graph = &structure.graph;
        let edges = switches.clone().flat_map(|it| graph.host_edges(it));
        let hosts = edges.filter_map(|edge| structure.hosts.index_of(edge.peer));
        let hosts = hosts.unique().map(|host| &structure.hosts.all()[host]);
        Self {
            of_switches: switches
                .map(|it| role_in(graph.nodes()[it].short_name()))
                .collect(),
            of_hosts: hosts.filter(|it| it.is_named).map(|it| it.role()).collect(),
        }
    }
}

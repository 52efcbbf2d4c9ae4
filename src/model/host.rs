//! Hosts: all the adapters of one machine.
//!
//! InfiniBand has no such notion. By convention an adapter's description starts with its host's
//! name, as in `gpu7 mlx5_3`. Adapters that still have their factory name, or a host name that several
//! machines go by, are one host only if they share a system image GUID.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Guid, Node, Topology, is_factory_name};

/// One machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Host {
    /// The first word of its adapters' names, or the lowest of their GUIDs if they have no name.
    pub name: String,
    pub is_named: bool,
    /// Indexes of the topology's nodes, in the order of their names.
    pub adapters: Vec<usize>,
}

/// The hosts of a topology, in the order of their names.
pub(crate) struct Hosts {
    all: Vec<Host>,
    /// For each node, the index of its host.
    of_node: Vec<Option<usize>>,
}

/// What tells hosts apart.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Name(&'a str),
    SystemImage(Guid),
}

impl<'a> Identity<'a> {
    fn of(adapter: &'a Node, shared_names: &FxHashSet<&str>) -> Self {
        match host_in(adapter.label()) {
            Some(name) if !shared_names.contains(name) => Self::Name(name),
            _ => Self::SystemImage(card_of(adapter)),
        }
    }
}

fn card_of(adapter: &Node) -> Guid {
    // Some firmware leaves the system image GUID at zero.
    let system_guid = adapter.system_guid.filter(|guid| guid.0 != 0);
    system_guid.unwrap_or(adapter.guid)
}

/// The host names that several machines go by, as those made from one image do. One machine cannot
/// have two adapters called `mlx5_0`, nor more than a few whose names are only its own.
fn shared_names(nodes: &[Node]) -> FxHashSet<&str> {
    const MOST_CARDS_OF_A_HOST: usize = 16;
    // A listing has a node for each port of an adapter.
    let slot_of = |node: &Node| {
        node.ports
            .first()
            .filter(|_| node.guid_is_port)
            .map(|it| it.number)
    };
    let mut cards = FxHashMap::<_, Vec<Guid>>::default();
    let mut shared = FxHashSet::default();
    for node in nodes.iter().filter(|it| it.is_host() && it.is_in_sight()) {
        let Some(host) = host_in(node.label()) else {
            continue;
        };
        let adapter = adapter_name(node.label());
        let is_numbered = adapter.contains(|letter: char| letter.is_ascii_digit());
        let most = if is_numbered { 1 } else { MOST_CARDS_OF_A_HOST };
        let cards = cards.entry((host, adapter, slot_of(node))).or_default();
        if cards.len() <= most && !cards.contains(&card_of(node)) {
            cards.push(card_of(node));
        }
        if cards.len() > most {
            shared.insert(host);
        }
    }
    shared
}

impl Hosts {
    pub fn of(topology: &Topology) -> Self {
        let nodes = topology.nodes();
        let shared_names = shared_names(nodes);
        let mut by_identity = FxHashMap::<Identity, Host>::default();
        for (index, node) in nodes.iter().enumerate() {
            if !node.is_host() {
                continue;
            }
            let host = by_identity
                .entry(Identity::of(node, &shared_names))
                .or_insert_with_key(|identity| Host::starting_with(node, identity));
            host.adapters.push(index);
        }

        let mut all: Vec<_> = by_identity.into_values().collect();
        all.sort_unstable_by(|a, b| {
            natord::compare(&a.name, &b.name).then_with(|| a.adapters.cmp(&b.adapters))
        });
        let mut of_node = vec![None; nodes.len()];
        for (index, host) in all.iter_mut().enumerate() {
            host.adapters
                .sort_by(|&a, &b| natord::compare(nodes[a].label(), nodes[b].label()));
            for &adapter in &host.adapters {
                of_node[adapter] = Some(index);
            }
        }
        Self { all, of_node }
    }

    pub fn all(&self) -> &[Host] {
        &self.all
    }

    /// The index of the host that this node is an adapter of.
    pub fn index_of(&self, node: usize) -> Option<usize> {
        self.of_node[node]
    }
}

impl Host {
    /// Nodes come in the order of their GUIDs, so the first adapter has the lowest.
    fn starting_with(adapter: &Node, identity: &Identity) -> Self {
        let name = match identity {
            Identity::Name(name) => (*name).to_owned(),
            Identity::SystemImage(_) => adapter.guid.to_string(),
        };
        Self {
            name,
            is_named: matches!(identity, Identity::Name(_)),
            adapters: Vec::new(),
        }
    }

    pub fn role(&self) -> Vec<&str> {
        role_in(&self.name)
    }
}

/// The words of a name without its numbers, which machines with one role share: `dgx` for
/// `b08-p1-dgx-08`. A single letter is more often a row or a rack than a role.
pub(crate) fn role_in(name: &str) -> Vec<&str> {
    let words = name.split(|letter: char| !letter.is_alphabetic());
    words.filter(|word| word.len() > 1).collect()
}

/// The host in an adapter's name: `gpu7` in `gpu7 mlx5_3`. A factory name has none.
pub(crate) fn host_in(label: &str) -> Option<&str> {
    if is_factory_name(label) {
        return None;
    }
    label.split_whitespace().next()
}

/// An IP address has none.
pub(crate) fn without_domain(host: &str) -> &str {
    if host.parse::<std::net::Ipv4Addr>().is_ok() {
        return host;
    }
    host.split('.').next().unwrap_or(host)
}

/// What a host calls an adapter: `mlx5_3` in `gpu7 mlx5_3`. It is empty if there is only one word.
pub(crate) fn adapter_name(label: &str) -> &str {
    match label.trim().split_once(char::is_whitespace) {
        Some((_host, adapter)) => adapter.trim_start(),
        None => "",
    }
}

/// Without an ending that names one of the host's networks: `gpu7` for `gpu7-ib0`.
pub(crate) fn without_network(host: &str) -> &str {
    const NETWORKS: [&str; 9] = [
        "ib", "ipoib", "hca", "hsn", "eth", "mgmt", "mgt", "adm", "bmc",
    ];
    let without_number = host.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match without_number.rsplit_once(['-', '_']) {
        Some((stem, network)) if NETWORKS.contains(&network) => stem,
        _ => host,
    }
}

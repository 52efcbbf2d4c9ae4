//! The settings and tables of a fabric's ports, joined with its hosts and cables.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::model::{
    Fabric, PortId, PortRef,
    audit::{
        ByPort, KeyProtection, Membership, Partition, PartitionTable, PortSettings, PortTables,
    },
    first_few, hosts_in_words,
};

#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    pub fabric: &'a Fabric,
}

/// An active port of a host.
#[derive(Clone, Copy)]
pub(crate) struct AdapterPort<'a> {
    pub host: &'a str,
    pub end: PortRef<'a>,
    pub partitions: Option<&'a PartitionTable>,
    /// The switch port that faces it.
    pub switch_port: Option<PortId>,
}

/// What the partitions other than the default one do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tenancy {
    /// Each has all the hosts, or there is none.
    Shared,
    /// Some keep some hosts out.
    Restricted,
    /// Two have hosts that the other lacks.
    Tenants,
}

/// Each host's best membership of one partition.
pub(crate) type Members<'a> = BTreeMap<&'a str, Membership>;

impl<'a> Setup<'a> {
    pub fn of(fabric: &'a Fabric) -> Self {
        Self { fabric }
    }

    pub fn settings(self, id: PortId) -> Option<&'a PortSettings> {
        self.current(self.fabric.measurements.settings.as_deref()?, id)
    }

    pub fn tables(self, id: PortId) -> Option<&'a PortTables> {
        self.current(self.fabric.measurements.tables.as_deref()?, id)
    }

    /// What was read of a node that is gone does not count. Nor does that of a switch port whose link
    /// has fallen since, which may have another peer by now.
    fn current<T>(self, values: &'a ByPort<T>, id: PortId) -> Option<&'a T> {
        self.fabric.topology.node(id.guid)?;
        let falls = self
            .fabric
            .past
            .as_ref()
            .map_or(&[][..], |it| it.falls_at(id));
        let has_fallen = falls
            .iter()
            .any(|fall| Some(fall.until) > values.time_of(id));
        let is_outdated = has_fallen && self.fabric.plant().is_switch(id.guid);
        values.get(id).filter(|_| !is_outdated)
    }

    pub fn adapter_ports(self) -> impl Iterator<Item = AdapterPort<'a>> {
        let (topology, plant) = (&self.fabric.topology, self.fabric.plant());
        let adapters = topology.nodes().iter().filter(|node| node.is_host());
        let active = adapters
            .flat_map(|node| node.port_refs())
            .filter(|end| end.port.is_active());
        active.filter_map(move |end| {
            Some(AdapterPort {
                host: plant.host_of(end.node.guid)?,
                end,
                partitions: self.tables(end.id()).and_then(|it| it.partitions.as_ref()),
                switch_port: end.port.remote.filter(|peer| plant.is_switch(peer.guid)),
            })
        })
    }

    pub fn partitions(self) -> BTreeMap<Partition, Members<'a>> {
        let mut partitions = BTreeMap::<Partition, Members>::new();
        for port in self.adapter_ports() {
            for pkey in port.partitions.into_iter().flat_map(PartitionTable::iter) {
                let members = partitions.entry(pkey.partition()).or_default();
                let best = members.entry(port.host).or_insert(Membership::Limited);
                *best = pkey.membership().max(*best);
            }
        }
        partitions
    }

    pub fn tenancy(self) -> Tenancy {
        let mut partitions = self.partitions();
        let hosts: BTreeSet<&str> = partitions
            .values()
            .flat_map(Members::keys)
            .copied()
            .collect();
        partitions.remove(&Partition::DEFAULT);
        let by_size: Vec<&Members> = partitions.values().sorted_by_key(|it| it.len()).collect();
        let is_within = |pair: &[&Members]| pair[0].keys().all(|host| pair[1].contains_key(host));
        match by_size.first() {
            _ if !by_size.windows(2).all(is_within) => Tenancy::Tenants,
            Some(smallest) if smallest.len() < hosts.len() => Tenancy::Restricted,
            _ => Tenancy::Shared,
        }
    }

    /// Whether that switch port checks the partition of packets in both directions.
    pub fn is_enforcing(self, id: PortId) -> Option<bool> {
        let settings = self.settings(id)?;
        Some(settings.enforces_inbound? && settings.enforces_outbound?)
    }

    pub fn can_enforce(self, id: PortId) -> Option<bool> {
        self.settings(PortId::whole_node(id.guid))?.can_enforce
    }

    /// The table of the switch port that faces a host. Where enforcement is off, OpenSM leaves it as
    /// it was made, and it then says nothing.
    pub fn filter_for(self, port: AdapterPort) -> Option<&'a PartitionTable> {
        let id = port.switch_port?;
        let table = self.tables(id)?.partitions.as_ref()?;
        let is_in_use = self.is_enforcing(id) == Some(true) || *table != PartitionTable::open();
        is_in_use.then_some(table)
    }

    /// The switches, and the ports of all other nodes that are in sight, by how they are protected.
    pub fn by_protection(self) -> BTreeMap<KeyProtection, Vec<PortId>> {
        let mut ports = BTreeMap::<KeyProtection, Vec<PortId>>::new();
        let read = self
            .fabric
            .measurements
            .settings
            .iter()
            .flat_map(|it| it.iter());
        for (id, settings) in read {
            if let Some(protection) = settings.m_key
                && self.fabric.topology.node(id.guid).is_some()
            {
                ports.entry(protection).or_default().push(id);
            }
        }
        ports
    }

    /// Such as `gpu[1-4] and 2 switches`, for the nodes of those ports.
    pub fn nodes_in_words(self, ports: &[PortId]) -> String {
        let plant = self.fabric.plant();
        let hosts: BTreeSet<&str> = ports
            .iter()
            .filter_map(|id| plant.host_of(id.guid))
            .collect();
        let others = ports.iter().filter(|id| plant.host_of(id.guid).is_none());
        let others: Vec<String> = others
            .map(|id| id.guid)
            .unique()
            .map(|guid| {
                self.fabric
                    .located(plant.end_at(PortId::whole_node(guid)))
                    .node_in_words()
            })
            .collect();
        let hosts = hosts.into_iter().map(str::to_owned).collect_vec();
        let parts = [hosts_in_words(&hosts), first_few(&others)];
        parts
            .into_iter()
            .filter(|it| !it.is_empty())
            .join("; also ")
    }
}

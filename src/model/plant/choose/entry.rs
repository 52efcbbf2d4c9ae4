//! One node as a directory has it, with all the names and addresses that it answers to.

use itertools::{Either, Itertools};

use crate::model::{Guid, Lid, MissingNode, Node, Panel, host_in, short_name_in, switch_name_in};

pub(super) fn key_of(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub fabric: usize,
    pub guid: Guid,
    pub label: &'a str,
    pub host: Option<&'a str>,
    source: Source<'a>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Present(&'a Node),
    Remembered(&'a MissingNode),
}

pub(super) struct Match<'a> {
    pub entry: Entry<'a>,
    /// None if the whole node is meant.
    pub only_ports: Option<Vec<u8>>,
}

impl<'a> Entry<'a> {
    pub fn present(fabric: usize, node: &'a Node) -> Self {
        Self {
            fabric,
            guid: node.guid,
            label: node.label(),
            host: node.is_host().then(|| host_in(node.label())).flatten(),
            source: Source::Present(node),
        }
    }

    pub fn remembered(fabric: usize, node: &'a MissingNode) -> Self {
        Self {
            fabric,
            guid: node.guid,
            label: &node.name,
            host: host_in(&node.name).filter(|_| !node.is_switch),
            source: Source::Remembered(node),
        }
    }

    pub fn node(&self) -> Option<&'a Node> {
        match self.source {
            Source::Present(node) => Some(node),
            Source::Remembered(_) => None,
        }
    }

    pub fn panel(&self) -> Option<Panel> {
        match self.source {
            Source::Present(node) => node.panel(),
            Source::Remembered(node) => node.panel,
        }
    }

    pub fn name(&self) -> &'a str {
        self.node().map_or(self.label, |node| &node.name)
    }

    /// What people call it.
    pub fn usual_name(&self) -> &'a str {
        self.host
            .or(switch_name_in(self.name()))
            .unwrap_or(self.name())
    }

    pub fn other_names(&self) -> Vec<String> {
        let description = self.node().and_then(|node| node.description.as_deref());
        let short = short_name_in(self.name());
        let of_box = switch_name_in(self.name());
        let names = [description, of_box, Some(&short), Some(self.label)];
        let others = names
            .into_iter()
            .flatten()
            .filter(|&name| name != self.name());
        others.map(key_of).collect()
    }

    pub fn system_guid(&self) -> Guid {
        let system_guid = match self.source {
            Source::Present(node) => node.system_guid,
            Source::Remembered(node) => node.system_guid,
        };
        system_guid
            .filter(|guid| guid.get() != 0)
            .unwrap_or(self.guid)
    }

    pub fn addresses(&self) -> impl Iterator<Item = Address> + use<'a> {
        match self.source {
            Source::Present(node) => Either::Left(node.ports.iter().map(|port| Address {
                port: port.number,
                guid: port.guid,
                lid: port.lid,
                lmc: port.lmc,
            })),
            Source::Remembered(node) => Either::Right(node.links.iter().map(|link| Address {
                port: link.port,
                guid: link.port_guid,
                lid: link.lid.and_then(Lid::new),
                lmc: 0,
            })),
        }
    }

    pub fn guids(&self) -> Vec<Guid> {
        let of_ports = self.addresses().filter_map(|port| port.guid);
        of_ports
            .dedup()
            .chain([self.guid, self.system_guid()])
            .collect()
    }

    pub fn lids(&self) -> Vec<Lid> {
        self.addresses()
            .filter_map(|port| port.lid)
            .dedup()
            .collect()
    }

    pub fn whole(self) -> Match<'a> {
        Match {
            entry: self,
            only_ports: None,
        }
    }

    /// None if no port is wanted.
    pub fn part(self, is_wanted: impl Fn(&Address) -> bool) -> Option<Match<'a>> {
        let wanted = self.addresses().filter(is_wanted);
        let numbers: Vec<u8> = wanted.map(|it| it.port).collect();
        let is_whole = numbers.len() == self.addresses().count();
        (!numbers.is_empty()).then(|| Match {
            entry: self,
            only_ports: (!is_whole).then_some(numbers),
        })
    }
}

impl Match<'_> {
    pub fn ports(&self) -> Vec<u8> {
        let all = || self.entry.addresses().map(|it| it.port).collect();
        self.only_ports.clone().unwrap_or_else(all)
    }
}

/// What one port answers to, or last did.
pub(super) struct Address {
    pub port: u8,
    pub guid: Option<Guid>,
    lid: Option<Lid>,
    lmc: u8,
}

impl Address {
    pub fn owns(&self, lid: Lid) -> bool {
        self.lid
            .is_some_and(|base| base.with_lmc_covers(self.lmc, lid))
    }
}

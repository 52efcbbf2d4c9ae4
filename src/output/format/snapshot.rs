//! What a format is given to write: the fabrics that one host sees.

use crate::model::{Fabric, PortReading, printable};

/// The fabrics that one host sees.
#[derive(Debug, Clone)]
pub(crate) struct Snapshot<'a> {
    pub host: &'a str,
    pub fabrics: Vec<&'a Fabric>,
}

impl<'a> Snapshot<'a> {
    pub fn new(host: &'a str, fabrics: impl IntoIterator<Item = &'a Fabric>) -> Self {
        Self {
            host,
            fabrics: fabrics.into_iter().collect(),
        }
    }
}

/// The name of the host that ibmon runs on.
pub(crate) fn host_name() -> String {
    printable(&rustix::system::uname().nodename().to_string_lossy())
}

/// The fabric's ports, in a group for each node. No group is empty.
pub(crate) fn by_node(fabric: &Fabric) -> impl Iterator<Item = Vec<PortReading<'_>>> + Clone {
    let mut ports = fabric.ports().peekable();
    std::iter::from_fn(move || {
        let first = ports.next()?;
        let mut group = vec![first];
        while let Some(entry) = ports.next_if(|entry| entry.node.guid == first.node.guid) {
            group.push(entry);
        }
        Some(group)
    })
}

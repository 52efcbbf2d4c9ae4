//! What was typed into a filter or the search box.
//!
//! If it is something that a command takes as `WHAT`, it means just that. Anything else is looked
//! for as a part of a name, so that a list narrows while a name is being typed.

use std::slice;

use rustc_hash::FxHashSet;

use crate::{
    analysis::Directory,
    model::{End, Fabric, Guid, PortId},
};

/// Fewer digits would be found in most GUIDs.
const SHORTEST_GUID_PART: usize = 6;

pub(super) struct Filter {
    typed: String,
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
}

impl Filter {
    pub fn new<'a>(typed: &str, fabrics: impl IntoIterator<Item = &'a Fabric> + Clone) -> Self {
        let typed = typed.trim().to_owned();
        Self {
            lower_case: typed.to_lowercase(),
            named: if typed.is_empty() {
                None
            } else {
                look_up(&typed, fabrics)
            },
            typed,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.typed.is_empty()
    }

    pub fn is_exactly(&self, word: &str) -> bool {
        self.typed == word
    }

    /// Whether it names nothing, and is a part of that text.
    pub fn is_in(&self, text: &str) -> bool {
        self.named.is_none() && self.is_part_of(text)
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

    pub fn has_end(&self, end: &End) -> bool {
        let is_named = |named: &Named| end.guid.is_some_and(|guid| named.nodes.contains(&guid));
        self.named.as_ref().is_some_and(is_named)
            || end.place().is_some_and(|id| self.has_port(id, &end.name))
    }

    pub fn has_host(&self, host: &str) -> bool {
        match &self.named {
            Some(named) => named.hosts.contains(host),
            None => self.is_part_of(host),
        }
    }
}

fn look_up<'a>(
    word: &String,
    fabrics: impl IntoIterator<Item = &'a Fabric> + Clone,
) -> Option<Named> {
    let selection = Directory::of(fabrics.clone())
        .select(slice::from_ref(word))
        .ok()?;
    let mut named = Named::default();
    for (fabric, chosen) in fabrics.into_iter().zip(selection.of_fabric) {
        named.hosts.extend(
            chosen
                .whole_nodes
                .iter()
                .filter_map(|&guid| fabric.host_of(guid)),
        );
        named.nodes.extend(chosen.whole_nodes);
        named
            .ports
            .extend(chosen.ports.iter().filter_map(|&id| fabric.peer_of(id)));
        named.ports.extend(chosen.ports);
    }
    Some(named)
}

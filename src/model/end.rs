//! A place on the fabric, as findings, events and reports name it.

use std::{fmt, ops::Not, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    Guid, LabelledPort, LastRemote, Node, Panel, PortId, PortLabel, PortRef, is_factory_name,
    short_name_in,
};

/// A node, or one of its ports. It prints as `leaf1 port 24 (cage 12/2)`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct End {
    /// Unknown for a node that only a cabling plan has.
    pub guid: Option<Guid>,
    pub port: Option<u8>,
    pub name: String,
    /// What is written at a switch's port, where that is known.
    pub label: Option<PortLabel>,
    /// Another node has the same name, so only the GUID tells which is meant.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub shares_name: bool,
    /// These two are as a cabling plan has them.
    pub rack: Option<Arc<str>>,
    pub u: Option<Arc<str>>,
}

impl End {
    /// A whole node of which nothing else is known.
    pub fn named(guid: Option<Guid>, name: impl Into<String>) -> Self {
        Self {
            guid,
            name: name.into(),
            ..Self::default()
        }
    }

    /// A whole node.
    pub fn node(node: &Node) -> Self {
        Self::named(Some(node.guid), &node.name)
    }

    /// One port of a node.
    pub fn at(end: PortRef) -> Self {
        Self::node(end.node).on_port(end.port.number, end.node.panel())
    }

    /// That port of the same node. Port 0 stands for the whole node.
    pub fn on_port(self, port: u8, panel: Option<Panel>) -> Self {
        Self {
            port: (port != 0).then_some(port),
            label: panel.and_then(|panel| panel.label(port)),
            ..self
        }
    }

    pub fn without_port(self) -> Self {
        self.on_port(0, None)
    }

    /// Its port, or port 0 for a whole node. `None` if the GUID is unknown.
    pub fn place(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid?,
            port: self.port.unwrap_or(0),
        })
    }

    /// `None` for a whole node, and for one whose GUID is unknown.
    pub fn port_id(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid?,
            port: self.port?,
        })
    }

    pub fn labelled_port(&self) -> Option<LabelledPort> {
        Some(LabelledPort {
            number: self.port?,
            label: self.label,
        })
    }

    /// Such as `leaf1:24 (12/2)`, for a table.
    pub fn in_brief(&self) -> String {
        let name = short_name_in(&self.name);
        match self.labelled_port() {
            Some(port) => format!("{name}:{port}"),
            None => name.into_owned(),
        }
    }

    /// The shortest word that means its node alone, also when it is typed.
    pub fn short_name(&self) -> String {
        match self.guid.filter(|_| self.has_vague_name()) {
            Some(guid) => guid.to_string(),
            None => short_name_in(&self.name).into_owned(),
        }
    }

    /// Such as `rack R2 U40`.
    pub fn site_in_words(&self) -> Option<String> {
        let rack = self.rack.as_ref().map(|rack| format!("rack {rack}"));
        let u = self.u.as_ref().map(|u| format!("U{u}"));
        rack.into_iter()
            .chain(u)
            .reduce(|rack, u| format!("{rack} {u}"))
    }

    fn has_vague_name(&self) -> bool {
        self.shares_name || is_factory_name(&self.name)
    }

    /// The node, in as few words as tell it from the others.
    pub fn node_in_words(&self) -> String {
        let name = short_name_in(&self.name);
        match self.guid {
            Some(guid) if self.has_vague_name() && self.name != guid.to_string() => {
                let model = name.trim_end_matches("Mellanox Technologies").trim_end();
                format!("{model} ({guid})").trim_start().to_owned()
            }
            _ => name.into_owned(),
        }
    }
}

impl LastRemote {
    pub fn end(&self) -> End {
        End {
            port: Some(self.id.port),
            label: self.label,
            ..End::named(Some(self.id.guid), &self.name)
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.node_in_words())?;
        match self.labelled_port() {
            Some(port) => write!(f, " {}", port.in_words()),
            None => Ok(()),
        }
    }
}

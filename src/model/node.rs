//! Switches, adapters and routers.

use super::{
    Guid, LabelledPort, Panel, Port, PortId,
    names::{SHARP_DESCRIPTION, is_factory_name},
    public_enum,
    switch_model::{QUANTUM, QUANTUM_2, QUANTUM_3, SWITCH_IB, SWITCH_IB_2, SWITCH_X, SwitchModel},
};

public_enum! {
    /// What a node is. A channel adapter (CA) is a host's adapter or a SHARP aggregation node.
    pub enum NodeKind { Ca = "ca", Switch = "switch", Router = "router" }
}

/// A switch, adapter or router. Whatever could not be read is `None`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The node GUID.
    pub guid: Guid,
    /// Switch, adapter or router.
    pub kind: NodeKind,
    /// The node name map's entry, else the description, else the GUID. It need not be unique.
    pub name: String,
    /// What the node calls itself, with control characters replaced by spaces.
    pub description: Option<String>,
    /// Shared by the parts of one chassis or one adapter.
    pub system_guid: Option<Guid>,
    /// The vendor's OUI.
    pub vendor_id: Option<u32>,
    /// The vendor's number for the chip.
    pub device_id: Option<u16>,
    /// By number: all of a switch's external ports, and those of an adapter that are on this
    /// fabric.
    pub ports: Vec<Port>,
    /// Set if `guid` is really a port GUID, because the file that it came from has no node GUIDs.
    pub(crate) guid_is_port: bool,
    /// How many ports the node has, on this fabric or not.
    pub(crate) port_count: Option<u8>,
    /// Whether a switch's port 0 is an enhanced one, which ibnetdiscover's format tells.
    pub(crate) enhanced_port0: Option<bool>,
    /// Whether `name` is the name map's, and so is not the node's own word.
    pub(crate) is_mapped: bool,
    /// The last real name of a node that now has a factory name.
    pub(crate) earlier_name: Option<String>,
    /// That of a switch which is only remembered, so that its model cannot be read.
    pub(crate) remembered_panel: Option<Panel>,
}

const CONNECTX_7: u16 = 0x1021;
const SHARP_DEVICE_ID: u16 = 0xCF09;

impl Node {
    pub(crate) fn new(guid: Guid, kind: NodeKind) -> Self {
        Self {
            guid,
            kind,
            name: guid.to_string(),
            description: None,
            is_mapped: false,
            system_guid: None,
            vendor_id: None,
            device_id: None,
            ports: Vec::new(),
            guid_is_port: false,
            port_count: None,
            enhanced_port0: None,
            earlier_name: None,
            remembered_panel: None,
        }
    }

    /// The port with that number.
    pub fn port(&self, number: u8) -> Option<&Port> {
        self.port_position(number)
            .map(|position| &self.ports[position])
    }

    /// Where that port is in `ports`.
    pub(crate) fn port_position(&self, number: u8) -> Option<usize> {
        self.ports
            .binary_search_by_key(&number, |port| port.number)
            .ok()
    }

    /// Its ports, each together with this node.
    pub(crate) fn port_refs(&self) -> impl Iterator<Item = PortRef<'_>> + Clone {
        self.ports.iter().map(|port| PortRef { node: self, port })
    }

    pub(crate) fn port_id(&self, port: &Port) -> PortId {
        PortId {
            guid: self.guid,
            port: port.number,
        }
    }

    pub(crate) fn is_switch(&self) -> bool {
        self.kind == NodeKind::Switch
    }

    /// Whether it has one of NVIDIA's chips, as Bull's devices have too. Vendor 0 is one that was not
    /// given. Others take NVIDIA's attributes for something else, or for nothing.
    pub(crate) fn is_nvidias(&self) -> bool {
        const VENDORS: [u32; 3] = [0x02C9, 0x119F, 0];
        self.vendor_id
            .is_none_or(|vendor| VENDORS.contains(&vendor))
    }

    /// How its ports are labelled, if it is a switch of a known model.
    pub(crate) fn panel(&self) -> Option<Panel> {
        let model = SwitchModel {
            device_id: self.device_id,
            description: self.description.as_deref().unwrap_or_default(),
            port_count: self.port_count,
            ports_listed: self.ports.len(),
        };
        let of_model = || self.is_switch().then(|| model.panel())?;
        self.remembered_panel.or_else(of_model)
    }

    pub(crate) fn labelled_port(&self, number: u8) -> LabelledPort {
        let label = self.panel().and_then(|panel| panel.label(number));
        LabelledPort { number, label }
    }

    /// The planes of an XDR port, this one included, or only itself if it has none. They look like
    /// the ports of one adapter, but share one port GUID and one LID, and go to different chips.
    pub(crate) fn planes_of<'a>(&'a self, port: &'a Port) -> impl Iterator<Item = &'a Port> {
        let can_have_planes = !self.is_switch() && port.guid.is_some();
        let ports = if can_have_planes {
            &self.ports[..]
        } else {
            std::slice::from_ref(port)
        };
        ports
            .iter()
            .filter(move |other| other.guid == port.guid && other.lid == port.lid)
    }

    /// Whether another plane stands for this one. Their LID reaches one port with one set of
    /// counters, which is known by its lowest plane that is up.
    pub(crate) fn is_further_plane(&self, port: &Port) -> bool {
        self.planes_of(port)
            .any(|other| other.number < port.number && other.is_up())
    }

    /// A SHARP aggregation node is part of a switch chip: neither a host nor at the end of a cable.
    pub(crate) fn is_sharp(&self) -> bool {
        if self.kind != NodeKind::Ca {
            return false;
        }
        match self.device_id {
            Some(id) => id == SHARP_DEVICE_ID,
            None => self.description.as_deref() == Some(SHARP_DESCRIPTION),
        }
    }

    pub(crate) fn mark_as_sharp(&mut self) {
        self.device_id = Some(SHARP_DEVICE_ID);
    }

    /// It is false for a node that a `Plant` only remembers.
    pub(crate) fn is_in_sight(&self) -> bool {
        self.ports.is_empty() || !self.ports.iter().all(Port::is_restored)
    }

    pub(crate) fn is_host(&self) -> bool {
        self.kind == NodeKind::Ca && !self.is_sharp()
    }

    /// The bytes that could have been sent in one tick of PortXmitWait. The length of a tick is up
    /// to the vendor, and is known only for NVIDIA's switches and its ConnectX-7.
    fn bytes_per_wait_tick(&self, port: &Port) -> Option<f64> {
        match (self.kind, self.device_id?) {
            (NodeKind::Ca, CONNECTX_7) => Some(8.0),
            (NodeKind::Switch, QUANTUM | QUANTUM_2 | QUANTUM_3) => Some(8.0),
            (NodeKind::Switch, SWITCH_X | SWITCH_IB | SWITCH_IB_2) => {
                Some(32.0 * f64::from(port.width?.lanes()))
            }
            _ => None,
        }
    }

    /// How long one such tick is, at the link's present rate.
    pub(crate) fn seconds_per_wait_tick(&self, port: &Port) -> Option<f64> {
        const BITS_PER_BYTE: f64 = 8.0;
        Some(BITS_PER_BYTE * self.bytes_per_wait_tick(port)? / port.data_rate_bps()? as f64)
    }

    /// Sets `name` from the node name map's entry, if there is one.
    pub(crate) fn rename(&mut self, mapped: Option<&str>) {
        let description = self.description.as_deref();
        let described = description.filter(|text| !text.trim().is_empty());
        self.is_mapped = mapped.is_some();
        self.name = match mapped.or(described) {
            Some(name) => name.to_owned(),
            None => self.guid.to_string(),
        };
    }

    /// The name that labels its series. It outlasts a reboot under a factory name.
    pub(crate) fn label(&self) -> &str {
        self.earlier_name.as_deref().unwrap_or(&self.name)
    }

    /// The host name in a managed switch's description: `leaf1` in `MF0;leaf1:MQM8700/U1`.
    pub(crate) fn switch_name(&self) -> Option<&str> {
        switch_name_in(&self.name)
    }

    /// What to call it where there is little room.
    pub(crate) fn short_name(&self) -> &str {
        self.switch_name().unwrap_or(&self.name).trim()
    }

    /// The first word of an adapter's name, which rdma-ndd sets to the host name.
    pub(crate) fn host_name(&self) -> Option<&str> {
        if !self.is_host() || is_factory_name(&self.name) {
            return None;
        }
        self.name.split_whitespace().next()
    }
}

/// A port together with the node that it is on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PortRef<'a> {
    pub node: &'a Node,
    pub port: &'a Port,
}

impl PortRef<'_> {
    pub fn id(self) -> PortId {
        self.node.port_id(self.port)
    }
}

/// `leaf1` in a managed switch's `MF0;leaf1:MQM8700/U1`.
pub(crate) fn switch_name_in(name: &str) -> Option<&str> {
    let (host_name, _model) = name.strip_prefix("MF0;")?.split_once(':')?;
    Some(host_name)
}

//! Nodes and their ports.

use super::{
    Guid, Lid, LinkModes, LinkRate, PhysState, PortId, PortState, Speed, Width, spelt_enum,
};

spelt_enum! {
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
    /// By number: all of a switch's external ports, and those of an adapter that are on this fabric.
    pub ports: Vec<Port>,
    /// The file that it came from has only the GUID of its port.
    pub(crate) guid_is_port: bool,
    pub(crate) port_count: Option<u8>,
    pub(crate) enhanced_port0: Option<bool>,
    /// The last real name of a node that now has a factory name.
    pub(crate) earlier_name: Option<String>,
}

const SHARP_DEVICE_ID: u16 = 0xCF09;
const SHARP_DESCRIPTION: &str = "Mellanox Technologies Aggregation Node";

/// Whether a name is one that firmware or a half-booted host gives, and so says nothing.
pub(crate) fn is_factory_name(name: &str) -> bool {
    const VENDORS: &[&str] = &[
        "Mellanox Technologies",
        "Voltaire",
        "QLogic",
        "Infiniscale",
        "InfiniHost",
    ];
    const FIRST_WORDS: &[&str] = &["localhost", "(none)", "HCA-", "mlx4_", "mlx5_", "0x"];
    VENDORS.iter().any(|vendor| name.contains(vendor))
        || FIRST_WORDS.iter().any(|word| name.trim().starts_with(word))
}

impl Node {
    pub(crate) fn new(guid: Guid, kind: NodeKind) -> Self {
        Self {
            guid,
            kind,
            name: guid.to_string(),
            description: None,
            system_guid: None,
            vendor_id: None,
            device_id: None,
            ports: Vec::new(),
            guid_is_port: false,
            port_count: None,
            enhanced_port0: None,
            earlier_name: None,
        }
    }

    /// The port with that number.
    pub fn port(&self, number: u8) -> Option<&Port> {
        self.port_position(number)
            .map(|position| &self.ports[position])
    }

    pub(crate) fn port_position(&self, number: u8) -> Option<usize> {
        self.ports
            .binary_search_by_key(&number, |port| port.number)
            .ok()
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

    /// A SHARP aggregation node is part of a switch chip: neither a host nor at the end of a cable.
    pub(crate) fn is_sharp(&self) -> bool {
        self.kind == NodeKind::Ca
            && match self.device_id {
                Some(id) => id == SHARP_DEVICE_ID,
                None => self.description.as_deref() == Some(SHARP_DESCRIPTION),
            }
    }

    pub(crate) fn mark_as_sharp(&mut self) {
        self.device_id = Some(SHARP_DEVICE_ID);
    }

    pub(crate) fn is_host(&self) -> bool {
        self.kind == NodeKind::Ca && !self.is_sharp()
    }

    /// The bytes that could have been sent in one tick of PortXmitWait, for the switches whose maker tells.
    pub(crate) fn bytes_per_wait_tick(&self, port: &Port) -> Option<f64> {
        match self.device_id.filter(|_| self.is_switch())? {
            0xD2F0 | 0xD2F2 | 0xD2F4 => Some(8.0),
            0xC738 | 0xCB20 | 0xCF08 => Some(32.0 * f64::from(port.width?.lanes())),
            _ => None,
        }
    }

    pub(crate) fn rename(&mut self, mapped: Option<&str>) {
        let described = self
            .description
            .as_deref()
            .filter(|text| !text.trim().is_empty());
        self.name = mapped
            .or(described)
            .map_or_else(|| self.guid.to_string(), str::to_owned);
    }

    /// The name that labels its series. It outlasts a reboot under a factory name.
    pub(crate) fn label(&self) -> &str {
        self.earlier_name.as_deref().unwrap_or(&self.name)
    }

    /// The host name in a managed switch's description: `leaf1` in `MF0;leaf1:MQM8700/U1`.
    pub(crate) fn switch_name(&self) -> Option<&str> {
        Some(self.name.strip_prefix("MF0;")?.split_once(':')?.0)
    }

    /// What to call it where there is little room.
    pub(crate) fn short_name(&self) -> &str {
        self.switch_name().unwrap_or(&self.name).trim()
    }

    /// The first word of an adapter's name, which rdma-ndd sets to the host name.
    pub(crate) fn host_name(&self) -> Option<&str> {
        self.name
            .split_whitespace()
            .next()
            .filter(|_| self.is_host() && !is_factory_name(&self.name))
    }
}

/// One port. Whatever could not be read, or means nothing while the port is down, is `None`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Port {
    /// From 1. On a split switch it differs from the front panel's label.
    pub number: u8,
    /// The port GUID. A switch's ports all carry the switch's.
    pub guid: Option<Guid>,
    /// The base LID. A switch's ports all carry the switch's.
    pub lid: Option<Lid>,
    /// The logical state.
    pub state: Option<PortState>,
    /// The physical state.
    pub phys_state: Option<PhysState>,
    /// The active width.
    pub width: Option<Width>,
    /// The active speed.
    pub speed: Option<Speed>,
    /// The other end of a link that is up now.
    pub remote: Option<PortId>,
    pub(crate) lmc: u8,
    pub(crate) supported: Option<LinkModes>,
    pub(crate) enabled: Option<LinkModes>,
    /// Its peer when it last had a known one.
    pub(crate) last_remote: Option<Box<LastRemote>>,
    /// A higher rate that this link has had.
    pub(crate) best_rate: Option<LinkRate>,
}

impl Port {
    /// Bits of data per second, after line coding.
    pub fn data_rate_bps(&self) -> Option<u64> {
        Some(self.speed?.data_rate_bps(self.width?))
    }

    pub(crate) fn lost_peer(&self) -> Option<&LastRemote> {
        self.last_remote.as_deref().filter(|_| !self.is_up())
    }

    pub(crate) fn owns_lid(&self, lid: Lid) -> bool {
        self.lid
            .is_some_and(|base| lid >= base && lid.get() - base.get() < 1 << self.lmc)
    }

    pub(crate) fn rate(&self) -> Option<LinkRate> {
        Some(LinkRate {
            width: self.width?,
            speed: self.speed?,
        })
    }

    pub(crate) fn is_up(&self) -> bool {
        self.phys_state == Some(PhysState::LinkUp) || self.remote.is_some()
    }

    pub(crate) fn is_active(&self) -> bool {
        self.state == Some(PortState::Active)
    }

    /// Such as `4X HDR`, with `?` for a part that is unknown.
    pub(crate) fn link_label(&self) -> Option<String> {
        let (width, speed) = (self.width.map(Width::as_str), self.speed.map(Speed::as_str));
        width
            .or(speed)
            .map(|_| format!("{} {}", width.unwrap_or("?"), speed.unwrap_or("?")))
    }
}

/// A link's ends, each with its node.
pub(crate) type Link<'a> = [(&'a Node, &'a Port); 2];

/// The slower end's rate, since the two are read at different moments.
pub(crate) fn link_rate([(_, near), (_, far)]: Link) -> Option<LinkRate> {
    [near, far]
        .into_iter()
        .filter_map(Port::rate)
        .min_by_key(|rate| rate.bps())
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LastRemote {
    pub id: PortId,
    pub name: String,
    pub is_switch: bool,
    /// When the link was first seen down.
    pub since: Option<std::time::SystemTime>,
}

impl LastRemote {
    pub fn end(&self) -> super::End {
        super::End {
            guid: Some(self.id.guid),
            port: Some(self.id.port),
            name: self.name.clone(),
        }
    }
}

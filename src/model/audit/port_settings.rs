//! What a port's PortInfo says of its setup. Every discovery reads that anyway.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value is absent where it means nothing for that kind of port, or was not read.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(default)]
#[schemars(rename = "port_settings")]
pub(crate) struct PortSettings {
    /// In bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtu: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_mtu: Option<u16>,
    /// The virtual lanes that carry data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_lanes: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_data_lanes: Option<u8>,
    /// A switch drops a packet that has led its queue for 4.096 µs times 2 to this power.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hoq_life: Option<u8>,
    /// Whether a switch port drops the packets from its peer that are in none of its partitions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enforces_inbound: Option<bool>,
    /// The same, for those to its peer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enforces_outbound: Option<bool>,
    /// Whether a switch is able to do both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub can_enforce: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub m_key: Option<KeyProtection>,
    #[serde(skip_serializing_if = "Violations::is_none")]
    pub violations: Violations,
}

impl PortSettings {
    /// From the code of an MTU in PortInfo.
    pub fn mtu_of(code: u32) -> Option<u16> {
        (1..=5).contains(&code).then(|| 128 << code)
    }

    /// From the code of VLCap or OperationalVLs.
    pub fn data_lanes_of(code: u32) -> Option<u8> {
        [1, 2, 4, 8, 15].get(code.checked_sub(1)? as usize).copied()
    }

    /// Drops the fields that are reserved on a switch's port 0.
    pub fn of_switch(self) -> Self {
        Self {
            m_key: self.m_key,
            violations: self.violations,
            ..Self::default()
        }
    }

    /// The same for its other ports, which have no key of their own.
    pub fn of_switch_port(self) -> Self {
        Self {
            m_key: None,
            ..self
        }
    }

    /// The same for an adapter's port.
    pub fn of_adapter(self) -> Self {
        Self {
            hoq_life: None,
            enforces_inbound: None,
            enforces_outbound: None,
            ..self
        }
    }
}

/// What a port's M_Key keeps from those who lack it. The best is last. The key itself is never kept.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub(crate) enum KeyProtection {
    #[strum(to_string = "no M_Key")]
    NoKey,
    /// Protection level 0.
    #[strum(to_string = "an M_Key that anyone can read (level 0)")]
    Disclosed,
    /// Protection level 1. The key reads as zero without the key, so there may be none.
    #[strum(to_string = "level 1, which answers anyone and hides whether there is an M_Key")]
    Hidden,
    /// Protection level 2 or 3.
    #[strum(to_string = "an enforced M_Key")]
    Enforced,
}

impl KeyProtection {
    /// `shows_key` is whether the reply's M_Key was other than zero. At the levels above 1 a port
    /// with a key answers only those who have it, and then shows it.
    pub fn of(level: u8, shows_key: bool) -> Self {
        match level {
            1 => Self::Hidden,
            _ if !shows_key => Self::NoKey,
            0 => Self::Disclosed,
            _ => Self::Enforced,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
pub(crate) enum KeyKind {
    #[strum(to_string = "M_Key")]
    Management,
    #[strum(to_string = "P_Key")]
    Partition,
    #[strum(to_string = "Q_Key")]
    Queue,
}

/// The packets that came with a wrong key. Each count sticks at 65,535.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[schemars(rename = "violations")]
pub(crate) struct Violations {
    pub m_key: u16,
    pub p_key: u16,
    pub q_key: u16,
}

impl Violations {
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }

    pub fn of(self, kind: KeyKind) -> u16 {
        match kind {
            KeyKind::Management => self.m_key,
            KeyKind::Partition => self.p_key,
            KeyKind::Queue => self.q_key,
        }
    }

    /// A count that has fallen was cleared at some unknown time, and shows no rise.
    pub fn rise_from(self, earlier: Self) -> Self {
        Self {
            m_key: self.m_key.saturating_sub(earlier.m_key),
            p_key: self.p_key.saturating_sub(earlier.p_key),
            q_key: self.q_key.saturating_sub(earlier.q_key),
        }
    }
}

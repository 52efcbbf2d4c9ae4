//! GUIDs, LIDs and the identity of a port.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A globally unique identifier. It prints as `0x` and 16 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guid(pub(crate) u64);

impl Guid {
    /// The GUID as a number.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// Reads hex digits, with or without `0x`.
    pub(crate) fn from_hex(text: &str) -> Option<Self> {
        let digits = text
            .strip_prefix("0x")
            .or_else(|| text.strip_prefix("0X"))
            .unwrap_or(text);
        // `from_str_radix` would accept a sign.
        if digits.starts_with('+') {
            return None;
        }
        u64::from_str_radix(digits, 16).ok().map(Self)
    }

    /// Devices report a GUID that they do not have as zero.
    pub(crate) fn non_zero(value: u64) -> Option<Self> {
        (value != 0).then_some(Self(value))
    }
}

impl From<u64> for Guid {
    fn from(value: u64) -> Self {
        Self(value)
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

impl fmt::Debug for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Guid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Guid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::from_hex(&text)
            .ok_or_else(|| de::Error::invalid_value(de::Unexpected::Str(&text), &"a GUID in hex"))
    }
}

/// An assigned unicast LID. The subnet manager can change it at any time, so it identifies nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Lid(u16);

impl Lid {
    /// Whether a port with this base LID and that LID mask control answers to `lid`.
    pub(crate) fn with_lmc_covers(self, lmc: u8, lid: Self) -> bool {
        lid >= self && lid.0 - self.0 < 1 << lmc
    }

    /// `None` for 0, which means unassigned, and for the multicast LIDs from 0xC000 up.
    pub(crate) fn new(value: u16) -> Option<Self> {
        (1..=0xBFFF).contains(&value).then_some(Self(value))
    }

    /// The LID as a number.
    pub const fn get(self) -> u16 {
        self.0
    }
}

impl fmt::Display for Lid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What identifies a port for good.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId {
    /// The GUID of the node, not of the port.
    pub guid: Guid,
    /// The port's number on that node.
    pub port: u8,
}

impl PortId {
    /// Port 0 of a node. It stands for a whole switch, whose management agents answer there.
    pub(crate) const fn whole_node(guid: Guid) -> Self {
        Self { guid, port: 0 }
    }

    /// The reverse of its `Display`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (guid, port) = text.split_once(':')?;
        Some(Self {
            guid: Guid::from_hex(guid)?,
            port: port.parse().ok()?,
        })
    }
}

impl fmt::Display for PortId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.guid, self.port)
    }
}

impl Serialize for PortId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for PortId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text)
            .ok_or_else(|| de::Error::invalid_value(de::Unexpected::Str(&text), &"GUID:PORT"))
    }
}

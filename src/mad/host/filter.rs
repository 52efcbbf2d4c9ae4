//! The user's choice of local ports, from `-C`, `-P`, and the config's `include` and `exclude`.

use std::{fmt, str::FromStr};

use crate::model::Source;

/// `mlx5_0`, `mlx5_0:1`, or `:1` for that port of every device.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct PortPattern {
    /// Any device, if `None`.
    pub ca: Option<String>,
    /// Any port, if `None`.
    pub port: Option<u8>,
}

impl PortPattern {
    pub fn matches(&self, source: &Source) -> bool {
        self.matches_device(&source.ca) && self.port.is_none_or(|port| port == source.port)
    }

    fn matches_device(&self, name: &str) -> bool {
        self.ca.as_ref().is_none_or(|ca| ca == name)
    }

    fn matches_every_port_of(&self, name: &str) -> bool {
        self.port.is_none() && self.matches_device(name)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut pattern = Self::default();
        let mut ca = text;
        if let Some((before_colon, port)) = text.split_once(':') {
            ca = before_colon;
            pattern.port = Some(port.parse().ok()?);
        }
        if !ca.is_empty() {
            pattern.ca = Some(ca.to_owned());
        }
        if pattern.ca.is_none() && pattern.port.is_none() {
            return None;
        }
        Some(pattern)
    }
}

impl FromStr for PortPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text.trim()).ok_or_else(|| {
            format!("{text:?} is no local port; write DEVICE or DEVICE:PORT, such as \"mlx5_0:1\"")
        })
    }
}

/// The words that follow "this host has no".
impl fmt::Display for PortPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.ca, self.port) {
            (Some(ca), Some(port)) => write!(f, "port {port} of {ca}"),
            (Some(ca), None) => write!(f, "device {ca}"),
            (None, Some(port)) => write!(f, "port {port}"),
            (None, None) => f.write_str("port"),
        }
    }
}

/// Which local ports may be used. `exclude` wins over `include`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct PortFilter {
    /// Every port, if empty.
    pub include: Vec<PortPattern>,
    pub exclude: Vec<PortPattern>,
}

impl PortFilter {
    /// Whether this device was asked for by its name.
    pub fn names(&self, device: &str) -> bool {
        let mut names = self
            .include
            .iter()
            .filter_map(|pattern| pattern.ca.as_deref());
        names.any(|name| name == device)
    }

    /// Whether the port with these names may be used. A port of a multi-plane adapter has two.
    pub fn admits(&self, names: &[&Source]) -> bool {
        let is_match = |pattern: &PortPattern| names.iter().any(|name| pattern.matches(name));
        let is_included = self.include.is_empty() || self.include.iter().any(is_match);
        let is_excluded = self.exclude.iter().any(is_match);
        is_included && !is_excluded
    }

    /// Whether any port of that device could be admitted.
    pub fn admits_device(&self, name: &str) -> bool {
        let includes_it = |pattern: &PortPattern| pattern.matches_device(name);
        let is_included = self.include.is_empty() || self.include.iter().any(includes_it);
        is_included && !self.excludes_device(name)
    }

    pub fn excludes_device(&self, name: &str) -> bool {
        let excludes_it = |pattern: &PortPattern| pattern.matches_every_port_of(name);
        self.exclude.iter().any(excludes_it)
    }
}

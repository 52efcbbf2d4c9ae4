//! A switch's front panel, whose labels need not be its ports' numbers.
//!
//! The mappings are those of NVIDIA's mlxlink. That of the Q3400 is from sites that run it.

use std::{fmt, str::FromStr};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// The Q3400's ports beyond these join its chips to each other, or are for management.
pub(crate) const XDR_DATA_PORTS: u8 = 144;

/// How ports are laid out in cages, each of which takes one cable or one module.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "panel")]
pub(crate) enum Panel {
    /// A cage for each port: HDR and older.
    Single,
    /// Two ports in each of 40 cages: HDR in its split profile.
    SplitHdr,
    /// Two ports in each of 32 cages.
    Ndr,
    /// Four ports in each of 32 cages.
    SplitNdr,
    /// Two ports in each of 72 cages. Each has the same number on all four chips.
    Xdr,
}

/// What is written at a port.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) enum PortLabel {
    /// `24`
    Whole { cage: u8 },
    /// `12/2`
    Half { cage: u8, half: u8 },
    /// `12/2/1`
    Quarter { cage: u8, half: u8, split: u8 },
    /// `sw12p2`
    Nvos { cage: u8, half: u8 },
}

impl Panel {
    fn last_port(self) -> u8 {
        match self {
            Self::Single => 40,
            Self::SplitHdr => 80,
            Self::Ndr => 64,
            Self::SplitNdr => 128,
            Self::Xdr => XDR_DATA_PORTS,
        }
    }

    /// `None` for a port that is not on the panel.
    pub fn label(self, port: u8) -> Option<PortLabel> {
        if !(1..=self.last_port()).contains(&port) {
            return None;
        }
        let half_of = |number: u8| 2 - number % 2;
        let pair = port.div_ceil(2);
        let half = half_of(port);
        Some(match self {
            Self::Single => PortLabel::Whole { cage: port },
            Self::SplitHdr | Self::Ndr => PortLabel::Half { cage: pair, half },
            Self::Xdr => PortLabel::Nvos { cage: pair, half },
            Self::SplitNdr => PortLabel::Quarter {
                cage: pair.div_ceil(2),
                half: half_of(pair),
                split: half,
            },
        })
    }

    /// The port that someone means by a label, also as NVIDIA writes it, with `1/` in front.
    pub fn port_labelled(self, text: &str) -> Option<u8> {
        let spellings = [Some(text), text.strip_prefix("1/")].into_iter().flatten();
        let mut labels = spellings.filter_map(|it| it.parse::<PortLabel>().ok());
        labels.find_map(|label| self.port_at(label))
    }

    fn port_at(self, label: PortLabel) -> Option<u8> {
        let label = match (self, label) {
            // In a split profile, what is not split has the first of its numbers.
            (Self::SplitHdr, PortLabel::Whole { cage }) => PortLabel::Half { cage, half: 1 },
            (Self::SplitNdr, PortLabel::Half { cage, half }) => PortLabel::Quarter {
                cage,
                half,
                split: 1,
            },
            (Self::Xdr, PortLabel::Half { cage, half }) => PortLabel::Nvos { cage, half },
            (Self::Ndr, PortLabel::Nvos { cage, half }) => PortLabel::Half { cage, half },
            _ => label,
        };
        (1..=self.last_port()).find(|&port| self.label(port) == Some(label))
    }

    /// The other ports that the module or the cable in this one serves.
    pub fn cage_mates(self, port: u8) -> impl Iterator<Item = u8> {
        let cage_of = move |port| self.label(port).map(PortLabel::cage);
        let nearby = port.saturating_sub(3)..=port.saturating_add(3);
        nearby.filter(move |&other| {
            other != port && cage_of(port).is_some() && cage_of(other) == cage_of(port)
        })
    }
}

impl PortLabel {
    pub fn cage(self) -> u8 {
        match self {
            Self::Whole { cage }
            | Self::Half { cage, .. }
            | Self::Quarter { cage, .. }
            | Self::Nvos { cage, .. } => cage,
        }
    }
}

impl fmt::Display for PortLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole { cage } => write!(f, "{cage}"),
            Self::Half { cage, half } => write!(f, "{cage}/{half}"),
            Self::Quarter { cage, half, split } => write!(f, "{cage}/{half}/{split}"),
            Self::Nvos { cage, half } => write!(f, "sw{cage}p{half}"),
        }
    }
}

impl FromStr for PortLabel {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a label such as 12/2 or sw12p2";
        let text = text.trim().to_ascii_lowercase();
        let text = text.trim_start_matches("cage ");
        let nvos = text.strip_prefix("sw");
        let parts = nvos.unwrap_or(text).split(nvos.map_or('/', |_| 'p'));
        let numbers: Vec<u8> = parts.map(str::parse).try_collect().or(Err(EXPECTED))?;
        match (nvos, &numbers[..]) {
            (Some(_), &[cage, half]) => Ok(Self::Nvos { cage, half }),
            (None, &[cage]) => Ok(Self::Whole { cage }),
            (None, &[cage, half]) => Ok(Self::Half { cage, half }),
            (None, &[cage, half, split]) => Ok(Self::Quarter { cage, half, split }),
            _ => Err(EXPECTED),
        }
    }
}

/// A port's number with its label, if that is another. It prints as `24 (12/2)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LabelledPort {
    pub number: u8,
    pub label: Option<PortLabel>,
}

impl LabelledPort {
    /// Such as `port 24 (cage 12/2)`.
    pub fn in_words(self) -> String {
        match self.label {
            Some(label @ (PortLabel::Half { .. } | PortLabel::Quarter { .. })) => {
                format!("port {} (cage {label})", self.number)
            }
            _ => format!("port {self}"),
        }
    }
}

impl fmt::Display for LabelledPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.label {
            None | Some(PortLabel::Whole { .. }) => write!(f, "{}", self.number),
            Some(label) => write!(f, "{} ({label})", self.number),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_label_leads_back_to_its_port() {
        use Panel::*;
        for panel in [Single, SplitHdr, Ndr, SplitNdr, Xdr] {
            for port in 1..=panel.last_port() {
                let label = panel.label(port).unwrap().to_string();
                assert_eq!(panel.port_labelled(&label), Some(port), "{label}");
            }
        }
        assert_eq!(Ndr.port_labelled("1/12/2"), Some(24));
        assert_eq!(SplitNdr.port_labelled("1/12/2"), Some(47));
        assert_eq!(SplitHdr.port_labelled("1/5"), Some(9));
        assert_eq!(Xdr.port_labelled("SW37P1"), Some(73));
        for text in ["33/1", "12/3", "0/1", "", "sw"] {
            assert_eq!(Ndr.port_labelled(text), None, "{text}");
        }
        assert_eq!(Single.port_labelled("12/2"), None);
    }

    #[test]
    fn a_cage_serves_one_two_or_four_ports() {
        let mates = |panel: Panel, port| Vec::from_iter(panel.cage_mates(port));
        assert_eq!(mates(Panel::Single, 24), [0; 0]);
        assert_eq!(mates(Panel::Ndr, 24), [23]);
        assert_eq!(mates(Panel::SplitNdr, 6), [5, 7, 8]);
        assert_eq!(mates(Panel::Ndr, 65), [0; 0]);
    }
}

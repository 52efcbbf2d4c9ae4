//! What a switch tells of its model, and the front panel that follows from it.

use super::Panel;

// The device IDs of NVIDIA's switch chips.
pub(super) const SWITCH_X: u16 = 0xC738;
pub(super) const SWITCH_IB: u16 = 0xCB20;
pub(super) const SWITCH_IB_2: u16 = 0xCF08;
pub(super) const QUANTUM: u16 = 0xD2F0;
pub(super) const QUANTUM_2: u16 = 0xD2F2;
pub(super) const QUANTUM_3: u16 = 0xD2F4;

pub(super) struct SwitchModel<'a> {
    pub device_id: Option<u16>,
    pub description: &'a str,
    pub port_count: Option<u8>,
    /// For a listing, which has no `port_count` and may leave ports out.
    pub ports_listed: usize,
}

#[derive(Clone, Copy)]
enum Generation {
    UpToEdr,
    Hdr,
    Ndr,
    Xdr,
}

impl SwitchModel<'_> {
    /// `None` for a director's chip, and any model whose mapping is not known.
    pub fn panel(&self) -> Option<Panel> {
        let description = self.description;
        let is_in_director =
            description.starts_with("MF0;") && description.matches('/').count() > 1;
        if is_in_director {
            return None;
        }
        // The last port of a Quantum leads to its SHARP node, and may be left out.
        let ports = self.port_count.map_or(self.ports_listed, usize::from);
        let is_counted = self.port_count.is_some();
        match (self.generation()?, ports) {
            (Generation::UpToEdr, ..=37) | (Generation::Hdr, 40 | 41) => Some(Panel::Single),
            (Generation::Hdr, ..40) if is_counted => Some(Panel::Single),
            (Generation::Hdr, 80 | 81) => Some(Panel::SplitHdr),
            (Generation::Ndr, 64 | 65) => Some(Panel::Ndr),
            (Generation::Ndr, 128 | 129) => Some(Panel::SplitNdr),
            (Generation::Xdr, 144..) => Some(Panel::Xdr),
            _ => None,
        }
    }

    /// A listing has no device IDs, but a description tells the model unless someone has set it.
    fn generation(&self) -> Option<Generation> {
        const MODELS: [(&str, Generation); 7] = [
            (":MQM87", Generation::Hdr),
            ("Quantum Mellanox", Generation::Hdr),
            (":MQM97", Generation::Ndr),
            ("Quantum-2 Mellanox", Generation::Ndr),
            (":Q3400", Generation::Xdr),
            (":MSB7", Generation::UpToEdr),
            (":SX60", Generation::UpToEdr),
        ];
        let is_in_description = |text| self.description.contains(text);
        match self.device_id {
            Some(SWITCH_X | SWITCH_IB | SWITCH_IB_2) => Some(Generation::UpToEdr),
            Some(QUANTUM) => Some(Generation::Hdr),
            Some(QUANTUM_2) => Some(Generation::Ndr),
            Some(QUANTUM_3) if !is_in_description(":Q3200") => Some(Generation::Xdr),
            _ => {
                let model = MODELS
                    .into_iter()
                    .find(|&(text, _)| is_in_description(text));
                model.map(|(_, generation)| generation)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Guid, Node, NodeKind};

    fn panel(device_id: u16, ports: u8, description: &str) -> Option<Panel> {
        Node {
            device_id: Some(device_id).filter(|&id| id != 0),
            port_count: Some(ports),
            description: Some(description.to_owned()),
            ..Node::new(Guid::from(1), NodeKind::Switch)
        }
        .panel()
    }

    #[test]
    fn each_model_has_its_own_labels_and_an_unknown_one_has_none() {
        let label = |panel: Option<Panel>, port| Some(panel?.label(port)?.to_string());
        assert_eq!(label(panel(0xD2F0, 41, "leaf"), 24).unwrap(), "24");
        assert_eq!(label(panel(0xD2F0, 81, "leaf"), 79).unwrap(), "40/1");
        assert_eq!(label(panel(0xD2F2, 65, "leaf"), 24).unwrap(), "12/2");
        assert_eq!(label(panel(0, 65, "MF0;a:MQM9700/U1"), 23).unwrap(), "12/1");
        assert_eq!(label(panel(0xD2F2, 129, "leaf"), 47).unwrap(), "12/2/1");
        assert_eq!(label(panel(0xD2F4, 149, "leaf"), 73).unwrap(), "sw37p1");

        assert_eq!(label(panel(0xD2F2, 65, "leaf"), 65), None);
        assert_eq!(panel(0xD2F0, 41, "MF0;core1:MCS8500/L05/U2"), None);
        assert_eq!(panel(0xD2F4, 149, "MF0;leaf:Q3200_RA/U1"), None);
        assert_eq!(panel(0xD2F2, 8, "leaf"), None);
        assert_eq!(panel(0, 65, "leaf"), None);
    }
}

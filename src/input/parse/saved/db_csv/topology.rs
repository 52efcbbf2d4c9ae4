//! The sections NODES, PORTS and LINKS.

use rustc_hash::FxHashMap;

use super::sections::{Row, SectionName, Sections};
use crate::{
    input::parse::saved::{
        Dialect,
        builder::Builder,
        mention::{LinkMention, Mention, StatedRate},
    },
    model::{
        FileFlaw, Gap, GapKind, Guid, Lid, NodeKind, PhysState, PortId, PortState, Speed, Topology,
        Width,
    },
};

/// What each bit of LinkWidthActv stands for, from bit 0 up.
const WIDTHS: [Width; 5] = [Width::X1, Width::X4, Width::X8, Width::X12, Width::X2];
/// The same for each byte of LinkSpeedActv, from the lowest up.
const BASE_SPEEDS: [Speed; 3] = [Speed::Sdr, Speed::Ddr, Speed::Qdr];
const EXTENDED_SPEEDS: [Speed; 4] = [Speed::Fdr, Speed::Edr, Speed::Hdr, Speed::Ndr];
const VENDOR_SPEEDS: [Speed; 1] = [Speed::Fdr10];
const FURTHER_SPEEDS: [Speed; 1] = [Speed::Xdr];

struct Reader {
    builder: Builder<'static>,
    rates: FxHashMap<PortId, StatedRate>,
    first_node: Option<Guid>,
}

pub(super) fn read(sections: &Sections) -> Builder<'static> {
    let mut reader = Reader {
        builder: Builder::new(Dialect::DbCsv),
        rates: FxHashMap::default(),
        first_node: None,
    };
    reader.read_section(sections, SectionName::Nodes, Reader::add_node);
    reader.read_section(sections, SectionName::Ports, Reader::add_port);
    reader.read_section(sections, SectionName::Links, Reader::add_link);
    if !sections.is_whole(SectionName::Links)
        && let Some(guid) = reader.first_node
    {
        let message = "it ends before END_LINKS; is the file cut off?";
        reader.builder.warn(sections.last_line(), message);
        reader.builder.add_node_gap(guid, FileFlaw::MaybeCutOff);
    }
    reader.builder
}

/// A file that is cut off after its links may lack the counters or uptimes that show a fault.
pub(super) fn gap_if_cut_off(sections: &Sections, topology: &Topology) -> Option<Gap> {
    sections.cut_off_at()?;
    let place = PortId::whole_node(topology.nodes().first()?.guid);
    Some(Gap::at(place, GapKind::Node, FileFlaw::EndsEarly))
}

impl Reader {
    fn read_section(
        &mut self,
        sections: &Sections,
        name: SectionName,
        add: fn(&mut Self, &Row) -> Option<()>,
    ) {
        for row in sections.rows(name) {
            if add(self, &row).is_none() {
                let message = format!(
                    "skipped; this row of {name} lacks a GUID, type or port number that can be used"
                );
                self.builder.warn(row.line, message);
            }
        }
    }

    fn add_node(&mut self, row: &Row) -> Option<()> {
        let kind = match row.number("NodeType")? {
            1_u8 => NodeKind::Ca,
            2 => NodeKind::Switch,
            3 => NodeKind::Router,
            _ => return None,
        };
        let guid = row.guid("NodeGUID")?;
        let mention = Mention {
            description: row.text("NodeDesc"),
            ..Mention::new(guid, 0, kind)
        };
        let node = self.builder.define(row.line, mention)?;
        node.port_count = row.number("NumPorts");
        node.system_guid = row.guid("SystemImageGUID");
        node.vendor_id = row.number("VendorID");
        node.device_id = row.number("DeviceID");
        self.first_node.get_or_insert(guid);
        Some(())
    }

    fn add_port(&mut self, row: &Row) -> Option<()> {
        let port = self.port_in(row, "NodeGuid", "PortNum")?;
        let state = row.number("PortState").and_then(PortState::from_code);
        let mut mention = Mention {
            state,
            phys_state: row.number("PortPhyState").and_then(PhysState::from_code),
            ..port
        };
        // A switch has its addresses in the row of port 0. A port that is down has no valid rate.
        if port.kind != NodeKind::Switch || port.id.port == 0 {
            mention.port_guid = row.guid("PortGuid");
            mention.lid = row.number("LID").and_then(Lid::new);
            mention.lmc = row.number("LMC").filter(|&lmc| lmc <= 7).unwrap_or(0);
        }
        if state != Some(PortState::Down) {
            mention.rate = StatedRate {
                width: row
                    .number("LinkWidthActv")
                    .and_then(|bit| meaning_of(bit, &WIDTHS)),
                speed: row.number("LinkSpeedActv").and_then(speed_of),
            };
        }
        self.rates.insert(port.id, mention.rate);
        self.builder.define(row.line, mention)?;
        Some(())
    }

    fn add_link(&mut self, row: &Row) -> Option<()> {
        let first = self.port_in(row, "NodeGuid1", "PortNum1")?;
        let second = self.port_in(row, "NodeGuid2", "PortNum2")?;
        if first.id.port == 0 || second.id.port == 0 {
            return None;
        }
        for (near, far) in [(first, second), (second, first)] {
            self.builder.link(row.line, LinkMention { near, far });
        }
        Some(())
    }

    fn port_in(&self, row: &Row, guid: &str, port: &str) -> Option<Mention<'static>> {
        let guid = row.guid(guid)?;
        let mut mention = Mention::new(guid, row.number(port)?, self.builder.node(guid)?.kind);
        mention.rate = self.rates.get(&mention.id).copied().unwrap_or_default();
        Some(mention)
    }
}

/// A faster link goes on reporting a slower speed in the bytes that cannot hold its own. A speed
/// above XDR has no known code, and stays unknown.
fn speed_of(code: u32) -> Option<Speed> {
    match code.to_le_bytes() {
        [base, 0, 0, 0] => meaning_of(base, &BASE_SPEEDS),
        [_, 0, vendor, 0] => meaning_of(vendor, &VENDOR_SPEEDS),
        [_, extended, _, 0] => meaning_of(extended, &EXTENDED_SPEEDS),
        [.., further] => meaning_of(further, &FURTHER_SPEEDS),
    }
}

fn meaning_of<T: Copy>(bit: u8, meanings: &[T]) -> Option<T> {
    let position = bit.is_power_of_two().then(|| bit.ilog2())?;
    meanings.get(position as usize).copied()
}

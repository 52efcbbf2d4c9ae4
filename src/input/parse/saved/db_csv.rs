//! The topology in `ibdiagnet2.db_csv`: its sections NODES, PORTS and LINKS.
//!
//! A section is `START_NAME`, a row of headings, rows and `END_NAME`. Columns differ from version to
//! version, so they go by name. PORTS also holds each port's M_Key, so no message quotes a row.

use rustc_hash::FxHashMap;

use super::{
    Dialect,
    builder::Builder,
    mention::{LinkMention, Mention, StatedRate},
};
use crate::{
    input::parse::{
        cells::{SEPARATORS, split_cells},
        text::uncommented_lines,
    },
    model::{FileFlaw, Guid, Lid, NodeKind, PhysState, PortId, PortState, Speed, Width},
};

/// What each bit of LinkWidthActv stands for, from bit 0 up.
const WIDTHS: [Width; 5] = [Width::X1, Width::X4, Width::X8, Width::X12, Width::X2];
/// The low byte of LinkSpeedActv, which the extended speeds in its second byte override.
const BASE_SPEEDS: [Speed; 3] = [Speed::Sdr, Speed::Ddr, Speed::Qdr];
const EXTENDED_SPEEDS: [Speed; 4] = [Speed::Fdr, Speed::Edr, Speed::Hdr, Speed::Ndr];

struct Row<'a> {
    line: usize,
    headings: &'a [String],
    cells: Vec<String>,
}

struct Reader<'a> {
    builder: Builder<'a>,
    rates: FxHashMap<PortId, StatedRate>,
    first_node: Option<Guid>,
}

pub(super) fn is_start(line: &str) -> bool {
    marker(line, "START_").is_some_and(|name| name.eq_ignore_ascii_case("NODES"))
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let mut reader = Reader {
        builder: Builder::new(Dialect::DbCsv),
        rates: FxHashMap::default(),
        first_node: None,
    };
    reader.read_section(text, "NODES", Reader::add_node);
    reader.read_section(text, "PORTS", Reader::add_port);
    let has_all_links = reader.read_section(text, "LINKS", Reader::add_link);
    if !has_all_links && let Some(guid) = reader.first_node {
        let last_line = text.lines().count();
        reader
            .builder
            .warn(last_line, "it ends before END_LINKS; is the file cut off?");
        reader.builder.add_node_gap(guid, FileFlaw::MaybeCutOff);
    }
    reader.builder
}

/// The section's name in such a line as `START_NODES`, which a spreadsheet pads with separators.
fn marker<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, name) = line
        .trim_start_matches('"')
        .split_at_checked(prefix.len())?;
    let name = name.trim_end_matches([',', ';', '\t', '"', ' ']);
    start.eq_ignore_ascii_case(prefix).then_some(name)
}

impl Reader<'_> {
    /// Returns whether the section is there, and has its end. It may come in several parts.
    fn read_section(
        &mut self,
        text: &str,
        name: &str,
        add: fn(&mut Self, &Row) -> Option<()>,
    ) -> bool {
        let is_marker = |line: &str, prefix| {
            marker(line, prefix).is_some_and(|own| own.eq_ignore_ascii_case(name))
        };
        let mut is_whole = false;
        let mut lines = uncommented_lines(text);
        while lines.any(|(_, line)| is_marker(line, "START_")) {
            is_whole = false;
            let Some((_, first)) = lines.next() else {
                break;
            };
            let mut separators = SEPARATORS.into_iter();
            let separator = separators
                .find(|&byte| first.as_bytes().contains(&byte))
                .unwrap_or(b',');
            let headings = split_cells(first, separator);
            for (line, text) in lines.by_ref() {
                if is_marker(text, "END_") {
                    is_whole = true;
                    break;
                }
                let row = Row {
                    line,
                    headings: &headings,
                    cells: split_cells(text, separator),
                };
                let is_blank = row.cells.iter().all(String::is_empty);
                if !is_blank && add(self, &row).is_none() {
                    let message = format!(
                        "skipped; this row of {name} lacks a GUID, type or port number that can be used"
                    );
                    self.builder.warn(line, message);
                }
            }
        }
        is_whole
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

impl Row<'_> {
    fn text(&self, heading: &str) -> Option<&str> {
        let column = self
            .headings
            .iter()
            .position(|own| own.eq_ignore_ascii_case(heading))?;
        self.cells.get(column).map(String::as_str)
    }

    /// None for `N/A` and the like.
    fn number<T: TryFrom<u64>>(&self, heading: &str) -> Option<T> {
        let text = self.text(heading)?;
        let number = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        number.ok()?.try_into().ok()
    }

    fn guid(&self, heading: &str) -> Option<Guid> {
        Guid::non_zero(self.number(heading)?)
    }
}

/// A speed above NDR has no known code, and stays unknown.
fn speed_of(code: u32) -> Option<Speed> {
    match code >> u8::BITS {
        0 => meaning_of(code, &BASE_SPEEDS),
        extended => meaning_of(extended, &EXTENDED_SPEEDS),
    }
}

fn meaning_of<T: Copy>(bit: u32, meanings: &[T]) -> Option<T> {
    let position = bit.is_power_of_two().then(|| bit.ilog2())?;
    meanings.get(position as usize).copied()
}

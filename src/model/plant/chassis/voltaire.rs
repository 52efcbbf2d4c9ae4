//! Voltaire's directors, whose boards share no GUID.
//!
//! A chassis is a connected component of Voltaire switches over backplane links. The backplane's
//! wiring is fixed, so the port at the far end of such a link tells a board's slot and chip. The
//! arithmetic here stands for the tables in `libibnetdisc/chassis.c`.

use super::director::{Blade, Chassis};
use crate::model::{
    Node,
    plant::{Graph, graph::Edge, short_guid::short_guid},
};

const VOLTAIRE_VENDOR_ID: u32 = 0x8F1;

/// A double-density fabric board's ports above this one are on the front panel.
const LAST_DOUBLE_DENSITY_BACKPLANE_PORT: u8 = 18;

pub(super) fn is_voltaire(node: &Node) -> bool {
    node.vendor_id == Some(VOLTAIRE_VENDOR_ID)
}

/// A board that joins the line boards of a chassis: its spine. Each is named after that chassis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum FabricBoard {
    Isr9096,
    Isr9288,
    Isr2012,
    Isr2004,
    Isr4700,
    Isr4700DoubleDensity,
    Isr4200,
}

impl FabricBoard {
    /// `None` for a line board, and for any other node.
    fn of(node: &Node) -> Option<Self> {
        if !is_voltaire(node) {
            return None;
        }
        match node.device_id? {
            0x5A0B | 0x5A33 => Some(Self::Isr9096),
            0x5A08 | 0x5A32 => Some(Self::Isr9288),
            0x5A37 => Some(Self::Isr2012),
            0x5A40 => Some(Self::Isr2004),
            0x5A5C => Some(Self::Isr4700),
            0x5A5D => Some(Self::Isr4700DoubleDensity),
            0x5A60 => Some(Self::Isr4200),
            _ => None,
        }
    }

    fn chassis_model(self) -> &'static str {
        match self {
            Self::Isr9096 => "ISR9096",
            Self::Isr9288 => "ISR9288",
            Self::Isr2012 => "ISR2012",
            Self::Isr2004 => "ISR2004",
            Self::Isr4700 | Self::Isr4700DoubleDensity => "ISR4700",
            Self::Isr4200 => "ISR4200",
        }
    }

    /// How many ports of one of its chips lead to each line board.
    fn ports_per_line_board(self) -> u8 {
        match self {
            Self::Isr9096 | Self::Isr2004 => 6,
            Self::Isr4200 => 4,
            Self::Isr9288 | Self::Isr2012 | Self::Isr4700 => 2,
            Self::Isr4700DoubleDensity => 1,
        }
    }

    fn is_backplane_port(self, port: u8) -> bool {
        self != Self::Isr4700DoubleDensity || port <= LAST_DOUBLE_DENSITY_BACKPLANE_PORT
    }

    /// The place of this board's chip, from the line board's port that it is wired to. That port's
    /// `index` counts from 0.
    fn own_place(self, index: u8) -> String {
        let slot = match self {
            Self::Isr4700 | Self::Isr4700DoubleDensity => index / 2 + 1,
            Self::Isr4200 if index < 4 => 1,
            // Ports 5 and 6 of its line boards lead to no slot.
            Self::Isr4200 => (index + 2) / 4,
            Self::Isr9096 | Self::Isr9288 | Self::Isr2012 | Self::Isr2004 => index / 3 + 1,
        };
        let chip = match self {
            Self::Isr4700DoubleDensity => 2 - index % 2,
            Self::Isr9288 | Self::Isr2012 => index % 3 + 1,
            Self::Isr9096 | Self::Isr2004 | Self::Isr4700 | Self::Isr4200 => 1,
        };
        format!("Spine {slot} Chip {chip}")
    }

    /// The place of the line board's chip on this board's port, whose `index` counts from 0.
    fn line_board_place(self, index: u8) -> String {
        let ports_per_board = self.ports_per_line_board();
        let slot = index / ports_per_board + 1;
        let chip = match self {
            Self::Isr4700 | Self::Isr4700DoubleDensity | Self::Isr4200 => 1,
            // These line boards have two chips, which take half of the ports each.
            Self::Isr9096 | Self::Isr9288 | Self::Isr2012 | Self::Isr2004 => {
                let ports_per_chip = ports_per_board / 2;
                index / ports_per_chip % 2 + 1
            }
        };
        format!("Line {slot} Chip {chip}")
    }
}

pub(super) fn find_chassis(graph: &Graph) -> Vec<Chassis> {
    let boards = graph
        .switches()
        .filter(|&switch| is_voltaire(&graph.nodes()[switch]));
    let components =
        graph.connected_components(boards, |switch, edge| is_backplane(graph, switch, edge));

    let mut all = Vec::new();
    for switches in components {
        if switches.len() > 1
            && let Some(name) = chassis_name(graph, &switches)
        {
            let blades = switches.into_iter().map(|switch| Blade {
                switch,
                name: blade_name(graph, switch),
            });
            all.push(Chassis {
                name,
                blades: blades.collect(),
            });
        }
    }
    all
}

/// Whether either end of a link is on a fabric board's backplane side.
fn is_backplane(graph: &Graph, switch: usize, edge: &Edge) -> bool {
    let is_backplane_port = |node: usize, port: u8| {
        FabricBoard::of(&graph.nodes()[node]).is_some_and(|board| board.is_backplane_port(port))
    };
    is_backplane_port(switch, edge.port) || is_backplane_port(edge.peer, edge.peer_port)
}

/// After the fabric board with the lowest GUID.
fn chassis_name(graph: &Graph, switches: &[usize]) -> Option<String> {
    let first_board = switches
        .iter()
        .map(|&switch| &graph.nodes()[switch])
        .filter(|node| FabricBoard::of(node).is_some())
        .min_by_key(|node| node.guid)?;
    let model = FabricBoard::of(first_board)?.chassis_model();
    Some(format!("{model} {}", short_guid(first_board.guid)))
}

/// From the far end of the switch's first backplane link.
fn blade_name(graph: &Graph, switch: usize) -> Option<String> {
    let mut edges = graph.edges[switch].iter();
    let edge = edges.find(|edge| is_backplane(graph, switch, edge))?;
    let peer_port_index = edge.peer_port.checked_sub(1)?;
    if let Some(board) = FabricBoard::of(&graph.nodes()[switch]) {
        return Some(board.own_place(peer_port_index));
    }
    let peer_board = FabricBoard::of(&graph.nodes()[edge.peer])?;
    Some(peer_board.line_board_place(peer_port_index))
}

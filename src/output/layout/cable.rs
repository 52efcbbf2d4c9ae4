//! The links that are drawn as wires: those that run from one card to another.

use super::{link_colours::LinkColours, scene::ColourRole};
use crate::model::{PortId, PortRef, Topology};

pub(super) struct Cable {
    pub near_port: PortId,
    /// An index into `Scene::cards`, as is `far_card`.
    pub near_card: usize,
    pub far_card: usize,
    pub colour: ColourRole,
}

/// `card_of_node` has the card, if any, of each node of the topology.
pub(super) fn between_cards(
    topology: &Topology,
    card_of_node: &[Option<usize>],
    colours: &LinkColours,
) -> Vec<Cable> {
    let card_of = |end: PortRef| card_of_node[topology.node_index(end.node.guid)?];
    let mut cables = Vec::new();
    for link in topology.all_links() {
        if let Some(near_card) = card_of(link.near)
            && let Some(far_card) = card_of(link.far)
            && near_card != far_card
        {
            cables.push(Cable {
                near_port: link.near.id(),
                near_card,
                far_card,
                colour: colours.of(link),
            });
        }
    }
    cables
}

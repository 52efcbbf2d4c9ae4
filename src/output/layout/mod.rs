//! Where everything goes on a map. No I/O.

mod cards;
mod inks;
mod mesh;
mod notes;
mod rows;
mod scene;
#[cfg(test)]
mod tests;
mod wires;

use std::collections::BTreeSet;

use inks::Inks;
pub(crate) use scene::{
    Anchor, Caption, Card, FrameKind, Ink, LABEL_SIZE, Point, Rect, SMALL_SIZE, Scene, Wire,
    shorten,
};

use crate::{
    analysis::Structure,
    model::{Fabric, Guid, Link},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum HostStyle {
    Names,
    Dots,
    Count,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct MapOptions {
    /// By the size of the fabric, if `None`.
    pub hosts: Option<HostStyle>,
    pub is_collapsed: bool,
    /// The chassis that are exceptions to that.
    pub toggled: Vec<usize>,
    /// All, if empty.
    pub tiers: Vec<u8>,
    /// Nodes, and how many hops around them to show.
    pub around: Option<(BTreeSet<Guid>, u32)>,
}

/// A link between two cards.
struct Cable<'a> {
    link: Link<'a>,
    cards: [usize; 2],
    ink: Ink,
}

pub(crate) fn lay_out(fabric: &Fabric, options: &MapOptions) -> Scene {
    let (structure, topology) = (Structure::new(&fabric.topology), &fabric.topology);
    let inks = Inks::new(&structure);
    let (cards, card_of) = cards::make(fabric, &structure, &inks, options);
    let cables = topology.links().filter_map(|link| {
        let [a, b] = link.map(|(node, _)| card_of[topology.node_index(node.guid)?]);
        Some(Cable {
            link,
            cards: [a?, b?],
            ink: inks.of(link),
        })
        .filter(|cable| cable.cards[0] != cable.cards[1])
    });
    let (cables, mut scene) = (
        cables.collect::<Vec<_>>(),
        Scene {
            cards,
            ..Scene::default()
        },
    );
    if structure.is_tree {
        let anchors = rows::place(&mut scene, &structure, &cables);
        wires::draw_tiered(&mut scene, &cables, &anchors);
    } else {
        mesh::place(&mut scene.cards, &cables);
        wires::draw_straight(&mut scene, &cables);
    }
    let bundle_size = wires::label(&mut scene, &inks);
    notes::add(&mut scene, fabric, &structure, &inks, bundle_size);
    scene
}

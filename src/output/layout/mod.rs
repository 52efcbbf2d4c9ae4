//! Where everything goes on a map. No I/O.
//!
//! [`lay_out`] turns a fabric into a [`Scene`], which SVG, DOT and the web page all draw. Switches
//! become cards, and the cables between them wires. A tree is drawn in `rows`, and any other fabric
//! as a `mesh`.

mod cable;
mod card_size;
mod cards;
mod geometry;
mod groups;
mod legend;
mod link_colours;
mod mesh;
mod options;
mod row_fit;
mod rows;
mod scene;
mod seating;
#[cfg(test)]
mod tests;
mod text;
mod wire_labels;
mod wires;

pub(crate) use geometry::{Point, Rect};
use link_colours::LinkColours;
pub(crate) use options::{HostStyle, MapOptions, Surroundings};
pub(crate) use scene::{Anchor, Caption, Card, Chip, ColourRole, Frame, FrameKind, Scene, Wire};
pub(crate) use text::{LABEL_SIZE, SMALL_SIZE, shorten_apart};

use crate::model::Fabric;

pub(crate) fn lay_out(fabric: &Fabric, options: &MapOptions) -> Scene {
    let plant = fabric.plant_in_sight();
    let structure = plant.structure();
    let rails = plant.rails();
    let colours = LinkColours::new(fabric, &plant);
    let cards = cards::make(fabric, structure, rails, &colours, options);
    let cables = cable::between_cards(structure.topology(), &cards.card_of_node, &colours);

    let mut scene = Scene {
        cards: cards.cards,
        ..Scene::default()
    };
    if structure.is_tree {
        let anchors = rows::place(&mut scene, structure, &cables, options.aspect);
        scene.wires = wires::between_rows(&scene, &cables, &anchors);
    } else {
        mesh::place(&mut scene.cards, &cables);
        scene.wires = wires::across_mesh(&scene, &cables);
    }

    let unlabelled_size = wire_labels::unlabelled_size(&scene.wires);
    wire_labels::add(&mut scene, &colours, unlabelled_size);
    legend::add(
        &mut scene,
        fabric,
        structure,
        rails,
        &colours,
        unlabelled_size,
    );
    scene
}

//! The layout of whole fabrics that are simulated in memory.

use super::{ColourRole, MapOptions, Rect, Scene, Surroundings, lay_out};
use crate::app::testing::{Rig, World};

fn scene_of(world: &World, options: &MapOptions) -> Scene {
    lay_out(&Rig::look(world), options)
}

fn card_labels(world: &World, options: &MapOptions) -> Vec<String> {
    let cards = scene_of(world, options).cards;
    cards.into_iter().map(|card| card.label).collect()
}

/// `trunks` is the number of cables between the world's switches.
fn assert_readable_and_complete(world: &World, trunks: usize) {
    let scene = scene_of(world, &MapOptions::default());

    let mut rects: Vec<Rect> = scene.cards.iter().map(|card| card.rect).collect();
    rects.extend(scene.captions.iter().map(|caption| caption.rect));
    rects.extend(scene.notes.iter().map(|note| note.rect));
    for (index, rect) in rects.iter().enumerate() {
        for other in &rects[..index] {
            assert!(!other.overlaps(*rect), "{rect:?} among {trunks} trunks");
        }
    }

    let cables: usize = scene.wires.iter().map(|wire| wire.cables).sum();
    assert_eq!(cables, trunks);
    assert!(scene.wires.len() <= 110);
}

#[test]
fn nothing_overlaps_and_every_cable_is_drawn_once() {
    assert_readable_and_complete(&World::tree(3, 8, 2), 6);
    assert_readable_and_complete(&World::tree(30, 10, 8), 240);
    assert_readable_and_complete(&World::three_tiers(6, 6), 432);
    assert_readable_and_complete(&World::torus(6), 72);
}

#[test]
fn a_slow_cable_is_drawn_by_itself() {
    let mut world = World::three_tiers(6, 6);
    world.on_link("leaf8", 7, |port| port.width_code = 1);

    let scene = scene_of(&world, &MapOptions::default());

    let wires = scene.wires.iter();
    let slow_wires = wires.filter(|wire| wire.colour == ColourRole::Slow);
    assert_eq!(slow_wires.count(), 1);
    let expected = "1X HDR, not 4X HDR: spine7 port 2 to leaf8 port 7";
    assert!(scene.notes.iter().any(|note| note.text.contains(expected)));
}

#[test]
fn options_pick_tiers() {
    let world = World::tree(3, 2, 2);
    let options = MapOptions {
        tiers: vec![2],
        ..MapOptions::default()
    };
    assert_eq!(card_labels(&world, &options), ["spine1", "spine2"]);
}

#[test]
fn options_pick_surroundings() {
    let world = World::tree(3, 2, 2);
    let centres = [world.id("node3", 1).guid].into();
    let options = MapOptions {
        around: Some(Surroundings { centres, hops: 1 }),
        ..MapOptions::default()
    };
    assert_eq!(card_labels(&world, &options), ["leaf2", "spine1", "spine2"]);
}

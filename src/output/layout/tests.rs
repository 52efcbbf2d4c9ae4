use super::{Ink, MapOptions, Scene, lay_out};
use crate::app::testing::{Rig, World};

fn scene(world: &World, options: &MapOptions) -> Scene {
    lay_out(&Rig::look(world), options)
}

#[test]
fn nothing_overlaps_and_every_cable_is_drawn_once() {
    for (world, trunks) in [
        (World::tree(3, 8, 2), 6),
        (World::tree(30, 10, 8), 240),
        (World::three_tiers(6, 6), 432),
        (World::torus(6), 72),
    ] {
        let scene = scene(&world, &MapOptions::default());
        let captions = scene
            .captions
            .iter()
            .chain(&scene.notes)
            .map(|caption| caption.rect);
        let rects: Vec<_> = scene
            .cards
            .iter()
            .map(|card| card.rect)
            .chain(captions)
            .collect();
        for (index, rect) in rects.iter().enumerate() {
            assert!(
                !rects[..index].iter().any(|other| other.overlaps(*rect)),
                "{rect:?} among {trunks}"
            );
        }
        assert_eq!(
            scene.wires.iter().map(|wire| wire.cables).sum::<usize>(),
            trunks
        );
        assert!(scene.wires.len() <= 110);
    }
}

#[test]
fn an_odd_cable_is_drawn_by_itself() {
    let mut world = World::three_tiers(6, 6);
    world.on_link("leaf8", 7, |jack| jack.width_code = 1);
    let scene = scene(&world, &MapOptions::default());
    assert_eq!(
        scene
            .wires
            .iter()
            .filter(|wire| wire.ink == Ink::Odd)
            .count(),
        1
    );
    assert!(scene.notes.iter().any(|note| {
        note.text
            .contains("1X HDR, not 4X HDR: spine7 port 2 to leaf8 port 7")
    }));
}

#[test]
fn options_pick_tiers_or_surroundings() {
    let world = World::tree(3, 2, 2);
    let labels = |options| {
        scene(&world, &options)
            .cards
            .into_iter()
            .map(|card| card.label)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        labels(MapOptions {
            tiers: vec![2],
            ..MapOptions::default()
        }),
        ["spine1", "spine2"]
    );
    let around = Some(([world.id("node3", 1).guid].into(), 1));
    assert_eq!(
        labels(MapOptions {
            around,
            ..MapOptions::default()
        }),
        ["leaf2", "spine1", "spine2"]
    );
}

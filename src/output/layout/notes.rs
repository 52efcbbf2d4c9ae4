//! The title above a map, and the legend below it.

use super::{Caption, Ink, Inks, Rect, Scene, scene::shorten};
use crate::{
    analysis::Structure,
    model::{End, Fabric, count_of, link_rate},
};

const ODD_LINKS_SHOWN: usize = 6;

pub(super) fn add(
    scene: &mut Scene,
    fabric: &Fabric,
    structure: &Structure,
    inks: &Inks,
    bundle_size: usize,
) {
    let boxes = scene
        .cards
        .iter()
        .map(|card| card.rect)
        .chain(scene.frames.iter().map(|frame| frame.rect));
    let arches = scene
        .wires
        .iter()
        .flat_map(|wire| wire.curve)
        .map(|point| Rect::centred(point, 0, 0));
    let picture = Rect::around(
        boxes
            .chain(arches)
            .chain(scene.captions.iter().map(|caption| caption.rect)),
    );
    let size = (picture.width / 130).clamp(12, 32);
    let date = fabric
        .time
        .and_then(|time| jiff::Timestamp::try_from(time).ok())
        .map(|time| time.strftime(", %F %R UTC").to_string());
    let mut notes = vec![
        Caption::at(
            (picture.x, picture.y - 7 * size),
            shorten(&fabric.name, 60),
            2 * size,
            Ink::Text,
        ),
        Caption::at(
            (picture.x, picture.y - 4 * size),
            structure.describe() + &date.unwrap_or_default(),
            size,
            Ink::Quiet,
        ),
    ];

    let rates = (0..).zip(&inks.rates).map(|(index, (rate, count))| {
        (
            format!(
                "■ {}: {}",
                rate.map_or("unknown rate".to_owned(), |rate| rate.to_string()),
                count_of(*count, "link")
            ),
            Ink::Rate(index),
        )
    });
    let has_dots = scene
        .cards
        .iter()
        .flat_map(|card| &card.chips)
        .any(|chip| chip.label.is_empty());
    let hints = [
        (has_dots, "A square is a host's link".to_owned(), Ink::Quiet),
        (
            scene.wires.iter().any(|wire| wire.cables != bundle_size),
            "×N is N cables".to_owned(),
            Ink::Quiet,
        ),
        (
            bundle_size > 1,
            format!("An unmarked line is {bundle_size} cables"),
            Ink::Quiet,
        ),
        (
            !fabric.is_complete(),
            format!("□ Not wholly read: {}", count_of(fabric.gaps.len(), "gap")),
            Ink::Gap,
        ),
    ];
    let odd = inks
        .odd
        .values()
        .take(ODD_LINKS_SHOWN)
        .filter_map(|&(link, usual)| {
            let [a, b] = link
                .map(|end| End {
                    name: end.0.short_name().to_owned(),
                    ..End::port(end)
                })
                .map(|end| shorten(&end.to_string(), 90));
            Some(format!("■ {}, not {usual}: {a} to {b}", link_rate(link)?))
        });
    let more = inks
        .odd
        .len()
        .checked_sub(ODD_LINKS_SHOWN + 1)
        .map(|more| format!("■ and {} more", more + 1));
    let hints = hints
        .into_iter()
        .filter(|hint| hint.0)
        .map(|(_, text, ink)| (text, ink));

    let (mut x, mut y) = (picture.x, picture.bottom() + 2 * size);
    for (text, ink) in rates
        .chain(hints)
        .chain(odd.chain(more).map(|text| (text, Ink::Odd)))
    {
        let mut note = Caption::at((x, y), text, size, ink);
        if x > picture.x
            && (ink == Ink::Odd || note.rect.right() > picture.x + picture.width.max(600))
        {
            (note.rect.x, note.rect.y) = (picture.x, y + 2 * size);
        }
        (x, y) = (note.rect.right() + 2 * size, note.rect.y);
        notes.push(note);
    }
    scene.bounds =
        Rect::around(notes.iter().map(|note| note.rect).chain([picture])).grown(2 * size);
    scene.notes = notes;
}

//! The title above a map, and the legend below it.

use jiff::Timestamp;

use super::{
    geometry::{Point, Rect},
    link_colours::{LinkColours, SlowLink},
    scene::{Caption, Chip, ColourRole, Scene},
    text::shorten,
};
use crate::model::{
    End, Fabric, PortRef, count_of,
    plant::{Rails, Structure},
};

const SLOW_LINKS_SHOWN: usize = 6;
const TITLE_COLUMNS: usize = 60;
const PORT_NAME_COLUMNS: usize = 90;
/// Below a narrow picture, the legend may still be this wide.
const LEAST_LEGEND_WIDTH: i32 = 600;

/// One item of the legend.
struct Entry {
    text: String,
    colour: ColourRole,
}

/// Sets the scene's `notes` and `bounds`, once everything else has its place.
pub(super) fn add(
    scene: &mut Scene,
    fabric: &Fabric,
    structure: &Structure,
    rails: &Rails,
    colours: &LinkColours,
    unlabelled_size: usize,
) {
    let picture = extent(scene);
    // Text grows with the picture, to stay readable when the whole is in view.
    let font_size = (picture.width / 130).clamp(12, 32);

    let mut entries = rate_entries(colours);
    entries.extend(symbol_entries(scene, fabric, unlabelled_size));
    entries.extend(slow_link_entries(colours));

    entries.extend(miscabling_entries(colours));
    let mut notes = title(fabric, structure, rails, picture, font_size);
    notes.extend(flow_below(picture, entries, font_size));

    let around_notes = Rect::around(notes.iter().map(|note| note.rect));
    scene.bounds = around_notes.union(picture).grown(2 * font_size);
    scene.notes = notes;
}

/// The rectangle around all the shapes. A curve lies within its control points.
fn extent(scene: &Scene) -> Rect {
    let cards = scene.cards.iter().map(|card| card.rect);
    let frames = scene.frames.iter().map(|frame| frame.rect);
    let captions = scene.captions.iter().map(|caption| caption.rect);
    let points = scene.wires.iter().flat_map(|wire| wire.curve.points());
    let points = points.map(|point| Rect::centred(point, 0, 0));
    Rect::around(cards.chain(frames).chain(captions).chain(points))
}

/// The fabric's name, and under it its shape and the time of the sweep.
fn title(
    fabric: &Fabric,
    structure: &Structure,
    rails: &Rails,
    picture: Rect,
    font_size: i32,
) -> Vec<Caption> {
    let name = shorten(&fabric.name, TITLE_COLUMNS);
    let mut subtitle = structure.describe();
    if !rails.rails.is_empty() {
        let units = count_of(rails.units_with_rails().count(), "unit");
        subtitle += &format!(", {} in {units}", count_of(rails.rails.len(), "rail"));
    }
    if let Some(time) = fabric.time
        && let Ok(time) = Timestamp::try_from(time)
    {
        subtitle += &time.strftime(", %F %R UTC").to_string();
    }
    let name_corner = Point::new(picture.x, picture.y - 7 * font_size);
    let subtitle_corner = Point::new(picture.x, picture.y - 4 * font_size);
    vec![
        Caption::at(name_corner, name, 2 * font_size, ColourRole::Text),
        Caption::at(subtitle_corner, subtitle, font_size, ColourRole::Quiet),
    ]
}

/// Such as `■ 4X HDR: 240 links`, for each colour.
fn rate_entries(colours: &LinkColours) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (rank, count) in colours.rates.iter().enumerate() {
        let rate = match count.rate {
            Some(rate) => rate.to_string(),
            None => "unknown rate".to_owned(),
        };
        entries.push(Entry {
            text: format!("■ {rate}: {}", count_of(count.links, "link")),
            colour: ColourRole::Rate(rank as u8),
        });
    }
    entries
}

/// What the symbols mean, for those that the picture has.
fn symbol_entries(scene: &Scene, fabric: &Fabric, unlabelled_size: usize) -> Vec<Entry> {
    let quiet = |text: &str| Entry {
        text: text.to_owned(),
        colour: ColourRole::Quiet,
    };
    let mut entries = Vec::new();
    let mut chips = scene.cards.iter().flat_map(|card| &card.chips);
    if chips.any(Chip::is_dot) {
        entries.push(quiet("A square is a host's link"));
    }
    if scene
        .wires
        .iter()
        .any(|wire| wire.cables != unlabelled_size)
    {
        entries.push(quiet("×N is N cables"));
    }
    if unlabelled_size > 1 {
        let text = format!("An unmarked line is {unlabelled_size} cables");
        entries.push(quiet(&text));
    }
    if !fabric.is_complete() {
        entries.push(Entry {
            text: format!("□ Not wholly read: {}", count_of(fabric.gaps.len(), "gap")),
            colour: ColourRole::Gap,
        });
    }
    entries
}

fn slow_link_entries(colours: &LinkColours) -> Vec<Entry> {
    let shown = colours.slow.values().take(SLOW_LINKS_SHOWN);
    let mut texts: Vec<String> = shown.filter_map(describe_slow_link).collect();
    let hidden = colours.slow.len().saturating_sub(SLOW_LINKS_SHOWN);
    if hidden > 0 {
        texts.push(format!("■ and {hidden} more"));
    }
    let colour = ColourRole::Slow;
    texts
        .into_iter()
        .map(|text| Entry { text, colour })
        .collect()
}

/// Such as `■ 1X HDR, not 4X HDR: spine7 port 2 to leaf8 port 7`.
fn describe_slow_link(slow: &SlowLink) -> Option<String> {
    let rate = slow.link.rate()?;
    let near = short_port_name(slow.link.near);
    let far = short_port_name(slow.link.far);
    Some(format!("■ {rate}, not {}: {near} to {far}", slow.usual))
}

fn short_port_name(port: PortRef) -> String {
    let end = End::at(port);
    shorten(&end.to_string(), PORT_NAME_COLUMNS)
}

/// Lays entries out like words in a paragraph. Each slow link starts a new line.
fn flow_below(picture: Rect, entries: Vec<Entry>, font_size: i32) -> Vec<Caption> {
    let spacing = 2 * font_size;
    let right_margin = picture.x + picture.width.max(LEAST_LEGEND_WIDTH);
    let mut cursor = Point::new(picture.x, picture.bottom() + spacing);
    let mut captions = Vec::new();
    for entry in entries {
        let mut caption = Caption::at(cursor, entry.text, font_size, entry.colour);
        let is_first_in_line = cursor.x == picture.x;
        let needs_new_line =
            entry.colour == ColourRole::Slow || caption.rect.right() > right_margin;
        if needs_new_line && !is_first_in_line {
            caption.rect.x = picture.x;
            caption.rect.y += spacing;
        }
        cursor = Point::new(caption.rect.right() + spacing, caption.rect.y);
        captions.push(caption);
    }
    captions
}

fn miscabling_entries(colours: &LinkColours) -> Vec<Entry> {
    const COLUMNS: usize = 140;

    let shown = colours.miscabling.iter().take(SLOW_LINKS_SHOWN);
    let deviations = shown.map(|exception| exception.miscabling.deviation.to_string());
    let mut texts: Vec<String> = deviations.map(|text| shorten(&text, COLUMNS)).collect();
    let hidden = colours.miscabling.len().saturating_sub(SLOW_LINKS_SHOWN);
    if hidden > 0 {
        texts.push(format!("and {hidden} more"));
    }
    let entries = texts.into_iter().map(|text| Entry {
        text: format!("■ {text}"),
        colour: ColourRole::Slow,
    });
    entries.collect()
}

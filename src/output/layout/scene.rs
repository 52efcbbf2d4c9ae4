//! A picture of a fabric, in pixels from the top left. Every format draws the same one.

use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::{Guid, PortId};

pub(crate) const LABEL_SIZE: i32 = 12;
pub(crate) const SMALL_SIZE: i32 = 10;

/// All text is in a monospace font, so that its width is known without one.
pub(crate) fn text_width(text: &str, size: i32) -> i32 {
    text.width() as i32 * size * 61 / 100
}

/// The end of a name tells it from its neighbours', so the middle goes.
pub(crate) fn shorten(text: &str, columns: usize) -> String {
    let fitting = |chars: &mut dyn Iterator<Item = char>, room: usize| {
        let mut used = 0;
        let fits = |c: &char| {
            used += c.width().unwrap_or(1).max(1);
            used <= room
        };
        chars.take_while(fits).collect::<Vec<_>>()
    };
    if text.width() <= columns {
        return text.to_owned();
    }
    let (head, tail) = (
        fitting(&mut text.chars(), columns / 3),
        fitting(&mut text.chars().rev(), columns - columns / 3 - 1),
    );
    head.into_iter()
        .chain(['…'])
        .chain(tail.into_iter().rev())
        .collect()
}

pub(crate) type Point = (i32, i32);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn centred((x, y): Point, width: i32, height: i32) -> Self {
        Self {
            x: x - width / 2,
            y: y - height / 2,
            width,
            height,
        }
    }

    pub fn centre(self) -> Point {
        (self.x + self.width / 2, self.y + self.height / 2)
    }

    pub fn right(self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(self) -> i32 {
        self.y + self.height
    }

    pub fn grown(self, by: i32) -> Self {
        Self {
            x: self.x - by,
            y: self.y - by,
            width: self.width + 2 * by,
            height: self.height + 2 * by,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }

    pub fn around(rects: impl Iterator<Item = Self>) -> Self {
        let join = |a: Self, b: Self| {
            let (x, y) = (a.x.min(b.x), a.y.min(b.y));
            Self {
                x,
                y,
                width: a.right().max(b.right()) - x,
                height: a.bottom().max(b.bottom()) - y,
            }
        };
        rects.reduce(join).unwrap_or_default()
    }
}

/// What a colour says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ink {
    /// One of the fabric's rates, by how common it is.
    Rate(u8),
    /// Slower than its siblings.
    Odd,
    /// Not wholly read.
    Gap,
    Text,
    Quiet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FrameKind {
    Chassis,
    Pod,
    /// Switches whose cables are drawn as one band.
    Block,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Frame {
    pub rect: Rect,
    pub kind: FrameKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chassis: Option<usize>,
}

/// A host, inside the card of its switch.
#[derive(Debug, Clone)]
pub(crate) struct Chip {
    /// From the card's corner.
    pub rect: Rect,
    /// The switch's port.
    pub port: PortId,
    /// Empty on a large fabric.
    pub label: String,
    pub ink: Ink,
}

/// A switch, a collapsed chassis, or an end node that is on no switch in the picture.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Card {
    pub rect: Rect,
    pub guids: Vec<Guid>,
    pub label: String,
    pub detail: String,
    pub tier: u8,
    /// The number of the collapsed chassis that it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chassis: Option<usize>,
    #[serde(skip)]
    pub alert: Option<Ink>,
    #[serde(skip)]
    pub chips: Vec<Chip>,
}

impl Card {
    pub fn place_of(&self, chip: &Chip) -> Rect {
        Rect {
            x: self.rect.x + chip.rect.x,
            y: self.rect.y + chip.rect.y,
            ..chip.rect
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Anchor {
    Card(usize),
    Frame(usize),
}

/// A bundle of cables, as a cubic Bézier curve.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Wire {
    pub curve: [Point; 4],
    pub ends: [Anchor; 2],
    pub cables: usize,
    #[serde(skip)]
    pub thickness: f32,
    #[serde(skip)]
    pub ink: Ink,
    /// One end of each.
    #[serde(skip)]
    pub links: Vec<PortId>,
}

/// Text that stands alone, centred in its rectangle.
#[derive(Debug, Clone)]
pub(crate) struct Caption {
    pub rect: Rect,
    pub text: String,
    pub size: i32,
    pub ink: Ink,
    /// It lies on a wire, and needs a background.
    pub is_tag: bool,
}

impl Caption {
    pub(super) fn at((x, y): Point, text: String, size: i32, ink: Ink) -> Self {
        Self {
            rect: Rect {
                x,
                y,
                width: text_width(&text, size),
                height: size * 3 / 2,
            },
            text,
            size,
            ink,
            is_tag: false,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Scene {
    /// Around everything, with a margin. It need not start at 0.
    pub bounds: Rect,
    pub frames: Vec<Frame>,
    pub cards: Vec<Card>,
    pub wires: Vec<Wire>,
    #[serde(skip)]
    pub captions: Vec<Caption>,
    /// The title and the legend.
    #[serde(skip)]
    pub notes: Vec<Caption>,
}

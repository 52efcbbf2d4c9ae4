//! A picture of a fabric, as shapes that have their places. Every format draws the same one.
//!
//! | Shape | What it stands for |
//! |---|---|
//! | [`Card`] | A switch, drawn as a box |
//! | [`Chip`] | A host, drawn as a small box inside the card of its switch |
//! | [`Frame`] | Cards that belong together, such as a pod |
//! | [`Wire`] | The cables between two cards or frames, drawn as one line |
//! | [`Caption`] | Any other text |

use serde::Serialize;

use super::{
    geometry::{Curve, Point, Rect},
    text::text_width,
};
use crate::model::{Guid, PortId, PortLabel};

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Scene {
    /// Around everything, with a margin. It need not start at 0.
    pub bounds: Rect,
    pub frames: Vec<Frame>,
    pub cards: Vec<Card>,
    pub wires: Vec<Wire>,
    /// The names of tiers and frames, and the labels on wires.
    #[serde(skip)]
    pub captions: Vec<Caption>,
    /// The title and the legend.
    #[serde(skip)]
    pub notes: Vec<Caption>,
}

impl Scene {
    pub(super) fn rect_of(&self, anchor: Anchor) -> Rect {
        match anchor {
            Anchor::Card(index) => self.cards[index].rect,
            Anchor::Frame(index) => self.frames[index].rect,
        }
    }
}

/// What a shape's colour says. The format picks the colour itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ColourRole {
    /// A link at one of the fabric's rates. The commonest is 0.
    Rate(u8),
    /// A link that is slower than others like it, or is plugged into the wrong switch.
    Slow,
    /// Not wholly read.
    Gap,
    Text,
    /// Text that matters less.
    Quiet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FrameKind {
    Chassis,
    Pod,
    /// The switches of one tier in a pod or chassis, whose cables are drawn together.
    Block,
}

/// A box around cards that belong together.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Frame {
    pub rect: Rect,
    pub kind: FrameKind,
    /// The index of the chassis that it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chassis: Option<usize>,
}

/// A host's link, inside the card of its switch.
#[derive(Debug, Clone)]
pub(crate) struct Chip {
    /// From the card's top left corner.
    pub rect: Rect,
    /// The switch's port.
    pub port: PortId,
    /// What is written at that port.
    pub port_label: Option<PortLabel>,
    /// Empty on a large fabric.
    pub label: String,
    pub colour: ColourRole,
}

impl Chip {
    /// Whether it is a small square without a name.
    pub fn is_dot(&self) -> bool {
        self.label.is_empty()
    }
}

/// A switch, a collapsed chassis, or an end node that is on no switch in the picture.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Card {
    pub rect: Rect,
    /// The nodes that it stands for. Never empty.
    pub guids: Vec<Guid>,
    /// Its first line: a name.
    pub label: String,
    /// Its second line, such as `20 hosts, 20 trunks`.
    pub detail: String,
    pub tier: u8,
    /// The index of the collapsed chassis that it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chassis: Option<usize>,
    /// Where it stands among the leaves of a fabric with rails.
    #[serde(skip)]
    pub seat: Option<Seat>,
    /// The colour of its outline, if something on it needs a look.
    #[serde(skip)]
    pub alert: Option<ColourRole>,
    #[serde(skip)]
    pub chips: Vec<Chip>,
}

impl Card {
    /// Where one of its chips is in the scene.
    pub fn place_of(&self, chip: &Chip) -> Rect {
        Rect {
            x: self.rect.x + chip.rect.x,
            y: self.rect.y + chip.rect.y,
            ..chip.rect
        }
    }
}

/// What a wire ends at, by its index in the scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Anchor {
    Card(usize),
    Frame(usize),
}

/// A bundle of cables, drawn as one line.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Wire {
    pub curve: Curve,
    /// Where the curve starts and ends. It starts at the upper one, or in a row at the left one.
    pub ends: [Anchor; 2],
    pub cables: usize,
    #[serde(skip)]
    pub thickness: f32,
    #[serde(skip)]
    pub colour: ColourRole,
    /// The near end of each cable.
    #[serde(skip)]
    pub links: Vec<PortId>,
}

impl Wire {
    pub(super) fn starts_at_frame(&self) -> bool {
        matches!(self.ends, [Anchor::Frame(_), _])
    }
}

/// Text that stands alone, centred in its rectangle.
#[derive(Debug, Clone)]
pub(crate) struct Caption {
    pub rect: Rect,
    pub text: String,
    /// The font size.
    pub size: i32,
    pub colour: ColourRole,
    /// It lies on a wire, and needs a background.
    pub is_tag: bool,
}

impl Caption {
    /// With its top left corner at `corner`, and just wide enough for the text.
    pub(super) fn at(corner: Point, text: String, size: i32, colour: ColourRole) -> Self {
        let rect = Rect {
            x: corner.x,
            y: corner.y,
            width: text_width(&text, size),
            height: size * 3 / 2,
        };
        Self {
            rect,
            text,
            size,
            colour,
            is_tag: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Seat {
    pub unit: usize,
    pub rail: usize,
}

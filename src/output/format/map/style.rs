//! The font and colours of a map, which SVG and DOT share.

use crate::output::layout::{Card, Chip, ColourRole, FrameKind};

pub(super) const FONT: &str = "DejaVu Sans Mono";

/// For the commonest rate first. The second to the fourth are from Okabe and Ito's palette, which
/// colour-blind readers can tell apart.
const RATE_COLOURS: [&str; 6] = [
    "#5b7fa6", "#009e73", "#cc79a7", "#56b4e9", "#8a6d00", "#6f4bb8",
];

/// For hosts, leaves, spines and cores.
const TIER_FILLS: [&str; 4] = ["#ffffff", "#ffffff", "#dcebfb", "#c9dcf5"];
const CARD_OUTLINE: &str = "#8d9cb0";

/// As `#rrggbb`.
pub(super) fn hex_colour(role: ColourRole) -> &'static str {
    match role {
        ColourRole::Rate(rank) => nth_or_last(&RATE_COLOURS, rank),
        ColourRole::Slow => "#d52b00",
        ColourRole::Gap => "#c47f00",
        ColourRole::Text => "#16202c",
        ColourRole::Quiet => "#5d6b7b",
    }
}

fn nth_or_last(colours: &[&'static str], index: u8) -> &'static str {
    colours[usize::from(index).min(colours.len() - 1)]
}

pub(super) struct BoxColours {
    pub fill: &'static str,
    pub outline: &'static str,
}

pub(super) fn frame_colours(kind: FrameKind) -> BoxColours {
    match kind {
        FrameKind::Chassis => BoxColours {
            fill: "#f3f0fa",
            outline: "#6f62a8",
        },
        FrameKind::Pod => BoxColours {
            fill: "#f6f8fb",
            outline: "#c3ccd8",
        },
        FrameKind::Block => BoxColours {
            fill: "#e2e8f0",
            outline: "#e2e8f0",
        },
    }
}

pub(super) fn card_colours(card: &Card) -> BoxColours {
    BoxColours {
        fill: nth_or_last(&TIER_FILLS, card.tier),
        outline: card.alert.map_or(CARD_OUTLINE, hex_colour),
    }
}

pub(super) fn card_outline_width(card: &Card) -> u8 {
    if card.alert.is_some() { 3 } else { 1 }
}

/// Whether a chip is in full colour, with white text. The others are pale, with dark text.
pub(super) fn is_solid(chip: &Chip) -> bool {
    chip.is_dot() || chip.colour == ColourRole::Slow
}

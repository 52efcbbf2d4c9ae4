//! Measuring and shortening text. All of a map's text is in a monospace font, so that its width is
//! known without reading the font.

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The font size of a card's label.
pub(crate) const LABEL_SIZE: i32 = 12;
/// The font size of a card's detail, and of its hosts' names.
pub(crate) const SMALL_SIZE: i32 = 10;

/// The width of one column of text, as a percentage of the font size.
const COLUMN_WIDTH_PERCENT: i32 = 61;

/// In pixels.
pub(super) fn text_width(text: &str, font_size: i32) -> i32 {
    text.width() as i32 * font_size * COLUMN_WIDTH_PERCENT / 100
}

/// Cuts text down to that many columns. The end of a name tells it from its neighbours', so the
/// middle goes.
pub(crate) fn shorten(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let head_columns = columns / 3;
    // The ellipsis takes one.
    let tail_columns = columns - head_columns - 1;
    let head = take_columns(text.chars(), head_columns);
    let reversed_tail = take_columns(text.chars().rev(), tail_columns);

    let mut shortened = head;
    shortened.push('…');
    shortened.extend(reversed_tail.chars().rev());
    shortened
}

/// As many characters as fit. Each counts as one column at least.
fn take_columns(chars: impl Iterator<Item = char>, columns: usize) -> String {
    let mut taken = String::new();
    let mut used = 0;
    for c in chars {
        used += c.width().unwrap_or(1).max(1);
        if used > columns {
            break;
        }
        taken.push(c);
    }
    taken
}

/// Shortens each of some names, and keeps apart those that `shorten` would make alike.
pub(crate) fn shorten_apart(names: &[String], columns: usize) -> Vec<String> {
    let mut shortened: Vec<String> = names.iter().map(|name| shorten(name, columns)).collect();
    let alike = (0..names.len()).into_group_map_by(|&index| shortened[index].clone());
    for group in alike.values() {
        let letters: Vec<Vec<char>> = group
            .iter()
            .map(|&index| names[index].chars().collect())
            .collect();
        if letters.iter().all_equal() {
            continue;
        }
        let shortest = letters.iter().map(Vec::len).min().unwrap_or(0);
        let is_shared = |at: &usize| letters.iter().map(|name| name[*at]).all_equal();
        let same_start = (0..shortest).take_while(is_shared).count();
        let is_shared = |back: &usize| {
            letters
                .iter()
                .map(|name| name[name.len() - back])
                .all_equal()
        };
        let same_end = (1..=shortest - same_start).take_while(is_shared).count();
        for (&index, name) in group.iter().zip(&letters) {
            shortened[index] = around(name, same_start..name.len() - same_end, columns);
        }
    }
    shortened
}

/// The part that differs, with as much of what leads up to it as fits.
fn around(name: &[char], differing: std::ops::Range<usize>, columns: usize) -> String {
    const ELLIPSES: usize = 2;

    let room = columns.saturating_sub(ELLIPSES);
    let start = differing.start.min(differing.end.saturating_sub(room));
    let kept = take_columns(name[start..].iter().copied(), room);
    let before = if start > 0 { "…" } else { "" };
    let after = if start + kept.chars().count() < name.len() {
        "…"
    } else {
        ""
    };
    format!("{before}{kept}{after}")
}

#[test]
fn names_that_differ_in_the_middle_stay_apart() {
    let names = [
        "dc1-hall2-rack07-leaf-compute-fabric",
        "dc1-hall2-rack08-leaf-compute-fabric",
        "short",
    ];
    let shortened = shorten_apart(&names.map(str::to_owned), 14);
    assert_eq!(shortened, ["…hall2-rack07…", "…hall2-rack08…", "short"]);
}

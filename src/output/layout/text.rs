//! Measuring and shortening text. All of a map's text is in a monospace font, so that its width is
//! known without reading the font.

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

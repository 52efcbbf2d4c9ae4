//! Reads sysfs attributes: files that each hold one value. One that cannot be read is `None`.

use std::{collections::BTreeMap, fs, path::Path};

pub(super) use crate::mad::host::guid_in_file as guid;
use crate::{
    input::parse::c_integer,
    model::{Lid, printable},
};

/// The data counters count words of 4 octets.
pub(super) const BYTES_PER_WORD: u8 = 4;

/// `None` if it is empty, too.
pub(super) fn text(path: &Path) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    let text = printable(String::from_utf8_lossy(&bytes).trim());
    if text.is_empty() { None } else { Some(text) }
}

/// A decimal number. An adapter with no agent says `N/A (no PMA)`, which is no 0.
pub(super) fn number(path: &Path) -> Option<u64> {
    text(path)?.parse().ok()
}

/// The 4 in `4: ACTIVE`.
pub(super) fn code(path: &Path) -> Option<u32> {
    text(path)?.split(':').next()?.parse().ok()
}

/// A number that may be in hex, such as `0x1a`.
pub(super) fn c_number(path: &Path) -> Option<u64> {
    c_integer(&text(path)?)
}

pub(super) fn lid(path: &Path) -> Option<Lid> {
    Lid::new(c_number(path)?.try_into().ok()?)
}

/// From the text of a port's `rate`, such as `100 Gb/sec (4X EDR)`.
pub(super) fn bits_per_second(rate: &str) -> Option<u64> {
    let (gigabits, _mode) = rate.split_once(" Gb/sec")?;
    let gigabits: f64 = gigabits.parse().ok()?;
    (gigabits >= 0.0).then_some((gigabits * 1e9) as u64)
}

/// The printable names in a directory, with `mlx5_2` before `mlx5_10`.
pub(super) fn names_in(directory: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(directory) else {
        return Vec::new();
    };
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter(|name| printable(name) == *name)
        .collect();
    names.sort_by(|a, b| natord::compare(a, b));
    names
}

/// The files in a directory that hold a number, by name.
pub(super) fn numbers_in(directory: &Path) -> BTreeMap<String, u64> {
    let mut numbers = BTreeMap::new();
    for name in names_in(directory) {
        if let Some(value) = number(&directory.join(&name)) {
            numbers.insert(name, value);
        }
    }
    numbers
}

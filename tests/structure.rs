//! Holds `src/` to its structure: eleven folders in a fixed order of imports, and no circles.
//!
//! Test code is exempt. What counts as an import is explained in `structure/imports.rs`.

#[path = "structure"]
mod checker {
    pub mod imports;
    pub mod modules;
    pub mod paths;
    pub mod resolve;
    pub mod rules;
    mod tests;
}

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use checker::{imports::Import, rules};

/// The folders of `src/`, from the bottom up.
const FOLDERS: [&str; 11] = [
    "model", "mad", "input", "collect", "state", "tools", "query", "judge", "output", "ui", "app",
];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn imports_of_src() -> Vec<Import> {
    checker::imports::read(&src())
}

#[test]
fn src_has_exactly_those_folders() {
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(src()).unwrap() {
        found.insert(entry.unwrap().file_name().into_string().unwrap());
    }
    let mut expected = BTreeSet::from(FOLDERS.map(String::from));
    expected.extend(["allocator.rs", "lib.rs", "main.rs"].map(String::from));
    assert_eq!(found, expected);
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    let upward = rules::upward_imports(&imports_of_src(), &FOLDERS);
    assert!(
        upward.is_empty(),
        "the order is {}, but:\n{}",
        FOLDERS.join(" < "),
        upward.join("\n")
    );
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = rules::circles(&imports_of_src());
    assert!(
        circles.is_empty(),
        "each group of files forms a circle; move what they share to a file of its own:\n\n{}",
        circles.join("\n\n")
    );
}

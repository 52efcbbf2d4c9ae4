//! Tries the checker on made-up crates.

use std::fs;

use tempfile::TempDir;

use super::{imports, rules};

/// A crate with the folders `low` and `high`, in that order.
struct Crate {
    src: TempDir,
}

impl Crate {
    fn new() -> Self {
        let src = TempDir::new().unwrap();
        Self { src }
            .file("lib.rs", "mod low; mod high; pub use high::Top;")
            .file("low/mod.rs", "")
            .file("high/mod.rs", "pub struct Top;")
    }

    fn file(self, name: &str, text: &str) -> Self {
        let path = self.src.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    fn upward_imports(&self) -> Vec<String> {
        rules::upward_imports(&imports::read(self.src.path()), &["low", "high"])
    }

    fn circles(&self) -> Vec<String> {
        rules::circles(&imports::read(self.src.path()))
    }
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    let spellings = [
        "use crate::high::Top;",
        "use crate::{high::{Top as Other}};",
        "use crate::high;",
        "use crate::high::*;",
        "use super::high::Top;",
        "use crate::Top;",
        "fn f() { use crate::high::Top; }",
        "fn f(_: Vec<crate::high::Top>) {}",
        "fn f() { crate::Top::new(); }",
        "fn f() { println!(\"{}\", crate::high::Top); }",
        "#[command(about = crate::high::Top)] struct S;",
        "#[cfg(not(test))] use crate::high::Top;",
    ];
    for text in spellings {
        let found = Crate::new().file("low/mod.rs", text).upward_imports();
        assert_eq!(found.len(), 1, "{text}: {found:?}");
    }
}

#[test]
fn a_lower_item_may_not_be_fetched_through_a_higher_folder() {
    let made_up = Crate::new()
        .file("low/mod.rs", "mod a; pub struct Bottom;")
        .file("low/a.rs", "use crate::high::Bottom;")
        .file("high/mod.rs", "pub use crate::low::Bottom;");
    assert_eq!(
        made_up.upward_imports(),
        ["low/a.rs imports crate::high::Bottom from high/mod.rs"]
    );
}

#[test]
fn downward_imports_and_other_crates_are_allowed() {
    let made_up = Crate::new()
        .file("low/mod.rs", "use anyhow::anyhow; pub struct Bottom;")
        .file("high/mod.rs", "use crate::low::Bottom; pub struct Top;");
    assert!(made_up.upward_imports().is_empty());
    assert!(made_up.circles().is_empty());
}

#[test]
fn test_code_is_exempt() {
    let low = "
        #[cfg(test)] mod tests;
        #[cfg(test)] mod inline { use crate::high::Top; }
        pub struct Bottom;
        impl Bottom { #[cfg(test)] fn f(_: crate::Top) {} }";
    let made_up = Crate::new()
        .file("low/mod.rs", low)
        .file("low/tests.rs", "use crate::high::Top;")
        .file("high/mod.rs", "use crate::low::Bottom; pub struct Top;");
    assert!(made_up.upward_imports().is_empty());
    assert!(made_up.circles().is_empty());
}

#[test]
fn a_circle_of_a_parent_and_its_child_is_found() {
    let made_up = Crate::new()
        .file("low/mod.rs", "mod a; struct Shared; fn f() { a::run(); }")
        .file("low/a.rs", "use super::Shared; pub fn run() {}");
    let expected = "low/a.rs imports Shared from low/mod.rs\n\
                    low/mod.rs imports run from low/a.rs";
    assert_eq!(made_up.circles(), [expected]);
}

#[test]
fn a_circle_is_followed_through_renames_globs_and_macros() {
    let low = "mod a; mod b; mod c; pub use a::A as Renamed; pub use b::*; pub use c::C;";
    let made_up = Crate::new()
        .file("low/mod.rs", low)
        .file("low/a.rs", "pub struct A(super::B);")
        .file("low/b.rs", "use crate::low::C; pub struct B;")
        .file("low/c.rs", "use super::Renamed; define! { pub struct C; }");
    let expected = "low/a.rs imports B from low/b.rs\n\
                    low/b.rs imports C from low/c.rs\n\
                    low/c.rs imports A from low/a.rs";
    assert_eq!(made_up.circles(), [expected]);
}

#[test]
fn a_reexport_is_an_import_only_if_the_file_uses_it() {
    let low = "mod run; pub use run::run; struct Shared;";
    let made_up = Crate::new()
        .file("low/mod.rs", low)
        .file("low/run.rs", "use super::Shared; pub fn run() {}");
    assert!(made_up.circles().is_empty());

    let made_up = made_up.file("low/mod.rs", &format!("{low} fn f() {{ run(); }}"));
    assert_eq!(made_up.circles().len(), 1);
}

//! Works out what each file of a crate imports.
//!
//! A file imports whatever its private `use` declarations and its inline paths name. `mod x;` and
//! `pub use` are not imports, so a `mod.rs` may gather its children's items while they use each
//! other's through it. Calling a method is no import either, wherever its `impl` is.

use std::{collections::BTreeSet, path::Path};

use super::{
    modules::{self, Module, ModuleId},
    paths::Binding,
    resolve::{Definition, Resolver},
};

/// One file's use of something in another. Files are named relative to `src/`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub file: String,
    /// The path as that file writes it.
    pub path: String,
    /// The file of the last module on the path, which may only re-export the item.
    pub through_file: String,
    /// `None` if the path names a module.
    pub item: Option<Item>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    /// The file that defines it.
    pub file: String,
    pub name: String,
}

/// The imports of every file of the library in `src`, sorted.
pub fn read(src: &Path) -> Vec<Import> {
    let modules = modules::read(src);
    let mut imports = BTreeSet::new();
    for scope in 0..modules.len() {
        imports.extend(imports_of(&modules, scope));
    }
    imports.into_iter().collect()
}

fn imports_of(modules: &[Module], scope: ModuleId) -> Vec<Import> {
    let mut resolver = Resolver::new(modules);
    let mut imports = Vec::new();
    let paths = &modules[scope].paths;
    for leaf in paths.uses.iter().filter(|leaf| !leaf.is_reexport) {
        let definition = match leaf.binding {
            Binding::Name(_) => resolver.item(scope, &leaf.path),
            // It may bring in a trait that is never named, so it counts for the module's own file.
            Binding::Glob => resolver.module(scope, &leaf.path).map(|module| Definition {
                module,
                name: "*".to_owned(),
            }),
        };
        imports.push(Import::new(modules, scope, &leaf.path, definition));
    }
    for path in BTreeSet::from_iter(&paths.inline) {
        if let Some(definition) = resolver.item(scope, path) {
            imports.push(Import::new(modules, scope, path, Some(definition)));
        }
    }
    imports
}

impl Import {
    fn new(
        modules: &[Module],
        scope: ModuleId,
        path: &[String],
        definition: Option<Definition>,
    ) -> Self {
        let last_module = Resolver::new(modules).last_module(scope, path);
        Self {
            file: modules[scope].file.clone(),
            path: path.join("::"),
            through_file: modules[last_module].file.clone(),
            item: definition.map(|definition| Item {
                file: modules[definition.module].file.clone(),
                name: definition.name,
            }),
        }
    }
}

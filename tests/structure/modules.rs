//! Reads a crate's tree of modules, by following `mod` declarations from `lib.rs`.
//!
//! A module under `#[cfg(test)]` is not followed, so files that only tests use are never read.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{Item, visit::Visit};

use super::paths::{Paths, attributes_of, is_test_only};

/// A module's place in the list that `read` returns.
pub type ModuleId = usize;

/// The module of `lib.rs`.
pub const ROOT: ModuleId = 0;

#[derive(Default)]
pub struct Module {
    /// Relative to `src/`. An inline module has the file of its parent.
    pub file: String,
    pub parent: Option<ModuleId>,
    pub children: BTreeMap<String, ModuleId>,
    /// The names of its items, other than modules and what macros expand to.
    pub definitions: BTreeSet<String>,
    pub paths: Paths,
    /// Where its children's files are: relative to `src/`, and ending in a slash unless empty.
    folder: String,
}

/// Every module of the library in `src`, the root first.
pub fn read(src: &Path) -> Vec<Module> {
    let mut reader = Reader {
        src,
        modules: Vec::new(),
    };
    let root = Module {
        file: "lib.rs".to_owned(),
        ..Module::default()
    };
    let items = reader.parse(&root.file);
    reader.add_module(root, &items);
    reader.modules
}

struct Reader<'a> {
    src: &'a Path,
    modules: Vec<Module>,
}

impl Reader<'_> {
    fn parse(&self, file: &str) -> Vec<Item> {
        let text = fs::read_to_string(self.src.join(file))
            .unwrap_or_else(|error| panic!("cannot read {file}: {error}"));
        let parsed =
            syn::parse_file(&text).unwrap_or_else(|error| panic!("cannot parse {file}: {error}"));
        if is_test_only(&parsed.attrs) {
            return Vec::new();
        }
        parsed.items
    }

    fn add_module(&mut self, module: Module, items: &[Item]) -> ModuleId {
        let id = self.modules.len();
        self.modules.push(module);
        for item in items {
            if is_test_only(attributes_of(item)) {
                continue;
            }
            if let Item::Mod(declaration) = item {
                self.add_child(id, declaration);
            } else {
                let module = &mut self.modules[id];
                module.definitions.extend(name_defined_by(item));
                module.paths.visit_item(item);
            }
        }
        id
    }

    fn add_child(&mut self, parent: ModuleId, declaration: &syn::ItemMod) {
        let name = declaration.ident.to_string();
        let stem = format!("{}{name}", self.modules[parent].folder);
        let mut child = Module {
            parent: Some(parent),
            folder: format!("{stem}/"),
            ..Module::default()
        };
        let id = if let Some((_braces, items)) = &declaration.content {
            child.file = self.modules[parent].file.clone();
            self.add_module(child, items)
        } else {
            child.file = self.file_of(&stem);
            let items = self.parse(&child.file);
            self.add_module(child, &items)
        };
        self.modules[parent].children.insert(name, id);
    }

    fn file_of(&self, stem: &str) -> String {
        let plain = format!("{stem}.rs");
        if self.src.join(&plain).exists() {
            plain
        } else {
            format!("{stem}/mod.rs")
        }
    }
}

fn name_defined_by(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

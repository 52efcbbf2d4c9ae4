//! Follows a path through `use` declarations to the module that defines its item.
//!
//! This is a small part of Rust's name resolution. It ignores privacy, since the code compiles.

use super::{
    modules::{Module, ModuleId, ROOT},
    paths::Binding,
};

/// An item, under the name that its own module gives it.
pub struct Definition {
    pub module: ModuleId,
    pub name: String,
}

/// A module and a function may share a name, as in `pub use trace::trace`.
#[derive(Clone, Copy, PartialEq)]
enum Namespace {
    Modules,
    Items,
}

#[derive(PartialEq)]
struct Lookup {
    scope: ModuleId,
    name: String,
    namespace: Namespace,
}

pub struct Resolver<'a> {
    modules: &'a [Module],
    /// A lookup can lead back to itself, through globs or through `use anyhow::anyhow`.
    under_way: Vec<Lookup>,
}

impl<'a> Resolver<'a> {
    pub fn new(modules: &'a [Module]) -> Self {
        Self {
            modules,
            under_way: Vec::new(),
        }
    }

    /// The item that `path` names in `scope`. `None` for a module, a local variable, or anything of
    /// another crate's.
    pub fn item(&mut self, scope: ModuleId, path: &[String]) -> Option<Definition> {
        let mut module = scope;
        for (index, name) in path.iter().enumerate() {
            let child = self.module_named(module, name);
            let is_last = index + 1 == path.len();
            if let Some(child) = child
                && !is_last
            {
                module = child;
                continue;
            }
            // Whatever follows an item is a variant or a method of it.
            let found = self.item_named(module, name);
            let is_qualified = index > 0;
            if found.is_none() && child.is_none() && is_qualified {
                // The module has that name, or the code would not compile: a macro defines it.
                return Some(Definition {
                    module,
                    name: name.clone(),
                });
            }
            return found;
        }
        None
    }

    /// The module that `path` names in `scope`.
    pub fn module(&mut self, scope: ModuleId, path: &[String]) -> Option<ModuleId> {
        let mut module = scope;
        for name in path {
            module = self.module_named(module, name)?;
        }
        Some(module)
    }

    /// The last module on `path`, or `scope` if there is none.
    pub fn last_module(&mut self, scope: ModuleId, path: &[String]) -> ModuleId {
        let mut module = scope;
        for name in path {
            match self.module_named(module, name) {
                Some(next) => module = next,
                None => break,
            }
        }
        module
    }

    fn module_named(&mut self, scope: ModuleId, name: &str) -> Option<ModuleId> {
        let module = &self.modules[scope];
        match name {
            "crate" => Some(ROOT),
            "self" => Some(scope),
            "super" => module.parent,
            _ if module.children.contains_key(name) => Some(module.children[name]),
            _ => Some(self.imported(scope, name, Namespace::Modules)?.module),
        }
    }

    fn item_named(&mut self, scope: ModuleId, name: &str) -> Option<Definition> {
        if self.modules[scope].definitions.contains(name) {
            return Some(Definition {
                module: scope,
                name: name.to_owned(),
            });
        }
        self.imported(scope, name, Namespace::Items)
    }

    /// What the `use` declarations of `scope` bind to `name`. If that is a module, the result's
    /// `module` is that module itself.
    fn imported(
        &mut self,
        scope: ModuleId,
        name: &str,
        namespace: Namespace,
    ) -> Option<Definition> {
        let lookup = Lookup {
            scope,
            name: name.to_owned(),
            namespace,
        };
        if self.under_way.contains(&lookup) {
            return None;
        }
        self.under_way.push(lookup);
        let found = self
            .imported_by_name(scope, name, namespace)
            .or_else(|| self.imported_by_glob(scope, name, namespace));
        self.under_way.pop();
        found
    }

    fn imported_by_name(
        &mut self,
        scope: ModuleId,
        name: &str,
        namespace: Namespace,
    ) -> Option<Definition> {
        let binding = Binding::Name(name.to_owned());
        let uses = &self.modules[scope].paths.uses;
        let path = &uses.iter().find(|leaf| leaf.binding == binding)?.path;
        match namespace {
            Namespace::Items => self.item(scope, path),
            Namespace::Modules => Some(Definition {
                module: self.module(scope, path)?,
                name: name.to_owned(),
            }),
        }
    }

    fn imported_by_glob(
        &mut self,
        scope: ModuleId,
        name: &str,
        namespace: Namespace,
    ) -> Option<Definition> {
        let uses = &self.modules[scope].paths.uses;
        for glob in uses.iter().filter(|leaf| leaf.binding == Binding::Glob) {
            let Some(source) = self.module(scope, &glob.path) else {
                continue;
            };
            let found = match namespace {
                Namespace::Items => self.item_named(source, name),
                Namespace::Modules => self.module_named(source, name).map(|module| Definition {
                    module,
                    name: name.to_owned(),
                }),
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }
}

//! Lists the paths that one module's code mentions, leaving out test code.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Meta, UseTree, Visibility, visit, visit::Visit};

/// A path as it is written, such as `["super", "Fabric"]`.
pub type Segments = Vec<String>;

/// One leaf of a `use` declaration.
pub struct Use {
    pub path: Segments,
    pub binding: Binding,
    pub is_reexport: bool,
}

/// What a `use` brings into scope.
#[derive(PartialEq)]
pub enum Binding {
    Name(String),
    Glob,
}

/// The paths in one module, without those in its child modules.
#[derive(Default)]
pub struct Paths {
    /// A `use` inside a function is taken to hold for the whole module.
    pub uses: Vec<Use>,
    /// Those in types, expressions, attributes and the arguments of macros.
    pub inline: Vec<Segments>,
}

/// Whether a `#[cfg]` keeps something out of the program and in its tests. That includes
/// `any(test, feature = "benchmarks")`.
pub fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => {
            let condition = paths_in_tokens(list.tokens.clone()).concat();
            let has_word = |word: &str| condition.iter().any(|found| found == word);
            has_word("test") && !has_word("not")
        }
        _ => false,
    })
}

/// The attributes of the kinds of item that can define a name or mention a path.
pub fn attributes_of(item: &syn::Item) -> &[Attribute] {
    match item {
        syn::Item::Const(item) => &item.attrs,
        syn::Item::Enum(item) => &item.attrs,
        syn::Item::Fn(item) => &item.attrs,
        syn::Item::Impl(item) => &item.attrs,
        syn::Item::Macro(item) => &item.attrs,
        syn::Item::Mod(item) => &item.attrs,
        syn::Item::Static(item) => &item.attrs,
        syn::Item::Struct(item) => &item.attrs,
        syn::Item::Trait(item) => &item.attrs,
        syn::Item::Type(item) => &item.attrs,
        syn::Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

impl Paths {
    /// Adds each leaf of `tree`, which comes after `prefix` in `declaration`.
    fn add_uses(&mut self, declaration: &syn::ItemUse, prefix: &[String], tree: &UseTree) {
        let mut path = prefix.to_vec();
        let binding = match tree {
            UseTree::Path(branch) => {
                path.push(branch.ident.to_string());
                self.add_uses(declaration, &path, &branch.tree);
                return;
            }
            UseTree::Group(group) => {
                for member in &group.items {
                    self.add_uses(declaration, prefix, member);
                }
                return;
            }
            UseTree::Name(leaf) => {
                if leaf.ident != "self" {
                    path.push(leaf.ident.to_string());
                }
                Binding::Name(path.last().unwrap().clone())
            }
            UseTree::Rename(leaf) => {
                path.push(leaf.ident.to_string());
                Binding::Name(leaf.rename.to_string())
            }
            UseTree::Glob(_) => Binding::Glob,
        };
        self.uses.push(Use {
            path,
            binding,
            is_reexport: !matches!(declaration.vis, Visibility::Inherited),
        });
    }
}

impl<'ast> Visit<'ast> for Paths {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        let is_child_module = matches!(item, syn::Item::Mod(_));
        if !is_child_module && !is_test_only(attributes_of(item)) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, method: &'ast syn::ImplItemFn) {
        if !is_test_only(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_field(&mut self, field: &'ast syn::Field) {
        if !is_test_only(&field.attrs) {
            visit::visit_field(self, field);
        }
    }

    fn visit_item_use(&mut self, declaration: &'ast syn::ItemUse) {
        self.add_uses(declaration, &[], &declaration.tree);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        let names = path.segments.iter().map(|part| part.ident.to_string());
        self.inline.push(names.collect());
        // Its generic arguments hold more paths.
        visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &'ast TokenStream) {
        self.inline.extend(paths_in_tokens(tokens.clone()));
    }
}

/// Finds whatever looks like a path among the tokens of a macro or attribute, which syn leaves
/// unparsed.
fn paths_in_tokens(tokens: TokenStream) -> Vec<Segments> {
    let mut paths: Vec<Segments> = Vec::new();
    // The punctuation since the last token of another kind.
    let mut punctuation = String::new();
    for token in tokens {
        match token {
            TokenTree::Punct(mark) => {
                punctuation.push(mark.as_char());
                continue;
            }
            TokenTree::Group(group) => paths.extend(paths_in_tokens(group.stream())),
            TokenTree::Ident(name) => match (punctuation.as_str(), paths.last_mut()) {
                ("::", Some(path)) => path.push(name.to_string()),
                // A field or a method.
                (".", _) => {}
                _ => paths.push(vec![name.to_string()]),
            },
            TokenTree::Literal(_) => {}
        }
        punctuation.clear();
    }
    paths
}

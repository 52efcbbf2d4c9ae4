//! The two rules on imports. Each returns what breaks it, in words.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::{
    algo::tarjan_scc,
    graph::{DiGraph, NodeIndex},
    visit::EdgeRef,
};

use super::imports::Import;

/// The imports from a folder that comes later in `order` than the importing file's.
pub fn upward_imports(imports: &[Import], order: &[&str]) -> Vec<String> {
    // `lib.rs` is in no folder, and `None` is less than any position.
    let position = |file: &str| {
        let (folder, _rest) = file.split_once('/')?;
        order.iter().position(|name| *name == folder)
    };
    let mut upward = Vec::new();
    for import in imports {
        let own = position(&import.file);
        let source = match &import.item {
            Some(item) if position(&item.file) > own => &item.file,
            _ => &import.through_file,
        };
        if own.is_some() && position(source) > own {
            let Import { file, path, .. } = import;
            upward.push(format!("{file} imports {path} from {source}"));
        }
    }
    upward
}

/// An edge leads from a file to one that it imports from, and holds the names of the items.
type FileGraph<'a> = DiGraph<&'a str, BTreeSet<&'a str>>;

/// One paragraph for each group of files that all reach each other by imports. These are the
/// graph's strongly connected components, found by Tarjan's algorithm.
pub fn circles(imports: &[Import]) -> Vec<String> {
    let graph = file_graph(imports);
    let mut circles = Vec::new();
    for component in tarjan_scc(&graph) {
        if component.len() > 1 {
            circles.push(describe_circle(&graph, &component));
        }
    }
    circles.sort();
    circles
}

fn file_graph(imports: &[Import]) -> FileGraph<'_> {
    let mut graph = FileGraph::new();
    let mut nodes = BTreeMap::new();
    for import in imports {
        let Some(item) = &import.item else {
            continue;
        };
        if item.file == import.file {
            continue;
        }
        let mut node_of = |file| *nodes.entry(file).or_insert_with(|| graph.add_node(file));
        let importer = node_of(import.file.as_str());
        let definer = node_of(item.file.as_str());
        let edge = match graph.find_edge(importer, definer) {
            Some(edge) => edge,
            None => graph.add_edge(importer, definer, BTreeSet::new()),
        };
        graph[edge].insert(&item.name);
    }
    graph
}

fn describe_circle(graph: &FileGraph, component: &[NodeIndex]) -> String {
    let mut lines = Vec::new();
    for edge in graph.edge_references() {
        if component.contains(&edge.source()) && component.contains(&edge.target()) {
            let importer = graph[edge.source()];
            let definer = graph[edge.target()];
            let items = Vec::from_iter(edge.weight().iter().copied()).join(", ");
            lines.push(format!("{importer} imports {items} from {definer}"));
        }
    }
    lines.sort();
    lines.join("\n")
}

//! A snapshot's text, which may be cut off, followed by other text, or from a later release.

use serde::Deserialize;

use super::fabric::{LoadedNode, assemble};
use crate::{
    input::parse::{
        Problem,
        saved::contents::{Dialect, Saved},
    },
    model::{
        Fabric, FileFlaw, Gap, GapKind, PortId, printable,
        snapshot::{SCHEMA_VERSION, SavedSnapshot},
        sorted_gaps,
    },
};

type LoadedSnapshot = SavedSnapshot<'static, Vec<LoadedNode>>;

/// Whether the line opens a JSON object.
pub(crate) fn is_start(line: &str) -> bool {
    line.strip_prefix('{')
        .is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('"'))
}

/// `text` starts with the snapshot, which is on line `first_line` of its file.
pub(crate) fn parse(text: &str, first_line: usize) -> Result<Saved, Problem> {
    let snapshot = match deserialize(text) {
        Ok(snapshot) => snapshot,
        Err(error) => {
            let line = first_line + error.line().saturating_sub(1);
            if error.is_eof() {
                return parse_cut_off(text, line);
            }
            let message = printable(&format!("this is no ibmon snapshot: {error}"));
            return Err(Problem::new(line, message));
        }
    };
    if snapshot.schema != SCHEMA_VERSION {
        let schema = snapshot.schema;
        let message = format!("it has schema {schema}; upgrade ibmon to read it");
        return Err(Problem::new(first_line, message));
    }
    let mut saved = contents_of(snapshot);
    if let Some(lines_before) = lines_before_second_snapshot(text) {
        saved.problems.push(Problem::new(
            first_line + lines_before,
            "skipped; a second snapshot starts here",
        ));
    }
    Ok(saved)
}

/// Whatever follows the snapshot, such as a shell's prompt, is left unread.
fn deserialize(text: &str) -> serde_json::Result<LoadedSnapshot> {
    LoadedSnapshot::deserialize(&mut serde_json::Deserializer::from_str(text))
}

fn contents_of(snapshot: LoadedSnapshot) -> Saved {
    Saved {
        dialect: Dialect::Snapshot,
        host: printable(&snapshot.host),
        fabrics: snapshot.fabrics.into_iter().map(assemble).collect(),
        order: Vec::new(),
        problems: Vec::new(),
    }
}

fn lines_before_second_snapshot(text: &str) -> Option<usize> {
    let (offset, _key) = text.match_indices("\"schema\":").nth(1)?;
    Some(text[..offset].matches('\n').count())
}

/// Reads the whole nodes of a snapshot that ends too soon, on `last_line`.
fn parse_cut_off(text: &str, last_line: usize) -> Result<Saved, Problem> {
    let problem = Problem::new(last_line, "the snapshot is cut off");
    let Some(snapshot) = mend(text).and_then(|mended| deserialize(&mended).ok()) else {
        return Err(problem);
    };
    let mut saved = contents_of(snapshot);
    saved.problems.push(problem);
    // In a whole fabric, the peers that are missing have made gaps already.
    if let Some(fabric) = saved.fabrics.last_mut()
        && fabric.chosen.is_some()
    {
        add_gap_at_last_node(fabric);
    }
    Ok(saved)
}

fn add_gap_at_last_node(fabric: &mut Fabric) {
    let Some(last) = fabric.topology.nodes().last() else {
        return;
    };
    let place = PortId::whole_node(last.guid);
    let mut gaps = std::mem::take(&mut fabric.gaps);
    gaps.push(Gap::at(place, GapKind::Node, FileFlaw::CutOff));
    fabric.gaps = sorted_gaps(gaps);
}

/// The text up to the end of its last whole node, with its brackets closed.
fn mend(text: &str) -> Option<String> {
    /// Closes the list of nodes, the fabric, the list of fabrics and the snapshot.
    const CLOSING_BRACKETS: &str = "]}]}";
    const DEPTH_OF_NODES: i32 = CLOSING_BRACKETS.len() as i32;

    let mut depth = 0;
    let mut is_quoted = false;
    let mut end_of_last_node = None;
    let mut bytes = text.bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'\\' => {
                let _escaped = bytes.next();
            }
            b'"' => is_quoted = !is_quoted,
            b'{' | b'[' if !is_quoted => depth += 1,
            b'}' | b']' if !is_quoted => {
                depth -= 1;
                if depth == DEPTH_OF_NODES {
                    end_of_last_node = Some(offset);
                }
            }
            _ => {}
        }
    }
    let whole_nodes = &text[..=end_of_last_node?];
    Some(format!("{whole_nodes}{CLOSING_BRACKETS}"))
}

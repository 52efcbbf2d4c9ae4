//! What to say about a word that names no node, or several.

use crate::model::{Guid, HostListError, printable};

const CANDIDATES_SHOWN: usize = 10;
/// How alike a name must be to be suggested, from 0 to 1.
const MIN_SIMILARITY: f64 = 0.5;

/// Why a user's word selects no ports. The word may hold anything, so messages are made printable.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SelectError {
    #[error("{}", printable(&no_such_node_message(.word, .suggestion.as_deref())))]
    NoSuchNode {
        word: String,
        /// The name that is most like it.
        suggestion: Option<String>,
    },
    #[error("{}", printable(&format!("{} has no port {} on this fabric", .node, .port)))]
    NoSuchPort { node: String, port: String },
    #[error("{}", printable(&format!("the labels of {} are not known; give the port's number", .node)))]
    UnknownLabels { node: String },
    #[error("{}", printable(&format!("found no job {}; only a daemon with --jobs remembers them", .word)))]
    NoSuchJob { word: String },
    #[error("{}", printable(&format!("job {} has no run {}; ask about the job alone to see its runs", .word, .which)))]
    NoSuchRun { word: String, which: String },
    #[error("{}", printable(&format!("found no fabric \"{}\"; the names are: {}", .word, .known)))]
    NoSuchFabric { word: String, known: String },
    #[error("{}", printable(&ambiguous_message(.word, .candidates)))]
    Ambiguous {
        word: String,
        candidates: Vec<Candidate>,
    },
    #[error("{}", printable(&format!("cannot use \"{}\": {}", .word, .cause)))]
    BadList { word: String, cause: HostListError },
    #[error("{}", printable(&format!("\"{}\" holds too many globs; use a wider one", .word)))]
    TooManyGlobs { word: String },
    #[error("{}", printable(&format!("{} has no adapter {}; it has {}", .host, .adapter, .has)))]
    NoSuchAdapter {
        host: String,
        adapter: String,
        has: String,
    },
}

/// One of several nodes that a word could mean.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Candidate {
    pub(super) guid: Guid,
    pub(super) name: String,
    pub(super) fabric: String,
}

fn no_such_node_message(word: &str, suggestion: Option<&str>) -> String {
    match suggestion {
        Some(name) => format!("found no node \"{word}\"; did you mean \"{name}\"?"),
        None => format!(
            "found no node \"{word}\"; `ibmon list hosts` and `ibmon list switches` name them"
        ),
    }
}

fn ambiguous_message(word: &str, candidates: &[Candidate]) -> String {
    let count = candidates.len();
    let mut listed = Vec::new();
    for Candidate { guid, name, fabric } in candidates.iter().take(CANDIDATES_SHOWN) {
        listed.push(format!("{guid} \"{name}\" on {fabric}"));
    }
    if count > CANDIDATES_SHOWN {
        listed.push(format!("and {} more", count - CANDIDATES_SHOWN));
    }
    let listed = listed.join(", ");
    format!("\"{word}\" could be any of {count} nodes; give a GUID: {listed}")
}

/// The names that `word` may be a misspelling of, by Damerau-Levenshtein distance. The likeliest
/// comes first.
pub(crate) fn nearest_names<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    struct Scored<'a> {
        name: &'a str,
        similarity: f64,
    }
    let mut near = Vec::new();
    for name in names {
        let similarity = strsim::normalized_damerau_levenshtein(word, name);
        if similarity >= MIN_SIMILARITY {
            near.push(Scored { name, similarity });
        }
    }
    near.sort_by(|a, b| {
        b.similarity
            .total_cmp(&a.similarity)
            .then(a.name.cmp(b.name))
    });
    near.dedup_by_key(|scored| scored.name);
    near.into_iter().map(|scored| scored.name).collect()
}

/// Keeps the one that `--fabric` names, or without that all.
pub(crate) fn only_fabric<T>(
    mut fabrics: Vec<T>,
    wanted: Option<&str>,
    name_of: impl Fn(&T) -> &str,
) -> Result<Vec<T>, SelectError> {
    let Some(wanted) = wanted else {
        return Ok(fabrics);
    };
    let names: Vec<&str> = fabrics.iter().map(&name_of).collect();
    if !names.contains(&wanted) {
        return Err(SelectError::NoSuchFabric {
            word: wanted.to_owned(),
            known: names.join(", "),
        });
    }
    fabrics.retain(|fabric| name_of(fabric) == wanted);
    Ok(fabrics)
}

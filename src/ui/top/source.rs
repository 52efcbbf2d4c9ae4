//! Loading what the screen shows, from a daemon or from this process's own sweeps.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ui::view::{LinkView, List, NodeView, Query, Rows, Status, ViewName};

/// Answers a view's name and a query, as `Views::answer` does. It may block for long.
pub(crate) type Source = Box<dyn FnMut(&str, &Query) -> Result<Value> + Send>;

/// All that one screen shows.
pub(super) struct Loaded {
    pub status: Status,
    /// `None` if the fabric, node or port is not there.
    pub content: Option<Content>,
}

/// What is under the header.
pub(super) enum Content {
    Links(Rows),
    /// The hosts or the jobs.
    List(List),
    Node(NodeView),
    Link(Box<LinkView>),
}

pub(super) fn load(source: &mut Source, wanted: &Wanted) -> Result<Loaded> {
    let query = &wanted.query;
    let status = ask(source, ViewName::Status, query)?;
    let content = if wanted.subject == Subject::Hosts {
        ask::<Option<_>>(source, ViewName::Hosts, query)?.map(Content::List)
    } else if wanted.subject == Subject::Jobs {
        ask::<Option<_>>(source, ViewName::Jobs, query)?.map(Content::List)
    } else if query.guid.is_none() {
        ask::<Option<Rows>>(source, ViewName::Links, query)?.map(Content::Links)
    } else if query.port.is_none() {
        ask::<Option<NodeView>>(source, ViewName::Node, query)?.map(Content::Node)
    } else {
        ask::<Option<Box<LinkView>>>(source, ViewName::Link, query)?.map(Content::Link)
    };
    Ok(Loaded { status, content })
}

fn ask<T: DeserializeOwned>(source: &mut Source, view: ViewName, query: &Query) -> Result<T> {
    let answer = source(view.into(), query)?;
    Ok(serde_json::from_value(answer)?)
}

/// What the table is of.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Subject {
    #[default]
    Links,
    Hosts,
    Jobs,
}

/// What is to be shown.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Wanted {
    pub subject: Subject,
    pub query: Query,
}

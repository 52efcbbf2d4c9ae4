//! Loading what the screen shows, from a daemon or from this process's own sweeps.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ui::view::{LinkView, NodeView, Query, Rows, Status, ViewName};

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
    Node(NodeView),
    Link(LinkView),
}

pub(super) fn load(source: &mut Source, query: &Query) -> Result<Loaded> {
    let status = ask(source, ViewName::Status, query)?;
    let content = if query.guid.is_none() {
        ask::<Option<Rows>>(source, ViewName::Links, query)?.map(Content::Links)
    } else if query.port.is_none() {
        ask::<Option<NodeView>>(source, ViewName::Node, query)?.map(Content::Node)
    } else {
        ask::<Option<LinkView>>(source, ViewName::Link, query)?.map(Content::Link)
    };
    Ok(Loaded { status, content })
}

fn ask<T: DeserializeOwned>(source: &mut Source, view: ViewName, query: &Query) -> Result<T> {
    let answer = source(view.into(), query)?;
    Ok(serde_json::from_value(answer)?)
}

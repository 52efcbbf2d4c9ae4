//! What is shown, and what each key does to it.

use std::time::Instant;

use ratatui::{
    crossterm::event::{KeyCode, KeyEvent, KeyModifiers},
    widgets::TableState,
};

use crate::ui::view::{LinkView, NodeView, Query, Row, Rows, Sort, Status};

const PAGE: u16 = 20;
const PATIENCE_SECONDS: f64 = 5.0;

pub(super) enum Content {
    Links(Rows),
    Node(NodeView),
    Link(LinkView),
}

#[derive(Default)]
pub(super) struct Screen {
    pub query: Query,
    pub status: Option<Status>,
    pub content: Option<Content>,
    error: Option<String>,
    answered_at: Option<Instant>,
    pub table: TableState,
    pub is_typing: bool,
}

impl Screen {
    pub fn take(&mut self, loaded: anyhow::Result<(Status, Option<Content>)>, query: &Query) {
        match loaded {
            Ok(_) if *query != self.query => {}
            Ok((status, content)) => {
                (self.status, self.content, self.error) = (Some(status), content, None);
                self.answered_at = Some(Instant::now());
            }
            Err(error) => self.error = Some(format!("{error:#}")),
        }
        self.table.select(self.table.selected().or(Some(0)));
    }

    pub fn seconds_since_answer(&self) -> f64 {
        self.answered_at
            .map_or(0.0, |at| at.elapsed().as_secs_f64())
    }

    /// Why this is not the present, if it is not.
    pub fn trouble(&self) -> Option<String> {
        let seconds = self.seconds_since_answer();
        let silence = (seconds > PATIENCE_SECONDS).then(|| format!("no answer for {seconds:.0} s"));
        self.error
            .clone()
            .or(silence)
            .or_else(|| self.status.as_ref()?.stale.clone())
    }

    pub fn rows(&self) -> &[Row] {
        match &self.content {
            Some(Content::Links(links)) => &links.rows,
            Some(Content::Node(node)) => &node.ports,
            _ => &[],
        }
    }

    /// From a link to its switch, and from there to the port.
    fn open(&mut self) {
        let Some(end) = self
            .table
            .selected()
            .and_then(|index| self.rows().get(index))
            .map(|row| row.near.clone())
        else {
            return;
        };
        self.query.port = end.port.filter(|_| self.query.guid.is_some());
        self.query.guid = end.guid;
        (self.content, self.table) = (
            None,
            TableState::new().with_selected(end.port.map(|port| usize::from(port) - 1)),
        );
    }

    fn close(&mut self) {
        match (self.query.port.take(), self.query.guid) {
            (Some(_), _) => {}
            (None, Some(_)) => (self.query.guid, self.table) = (None, TableState::new()),
            (None, None) => return self.query.filter.clear(),
        }
        self.content = None;
    }

    fn next_fabric(&mut self) {
        let names: Vec<_> = self
            .status
            .iter()
            .flat_map(|status| &status.fabrics)
            .map(|fabric| fabric.name.clone())
            .collect();
        let current = names
            .iter()
            .position(|name| Some(name) == self.query.fabric.as_ref())
            .unwrap_or(0);
        self.query = Query {
            fabric: names.into_iter().cycle().nth(current + 1),
            guid: None,
            port: None,
            ..self.query.clone()
        };
    }

    /// Returns whether to go on.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        let mut sort_by = |sort| {
            (
                self.query.sort,
                self.query.reverse,
                self.query.guid,
                self.query.port,
            ) = (sort, false, None, None)
        };
        match key.code {
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return false,
            KeyCode::Char(typed) if self.is_typing => self.query.filter.push(typed),
            KeyCode::Backspace if self.is_typing => _ = self.query.filter.pop(),
            KeyCode::Enter if self.is_typing => self.is_typing = false,
            KeyCode::Esc if self.is_typing => {
                (self.is_typing, self.query.filter) = (false, String::new())
            }
            KeyCode::Char('q') => return false,
            KeyCode::Char('b') => sort_by(Sort::Busiest),
            KeyCode::Char('c') => sort_by(Sort::Congested),
            KeyCode::Char('w') => sort_by(Sort::Worst),
            KeyCode::Char('n') => sort_by(Sort::Name),
            KeyCode::Char('r') => self.query.reverse ^= true,
            KeyCode::Char('/') => {
                (self.is_typing, self.query.guid, self.query.port) = (true, None, None)
            }
            KeyCode::Tab => self.next_fabric(),
            KeyCode::Enter | KeyCode::Right => self.open(),
            KeyCode::Esc | KeyCode::Left | KeyCode::Backspace => self.close(),
            KeyCode::Down | KeyCode::Char('j') => self.table.select_next(),
            KeyCode::Up | KeyCode::Char('k') => self.table.select_previous(),
            KeyCode::PageDown => self.table.scroll_down_by(PAGE),
            KeyCode::PageUp => self.table.scroll_up_by(PAGE),
            KeyCode::Home => self.table.select_first(),
            _ => {}
        }
        true
    }
}

//! What is shown, and what each key does to it.
//!
//! There are three levels: the table of links, one node's ports, and one link. The query tells
//! which: it has a GUID from the second level on, and a port at the third. Above those are the
//! jobs and the hosts: opening a job lists its hosts, and opening a host its links.

use std::{ops::ControlFlow, time::Instant};

use ratatui::{
    crossterm::event::{KeyCode, KeyEvent, KeyModifiers},
    widgets::TableState,
};

use super::source::{Content, Loaded, Subject, Wanted};
use crate::ui::view::{Query, Row, Sort, Status};

const ROWS_PER_PAGE: u16 = 20;
/// After so long with no answer, the screen is marked as not current.
const LONGEST_SILENCE_SECONDS: f64 = 5.0;

#[derive(Default)]
pub(super) struct Screen {
    pub subject: Subject,
    pub query: Query,
    /// `None` until the first answer.
    pub status: Option<Status>,
    pub content: Option<Content>,
    /// Why the last request failed, if it did.
    error: Option<String>,
    answered_at: Option<Instant>,
    /// The selected row and the scroll position.
    pub table: TableState,
    /// Whether keys go into the filter.
    pub is_typing: bool,
    /// The lists that the user came down through, the nearest last.
    above: Vec<ListAbove>,
}

struct ListAbove {
    subject: Subject,
    filter: String,
    table: TableState,
}

impl Screen {
    pub fn wanted(&self) -> Wanted {
        Wanted {
            subject: self.subject,
            query: self.query.clone(),
        }
    }

    /// An answer to a query that the user has since changed is dropped.
    pub fn take_answer(&mut self, wanted: &Wanted, answer: anyhow::Result<Loaded>) {
        match answer {
            Ok(loaded) if *wanted == self.wanted() => {
                self.status = Some(loaded.status);
                self.content = loaded.content;
                self.error = None;
                self.answered_at = Some(Instant::now());
            }
            Ok(_) => {}
            Err(error) => self.error = Some(format!("{error:#}")),
        }
        if self.table.selected().is_none() {
            self.table.select(Some(0));
        }
    }

    pub fn seconds_since_answer(&self) -> f64 {
        self.answered_at
            .map_or(0.0, |at| at.elapsed().as_secs_f64())
    }

    /// Why the screen does not show the present, if it does not.
    pub fn staleness(&self) -> Option<String> {
        if let Some(error) = &self.error {
            return Some(error.clone());
        }
        let seconds = self.seconds_since_answer();
        if seconds > LONGEST_SILENCE_SECONDS {
            return Some(format!("no answer for {seconds:.0} s"));
        }
        self.status.as_ref()?.stale.clone()
    }

    /// The rows of the table, at the levels that have one.
    pub fn rows(&self) -> &[Row] {
        match &self.content {
            Some(Content::Links(links)) => &links.rows,
            Some(Content::Node(node)) => &node.ports,
            Some(Content::Link(_) | Content::List(_)) | None => &[],
        }
    }

    /// Breaks if the key quits.
    pub fn press(&mut self, key: KeyEvent) -> ControlFlow<()> {
        if key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL) {
            return ControlFlow::Break(());
        }
        match key.code {
            KeyCode::Char(typed) if self.is_typing => self.query.filter.push(typed),
            KeyCode::Backspace if self.is_typing => {
                self.query.filter.pop();
            }
            KeyCode::Enter if self.is_typing => self.is_typing = false,
            KeyCode::Esc if self.is_typing => self.cancel_filter(),

            KeyCode::Char('q') => return ControlFlow::Break(()),
            KeyCode::Char('1') => self.start_at(Subject::Links),
            KeyCode::Char('2') => self.start_at(Subject::Hosts),
            KeyCode::Char('3') => self.start_at(Subject::Jobs),
            KeyCode::Char('b') => self.sort_by(Sort::Busiest),
            KeyCode::Char('c') => self.sort_by(Sort::Congested),
            KeyCode::Char('w') => self.sort_by(Sort::Worst),
            KeyCode::Char('n') => self.sort_by(Sort::Name),
            KeyCode::Char('r') => self.query.reverse = !self.query.reverse,
            KeyCode::Char('/') => self.start_filter(),
            KeyCode::Tab => self.next_fabric(),
            KeyCode::Enter | KeyCode::Right => self.open_selected_row(),
            KeyCode::Esc | KeyCode::Left | KeyCode::Backspace => self.go_back(),

            KeyCode::Down | KeyCode::Char('j') => self.table.select_next(),
            KeyCode::Up | KeyCode::Char('k') => self.table.select_previous(),
            KeyCode::PageDown => self.table.scroll_down_by(ROWS_PER_PAGE),
            KeyCode::PageUp => self.table.scroll_up_by(ROWS_PER_PAGE),
            KeyCode::Home => self.table.select_first(),
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn start_at(&mut self, subject: Subject) {
        self.above.clear();
        self.list(subject, String::new());
    }

    fn go_down_to(&mut self, subject: Subject, filter: String) {
        self.above.push(ListAbove {
            subject: self.subject,
            filter: self.query.filter.clone(),
            table: self.table,
        });
        self.list(subject, filter);
    }

    fn list(&mut self, subject: Subject, filter: String) {
        self.subject = subject;
        self.query.filter = filter;
        self.content = None;
        self.table = TableState::new();
        self.return_to_links();
    }

    fn return_to_links(&mut self) {
        self.query.guid = None;
        self.query.port = None;
    }

    fn sort_by(&mut self, sort: Sort) {
        self.query.sort = sort;
        self.query.reverse = false;
        self.return_to_links();
    }

    fn start_filter(&mut self) {
        self.is_typing = true;
        self.return_to_links();
    }

    fn cancel_filter(&mut self) {
        self.is_typing = false;
        self.query.filter.clear();
    }

    /// From a link to its switch, with that port selected, and from there to the port.
    fn open_selected_row(&mut self) {
        if let Some(Content::List(list)) = &self.content
            && let Some(row) = self.table.selected().and_then(|index| list.rows.get(index))
        {
            match (row.target.job.clone(), row.target.host.clone()) {
                (Some(job), _) => self.go_down_to(Subject::Hosts, job),
                (None, host) => self.go_down_to(Subject::Links, host.unwrap_or_default()),
            }
            return;
        }
        let Some(row) = self.selected_row() else {
            return;
        };
        let end = row.near.clone();
        let is_in_node = self.query.guid.is_some();
        self.query.port = if is_in_node { end.port } else { None };
        self.query.guid = end.guid;
        self.content = None;
        let row_of_port = end.port.map(|port| usize::from(port).saturating_sub(1));
        self.table = TableState::new().with_selected(row_of_port);
    }

    fn selected_row(&self) -> Option<&Row> {
        self.rows().get(self.table.selected()?)
    }

    /// Goes up a level. At the top it clears the filter.
    fn go_back(&mut self) {
        if self.query.port.is_some() {
            self.query.port = None;
            self.content = None;
        } else if self.query.guid.is_some() {
            self.query.guid = None;
            self.content = None;
            self.table = TableState::new();
        } else if let Some(list) = self.above.pop() {
            self.list(list.subject, list.filter);
            self.table = list.table;
        } else {
            self.query.filter.clear();
        }
    }

    fn next_fabric(&mut self) {
        self.query.fabric = self.name_of_next_fabric();
        self.return_to_links();
    }

    /// After the last comes the first.
    fn name_of_next_fabric(&self) -> Option<String> {
        let fabrics = &self.status.as_ref()?.fabrics;
        let current = fabrics
            .iter()
            .position(|fabric| Some(&fabric.name) == self.query.fabric.as_ref())
            .unwrap_or(0);
        let next = fabrics.get(current + 1).or(fabrics.first())?;
        Some(next.name.clone())
    }
}

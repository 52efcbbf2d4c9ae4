//! The routes that take `?match=WHAT`: the lists, one thing's details, and the verdict on some hosts.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;

use crate::{
    input::values::Retention,
    model::{
        JobTable, Judged, LoggedEvent, Verdict,
        inventory::Answer,
        plant::{Directory, SelectError, Selection},
    },
    output::writer::{Latest, Staleness, verdict_of},
    query::{
        inventory::{self, Listing},
        jobs::list_jobs,
        verdict_about,
    },
    state::jobs::{JobBook, JobQuery},
};

/// The latest sweeps, and the words that a request asks about.
pub(super) struct Question {
    latest: Latest,
    sweep_interval: Duration,
    judged: Vec<Judged>,
    words: Vec<String>,
    book: Arc<JobBook>,
    /// The `job` parameter.
    job: Option<String>,
    /// The `since` parameter.
    since: Option<String>,
}

impl Question {
    /// `parameters` may have `match` several times.
    pub fn new(
        latest: Latest,
        sweep_interval: Duration,
        book: Arc<JobBook>,
        parameters: Vec<(String, String)>,
    ) -> Self {
        let judged = latest.values().map(|published| published.judged());
        let value_of = |name: &str| {
            let (_, value) = parameters.iter().find(|(key, _)| key == name)?;
            Some(value.clone())
        };
        let job = value_of("job");
        let since = value_of("since");
        let matches = parameters.into_iter().filter(|(key, _)| key == "match");
        Self {
            judged: judged.collect(),
            book,
            job,
            since,
            words: matches
                .map(|(_, word)| word)
                .filter(|word| !word.is_empty())
                .collect(),
            latest,
            sweep_interval,
        }
    }

    pub fn verdict(&self) -> Response {
        if let Some(id) = &self.job {
            return self.verdict_on_job(id);
        }
        if self.words.is_empty() {
            let verdict = verdict_of(&self.latest, self.sweep_interval);
            return Json(Verdict {
                jobs_gap: self.book.gap(),
                ..verdict
            })
            .into_response();
        }
        let staleness = self.staleness();
        let verdict = match Directory::of_judged(&self.judged).select(&self.words) {
            Ok(selection) => verdict_about(&self.judged, &selection, &self.words),
            Err(error) if staleness.is_none() => return refusal(&error),
            // The host may be unknown only because there has been no sweep yet.
            Err(_) => Verdict::merge([].iter(), None),
        };
        Json(Verdict {
            about: self.words.clone(),
            jobs_gap: self.book.gap(),
            ..Verdict::merge([verdict].iter(), staleness)
        })
        .into_response()
    }

    pub fn list(&self, listing: Listing) -> Response {
        if self.words.is_empty() {
            return self.respond(
                inventory::list(&self.judged, listing, None).with_jobs(self.running_jobs()),
            );
        }
        match self.select() {
            Ok(selection) => self.respond(
                inventory::list(&self.judged, listing, Some(&selection))
                    .with_jobs(self.running_jobs()),
            ),
            Err(error) => self.refuse(&error),
        }
    }

    pub fn show(&self, events: Option<Vec<LoggedEvent>>) -> Response {
        match self.select() {
            Ok(selection) => self.respond(
                inventory::show(&self.judged, &selection, events).with_jobs(self.running_jobs()),
            ),
            Err(error) => self.refuse(&error),
        }
    }

    pub fn jobs(&self) -> Response {
        let since = match self
            .since
            .as_deref()
            .map(str::parse::<Retention>)
            .transpose()
        {
            Ok(age) => age.map(|age| {
                Timestamp::now()
                    .checked_sub(age.get())
                    .unwrap_or(Timestamp::UNIX_EPOCH)
            }),
            Err(advice) => {
                return error_response(StatusCode::BAD_REQUEST, &format!("for `since`, {advice}"));
            }
        };
        let staleness = self.staleness();
        let query = JobQuery {
            since,
            words: &self.words,
            staleness: staleness.as_deref(),
        };
        let table = match self.book.table(&query) {
            Ok(table) => table,
            Err(error) => {
                return error_response(StatusCode::SERVICE_UNAVAILABLE, &format!("{error:#}"));
            }
        };
        match list_jobs(&self.judged, table, &self.words) {
            Ok(answer) => self.respond(answer),
            Err(error) => self.refuse(&error),
        }
    }

    fn verdict_on_job(&self, id: &str) -> Response {
        match self.book.report(id, self.staleness().as_deref()) {
            Ok(Some(report)) => Json(report).into_response(),
            Ok(None) => error_response(StatusCode::NOT_FOUND, &self.book.words_on_unknown(id)),
            Err(error) => error_response(StatusCode::SERVICE_UNAVAILABLE, &format!("{error:#}")),
        }
    }

    fn running_jobs(&self) -> Option<JobTable> {
        self.book.table_of_running(self.staleness().as_deref())
    }

    fn select(&self) -> Result<Selection, SelectError> {
        let fabrics = self.judged.iter().map(|judged| &*judged.fabric);
        Directory::of(fabrics).select(&self.words)
    }

    fn staleness(&self) -> Option<String> {
        Staleness::of(&self.latest, self.sweep_interval).map(|reason| reason.to_string())
    }

    fn respond<T: serde::Serialize>(&self, mut answer: Answer<T>) -> Response {
        answer.warnings.extend(self.staleness());
        Json(answer).into_response()
    }

    fn refuse(&self, error: &SelectError) -> Response {
        match self.staleness() {
            Some(reason) => error_response(
                StatusCode::SERVICE_UNAVAILABLE,
                &format!("{reason}; {error}"),
            ),
            None => refusal(error),
        }
    }
}

pub(super) fn refusal(error: &SelectError) -> Response {
    let status = match error {
        SelectError::NoSuchNode { .. }
        | SelectError::NoSuchPort { .. }
        | SelectError::NoSuchJob { .. }
        | SelectError::NoSuchAdapter { .. } => StatusCode::NOT_FOUND,
        _ => StatusCode::BAD_REQUEST,
    };
    error_response(status, &error.to_string())
}

fn error_response(status: StatusCode, error: &str) -> Response {
    (
        status,
        Json(serde_json::json!({"schema": 1, "error": error})),
    )
        .into_response()
}

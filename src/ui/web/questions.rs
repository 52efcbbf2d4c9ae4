//! The routes that take `?match=WHAT`: the lists, one thing's details, and the verdict on some hosts.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Context;
use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;

use super::query_string::{BadParameter, QueryString};
use crate::{
    input::Moment,
    model::{
        JobTable, Judged, Verdict,
        inventory::Answer,
        plant::{Directory, SelectError, Selection},
    },
    output::writer::{Latest, Staleness, verdict_of},
    query::{
        AskedPeriod, BadPeriod,
        audit::{self, NotTwoHosts},
        inventory::{self, Listing},
        jobs::list_jobs,
        verdict_about,
    },
    state::{
        CablingCache,
        jobs::{JobBook, JobQuery, RunChoice},
        silences,
    },
    ui::view::{Archive, details},
};

/// The latest sweeps, and the words that a request asks about.
pub(super) struct Question {
    latest: Latest,
    sweep_interval: Duration,
    judged: Vec<Judged>,
    words: Vec<String>,
    book: Arc<JobBook>,
    /// The daemon's state directory.
    directory: Option<PathBuf>,
    cabling: Arc<CablingCache>,
    parameters: QueryString,
}

impl Question {
    /// `parameters` may have `match` several times.
    pub fn new(
        latest: Latest,
        sweep_interval: Duration,
        book: Arc<JobBook>,
        directory: Option<PathBuf>,
        cabling: Arc<CablingCache>,
        parameters: QueryString,
    ) -> Result<Self, SelectError> {
        let latest = latest.only(parameters.value("fabric"))?;
        Ok(Self {
            judged: latest
                .values()
                .map(|published| published.judged())
                .collect(),
            words: parameters.words(),
            book,
            directory,
            cabling,
            parameters,
            latest,
            sweep_interval,
        })
    }

    /// `None` for a question about the present.
    fn period(&self) -> anyhow::Result<Option<AskedPeriod>> {
        let [since, until, at] = ["since", "until", "at"].map(|key| self.parameters.parsed(key));
        Ok(AskedPeriod::of_verdict(
            since?,
            until?,
            at?,
            &jiff::ZonedDateTime::now(),
        )?)
    }

    fn verdict_on_period(&self, asked: AskedPeriod) -> anyhow::Result<Response> {
        let archive = Archive {
            directory: self.directory.as_deref().context("no state is kept")?,
            fabric: self.parameters.value("fabric"),
            now: Timestamp::now(),
            cabling: &self.cabling,
        };
        Ok(match self.parameters.value("job") {
            Some(word) => Json(archive.job(&self.book, word, asked)?).into_response(),
            None => Json(archive.verdict(&self.words, asked)?).into_response(),
        })
    }

    pub fn silences(&self) -> Response {
        let directory = self.directory.as_deref().context("no state is kept");
        match directory.and_then(silences::read) {
            Ok(file) => Json(file.current(Timestamp::now())).into_response(),
            Err(error) => failure(&error),
        }
    }

    pub fn verdict(&self) -> Response {
        let answer =
            self.period()
                .and_then(|period| match (period, self.parameters.value("job")) {
                    (Some(asked), _) => self.verdict_on_period(asked),
                    (None, Some(word)) => self.verdict_on_job(word),
                    (None, None) => Ok(self.present_verdict()),
                });
        answer.unwrap_or_else(|error| failure(&error))
    }

    fn present_verdict(&self) -> Response {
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

    pub fn audit(&self) -> Response {
        match audit::report(&self.judged, &self.words, self.staleness()) {
            Ok(report) => Json(report).into_response(),
            Err(error) => failure(&error),
        }
    }

    pub fn list(&self, listing: Listing) -> Response {
        let only_unfit = match self.parameters.parsed::<bool>("unfit") {
            Ok(unfit) => unfit == Some(true) && listing == Listing::Hosts,
            Err(error) => return failure(&error.into()),
        };
        let selection = match (!self.words.is_empty()).then(|| self.select()).transpose() {
            Ok(selection) => selection,
            Err(error) => return self.refuse(&error),
        };
        let answer = match only_unfit {
            true => inventory::list_unfit(&self.judged, selection.as_ref()),
            false => inventory::list(&self.judged, listing, selection.as_ref()),
        };
        self.respond(answer.with_jobs(self.running_jobs()))
    }

    pub fn show(&self) -> Response {
        match details(&self.judged, &self.words, self.directory.as_deref()) {
            Ok(answer) => self.respond(answer.with_jobs(self.running_jobs())),
            Err(error) => self.refuse(&error),
        }
    }

    pub fn jobs(&self) -> Response {
        let since = match self.parameters.parsed::<Moment>("since") {
            Ok(since) => since.map(|it| it.at_present(&jiff::ZonedDateTime::now())),
            Err(error) => return failure(&error.into()),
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

    fn verdict_on_job(&self, word: &str) -> anyhow::Result<Response> {
        let choice = self
            .parameters
            .parsed("run")?
            .map_or(RunChoice::Last, RunChoice::Number);
        Ok(
            match self
                .book
                .report_on_run(word, choice, self.staleness().as_deref())?
            {
                Some(report) => Json(report).into_response(),
                None => error_response(StatusCode::NOT_FOUND, &self.book.words_on_unknown(word)),
            },
        )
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
        | SelectError::NoSuchRun { .. }
        | SelectError::NoSuchFabric { .. }
        | SelectError::NoSuchAdapter { .. } => StatusCode::NOT_FOUND,
        _ => StatusCode::BAD_REQUEST,
    };
    error_response(status, &error.to_string())
}

pub(super) fn failure(error: &anyhow::Error) -> Response {
    if let Some(error) = error.downcast_ref() {
        return refusal(error);
    }
    let status =
        if error.is::<BadParameter>() || error.is::<BadPeriod>() || error.is::<NotTwoHosts>() {
            StatusCode::BAD_REQUEST
        } else {
            StatusCode::SERVICE_UNAVAILABLE
        };
    error_response(status, &format!("{error:#}"))
}

pub(super) fn error_response(status: StatusCode, error: &str) -> Response {
    (
        status,
        Json(serde_json::json!({"schema": 1, "error": error})),
    )
        .into_response()
}

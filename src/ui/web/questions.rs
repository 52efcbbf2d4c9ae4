//! The routes that take `?match=WHAT`: the lists, one thing's details, and the verdict on some hosts.

use std::time::Duration;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};

use crate::{
    analysis::{
        Directory, SelectError, Selection,
        inventory::{self, Listing},
        verdict_about,
    },
    model::{Judged, LoggedEvent, Verdict, inventory::Answer},
    output::writer::{Latest, Staleness, verdict_of},
};

/// The latest sweeps, and the words that a request asks about.
pub(super) struct Question {
    latest: Latest,
    sweep_interval: Duration,
    judged: Vec<Judged>,
    words: Vec<String>,
}

impl Question {
    /// `parameters` may have `match` several times.
    pub fn new(
        latest: Latest,
        sweep_interval: Duration,
        parameters: Vec<(String, String)>,
    ) -> Self {
        let judged = latest.values().map(|published| Judged {
            fabric: published.fabric.clone(),
            verdict: published.verdict.clone(),
        });
        let matches = parameters.into_iter().filter(|(key, _)| key == "match");
        Self {
            judged: judged.collect(),
            words: matches
                .map(|(_, word)| word)
                .filter(|word| !word.is_empty())
                .collect(),
            latest,
            sweep_interval,
        }
    }

    pub fn verdict(&self) -> Response {
        if self.words.is_empty() {
            return Json(verdict_of(&self.latest, self.sweep_interval)).into_response();
        }
        let staleness = self.staleness();
        let verdict = match self.select() {
            Ok(selection) => verdict_about(&self.judged, &selection, &self.words),
            Err(error) if staleness.is_none() => return refusal(&error),
            // The host may be unknown only because there has been no sweep yet.
            Err(_) => Verdict::merge([].iter(), None),
        };
        Json(Verdict {
            about: self.words.clone(),
            ..Verdict::merge([verdict].iter(), staleness)
        })
        .into_response()
    }

    pub fn list(&self, listing: Listing) -> Response {
        if self.words.is_empty() {
            return self.respond(inventory::list(&self.judged, listing, None));
        }
        match self.select() {
            Ok(selection) => self.respond(inventory::list(&self.judged, listing, Some(&selection))),
            Err(error) => self.refuse(&error),
        }
    }

    pub fn show(&self, events: Option<Vec<LoggedEvent>>) -> Response {
        match self.select() {
            Ok(selection) => self.respond(inventory::show(&self.judged, &selection, events)),
            Err(error) => self.refuse(&error),
        }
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

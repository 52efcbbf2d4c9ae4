//! What each path answers.

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::get,
};
use tokio::sync::Semaphore;
use tower_http::{CompressionLevel, compression::CompressionLayer};

use super::{
    auth::{self, Doorkeeper},
    page,
    stream::streamed,
};
use crate::{
    input::values::Retention,
    model::Verdict,
    output::{
        format::{PrometheusOptions, Snapshot, host_name, json, prometheus},
        writer::{BoardReader, WriterHealth, staleness, verdict_of},
    },
    state::{history::History, read_events},
    ui::{
        view::{self, Views},
        web::HttpConfig,
    },
};

/// Each holds a thread and a snapshot until its client has read it all.
const RENDERS_AT_ONCE: usize = 8;

/// What the routes read.
#[derive(Clone)]
pub(crate) struct Feed {
    pub board: BoardReader,
    pub writers: Vec<Arc<WriterHealth>>,
    pub http: HttpConfig,
    pub prometheus: PrometheusOptions,
    pub sweep_interval: Duration,
    pub history: Arc<History>,
}

struct Shared {
    feed: Feed,
    renders: Arc<Semaphore>,
    views: Views,
    /// One at a time, so that any number of open pages leaves the sweeps a processor.
    viewing: Arc<Semaphore>,
}

pub(super) fn router(feed: Feed, keeper: Doorkeeper) -> Router {
    let views = Views::new(
        feed.board.clone(),
        feed.history.clone(),
        feed.sweep_interval,
    );
    page::router()
        .route("/ui/{view}", get(view))
        .route("/metrics", get(metrics))
        .route("/api/v1/fabrics", get(fabrics))
        .route("/api/v1/findings", get(findings))
        .route("/api/v1/events", get(events))
        .layer(middleware::from_fn_with_state(
            Arc::new(keeper),
            auth::check,
        ))
        // It tells nothing of the fabric, and load balancers have no credentials.
        .route("/healthz", get(health))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(middleware::map_response(async |mut response: Response| {
            response.headers_mut().insert(
                header::X_CONTENT_TYPE_OPTIONS,
                HeaderValue::from_static("nosniff"),
            );
            response.headers_mut().insert(
                header::CONTENT_SECURITY_POLICY,
                HeaderValue::from_static(page::CONTENT_SECURITY_POLICY),
            );
            response
        }))
        .with_state(Arc::new(Shared {
            feed,
            views,
            viewing: Arc::new(Semaphore::new(1)),
            renders: Arc::new(Semaphore::new(RENDERS_AT_ONCE)),
        }))
}

async fn render(
    shared: Arc<Shared>,
    content_type: &'static str,
    write: fn(&Snapshot, &Feed, &mut dyn Write) -> io::Result<()>,
) -> Response {
    let turn = tokio::time::timeout(
        shared.feed.http.client_timeout.0,
        shared.renders.clone().acquire_owned(),
    );
    let Ok(Ok(permit)) = turn.await else {
        return (
            StatusCode::SERVICE_UNAVAILABLE,
            [(header::RETRY_AFTER, "5")],
            "too many requests at once\n",
        )
            .into_response();
    };
    let body = streamed(move |out| {
        let (_permit, board) = (permit, shared.feed.board.borrow().clone());
        write(
            &Snapshot::new(
                &host_name(),
                board.values().map(|published| &*published.fabric),
            ),
            &shared.feed,
            out,
        )
    });
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

async fn metrics(State(shared): State<Arc<Shared>>) -> Response {
    render(shared, prometheus::CONTENT_TYPE, |snapshot, feed, out| {
        let writers: Vec<_> = feed.writers.iter().map(|health| health.counts()).collect();
        prometheus::write(snapshot, &feed.prometheus, Some(&writers), out)
    })
    .await
}

async fn fabrics(State(shared): State<Arc<Shared>>) -> Response {
    render(shared, "application/json", |snapshot, _, out| {
        json::write(snapshot, out)
    })
    .await
}

async fn view(
    State(shared): State<Arc<Shared>>,
    Path(name): Path<String>,
    Query(query): Query<view::Query>,
) -> Response {
    let turn = shared.viewing.clone().acquire_owned().await;
    let answer = tokio::task::spawn_blocking(move || {
        (
            Json(shared.views.answer(&name, &query)).into_response(),
            turn,
        )
            .0
    });
    answer
        .await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn findings(State(shared): State<Arc<Shared>>) -> Json<Verdict> {
    Json(verdict_of(
        &shared.feed.board.borrow().clone(),
        shared.feed.sweep_interval,
    ))
}

#[derive(serde::Deserialize)]
struct EventsQuery {
    since: Option<Retention>,
    limit: Option<usize>,
}

async fn events(State(shared): State<Arc<Shared>>, Query(query): Query<EventsQuery>) -> Response {
    let age = query
        .since
        .map_or(Duration::from_secs(24 * 3600), |since| since.0);
    let read = move || {
        shared
            .feed
            .history
            .directory
            .as_deref()
            .map_or(Ok(Vec::new()), |directory| {
                read_events(directory, age, query.limit.unwrap_or(usize::MAX))
            })
    };
    match tokio::task::spawn_blocking(read).await {
        Ok(Ok(events)) => Json(serde_json::json!({"schema": 1, "events": events})).into_response(),
        _ => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the state cannot be read; see the log\n",
        )
            .into_response(),
    }
}

async fn health(State(shared): State<Arc<Shared>>) -> (StatusCode, String) {
    match staleness(&shared.feed.board.borrow(), shared.feed.sweep_interval) {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")),
    }
}

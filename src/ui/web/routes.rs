//! What each path answers. Those under `/ui/` and `/page/` are private to the page and `top`.

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::{MethodRouter, get, post},
};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::{sync::Semaphore, task::spawn_blocking, time::timeout};
use tower_http::{CompressionLevel, compression::CompressionLayer};

use super::{
    auth::{Credentials, require_credentials, require_operator},
    changes::take_change,
    config::HttpConfig,
    log, openapi, page,
    query_string::QueryString,
    questions::{Question, failure, refusal},
    stream::Streams,
};
use crate::{
    model::plant::SelectError,
    output::{
        format::{
            PrometheusOptions, Snapshot, host_name, json,
            prometheus::{self, JudgedFabric},
        },
        writer::{Latest, LatestReader, Staleness, WriterHealth},
    },
    query::inventory::Listing,
    state::{history::History, jobs::JobBook},
    ui::view::{self, Views},
};

/// Each holds a thread and a snapshot until its client has read it all.
const SNAPSHOTS_AT_ONCE: usize = 8;
/// So that any number of open pages leaves the sweeps a processor.
const VIEWS_AT_ONCE: usize = 1;
/// Each surveys a whole fabric, and the prologs of a large job all ask at once.
const QUESTIONS_AT_ONCE: usize = 2;
const RETRY_AFTER_SECONDS: &str = "5";

/// What the routes read.
#[derive(Clone)]
pub(crate) struct Feed {
    /// The latest sweep of each fabric.
    pub latest: LatestReader,
    pub writers: Vec<Arc<WriterHealth>>,
    pub http: HttpConfig,
    pub prometheus: PrometheusOptions,
    pub sweep_interval: Duration,
    pub history: Arc<History>,
    pub jobs: Arc<JobBook>,
    /// What takes the changes.
    pub state: Arc<Mutex<crate::state::State>>,
}

/// What every request's handler shares.
struct Shared {
    feed: Feed,
    views: Views,
    streams: Streams,
    view_permits: Arc<Semaphore>,
    question_permits: Arc<Semaphore>,
}

/// The same routes, behind each of three guards.
pub(super) struct Routers {
    /// By the credentials of `[http]`.
    pub network: Router,
    /// These two leave it to their sockets' permissions.
    pub questions: Router,
    pub changes: Router,
}

pub(super) fn routers(feed: Feed, credentials: Credentials) -> Routers {
    let shared = Shared {
        views: Views::new(view::Sources {
            latest: feed.latest.clone(),
            history: feed.history.clone(),
            jobs: feed.jobs.clone(),
            writers: feed.writers.clone(),
            interval: feed.sweep_interval,
        }),
        feed,
        streams: Streams::new(SNAPSHOTS_AT_ONCE),
        view_permits: Arc::new(Semaphore::new(VIEWS_AT_ONCE)),
        question_permits: Arc::new(Semaphore::new(QUESTIONS_AT_ONCE)),
    };
    let shared = Arc::new(shared);
    let credentials = Arc::new(credentials);
    let for_readers = middleware::from_fn_with_state(credentials.clone(), require_credentials);
    let for_operator = middleware::from_fn_with_state(credentials, require_operator);
    let changes = || Router::new().route("/api/v1/changes", post(change));
    let network = questions()
        .layer(for_readers)
        .merge(changes().route_layer(for_operator));
    Routers {
        network: finished(network, &shared),
        questions: finished(questions(), &shared),
        changes: finished(questions().merge(changes()), &shared),
    }
}

fn questions() -> Router<Arc<Shared>> {
    page::router()
        .route("/ui/csv/{view}", get(view_as_csv))
        .route("/ui/{view}", get(view))
        .route("/metrics", get(metrics))
        .route("/api/v1/fabrics", get(fabrics))
        .route("/api/v1/findings", get(findings))
        .route("/api/v1/audit", get(audit))
        .route("/api/v1/events", get(events))
        .route("/api/v1/hosts", list(Listing::Hosts))
        .route("/api/v1/switches", list(Listing::Switches))
        .route("/api/v1/cables", list(Listing::Cables))
        .route("/api/v1/repairs", list(Listing::Repairs))
        .route("/api/v1/jobs", get(jobs))
        .route("/ui/show", get(show))
        .route(
            "/api/v1/openapi.json",
            get(async || Json(openapi::document())),
        )
        .route("/api/v1/silences", get(silences))
}

fn finished(routes: Router<Arc<Shared>>, shared: &Arc<Shared>) -> Router {
    let routes = routes
        // It tells nothing of the fabric, and load balancers have no credentials.
        .route("/healthz", get(health))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(middleware::map_response(add_security_headers))
        .with_state(shared.clone());
    Router::new()
        .fallback_service(routes)
        .layer(middleware::map_request(merge_leading_slashes))
}

/// A proxy that maps `/ibmon` to `/` passes `/ibmon/metrics` on as `//metrics`.
async fn merge_leading_slashes(mut request: axum::extract::Request) -> axum::extract::Request {
    if let Some(path) = request.uri().path_and_query()
        && path.as_str().starts_with("//")
        && let Ok(merged) = format!("/{}", path.as_str().trim_start_matches('/')).parse()
    {
        *request.uri_mut() = merged;
    }
    request
}

async fn add_security_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    headers.insert(
        header::CONTENT_SECURITY_POLICY,
        HeaderValue::from_static(page::CONTENT_SECURITY_POLICY),
    );
    response
}

async fn metrics(State(shared): State<Arc<Shared>>, headers: HeaderMap) -> Response {
    // Prometheus and its like send this. A textfile or a Pushgateway would refuse timestamps.
    let is_scraper = headers.contains_key("x-prometheus-scrape-timeout-seconds");
    stream_snapshot(
        shared,
        prometheus::CONTENT_TYPE,
        move |latest, feed, out| {
            let mut judged = Vec::new();
            for published in latest.values() {
                judged.push(JudgedFabric {
                    fabric: &published.fabric,
                    verdict: &published.verdict,
                });
            }
            let writers: Vec<_> = feed.writers.iter().map(|health| health.counts()).collect();
            let options = PrometheusOptions {
                timestamps: feed.prometheus.timestamps && is_scraper,
                ..feed.prometheus.clone()
            };
            let staleness =
                Staleness::of(latest, feed.sweep_interval).map(|reason| reason.to_string());
            let jobs = feed.jobs.table_of_running(staleness.as_deref());
            prometheus::write_scrape(&judged, &writers, jobs.as_ref(), &options, out)
        },
    )
    .await
}

/// The parameter that narrows a route to one fabric.
#[derive(Deserialize)]
struct OneFabric {
    fabric: Option<String>,
}

impl Shared {
    fn latest(&self, fabric: Option<&str>) -> Result<Latest, SelectError> {
        self.feed.latest.borrow().clone().only(fabric)
    }
}

async fn fabrics(State(shared): State<Arc<Shared>>, Query(only): Query<OneFabric>) -> Response {
    if let Err(error) = shared.latest(only.fabric.as_deref()) {
        return refusal(&error);
    }
    stream_snapshot(shared, "application/json", move |latest, _feed, out| {
        let fabrics = latest.values().map(|published| &*published.fabric);
        let asked = fabrics.filter(|it| only.fabric.as_ref().is_none_or(|name| it.name == *name));
        json::write(&Snapshot::new(&host_name(), asked), out)
    })
    .await
}

async fn change(State(shared): State<Arc<Shared>>, body: axum::body::Bytes) -> Response {
    take_change(shared.feed.state.clone(), shared.feed.latest.clone(), body).await
}

async fn silences(State(shared): State<Arc<Shared>>, parameters: Parameters) -> Response {
    ask(shared, parameters, Question::silences).await
}

/// Sends the latest sweeps as `write` formats them, or 503 if too many others are being sent.
async fn stream_snapshot(
    shared: Arc<Shared>,
    content_type: &'static str,
    write: impl FnOnce(&Latest, &Feed, &mut dyn Write) -> io::Result<()> + Send + 'static,
) -> Response {
    let longest_wait = shared.feed.http.client_timeout.get();
    let Ok(slot) = timeout(longest_wait, shared.streams.slot()).await else {
        let headers = [(header::RETRY_AFTER, RETRY_AFTER_SECONDS)];
        let body = "too many requests at once\n";
        return (StatusCode::SERVICE_UNAVAILABLE, headers, body).into_response();
    };
    let body = slot.stream(move |out| {
        let latest = shared.feed.latest.borrow().clone();
        write(&latest, &shared.feed, out)
    });
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

/// The page's own `fabric` picks the one to draw, and hides no other's findings.
#[derive(Deserialize)]
struct OnlyFabric {
    only: Option<String>,
}

async fn view(
    State(shared): State<Arc<Shared>>,
    Path(name): Path<String>,
    Query(query): Query<view::Query>,
    Query(OnlyFabric { only }): Query<OnlyFabric>,
) -> Response {
    let latest = match shared.latest(only.as_deref()) {
        Ok(latest) => latest,
        Err(error) => return refusal(&error),
    };
    with_views(shared, move |views| {
        Json(views.of(latest).answer(&name, &query)).into_response()
    })
    .await
}

async fn view_as_csv(
    State(shared): State<Arc<Shared>>,
    Path(name): Path<String>,
    Query(query): Query<view::Query>,
) -> Response {
    with_views(shared, move |views| {
        let mut body = Vec::new();
        match views.write_csv(&name, &query, &mut body) {
            Some(Ok(())) => {
                ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], body).into_response()
            }
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    })
    .await
}

async fn with_views(
    shared: Arc<Shared>,
    answer: impl FnOnce(&Views) -> Response + Send + 'static,
) -> Response {
    let permit = shared.view_permits.clone().acquire_owned().await;
    let work = spawn_blocking(move || {
        let _held_until_done = permit;
        answer(&shared.views)
    });
    work.await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// A query string in which a key may be repeated.
type Parameters = Query<Vec<(String, String)>>;

async fn findings(State(shared): State<Arc<Shared>>, parameters: Parameters) -> Response {
    ask(shared, parameters, Question::verdict).await
}

async fn audit(State(shared): State<Arc<Shared>>, parameters: Parameters) -> Response {
    ask(shared, parameters, Question::audit).await
}

async fn jobs(State(shared): State<Arc<Shared>>, parameters: Parameters) -> Response {
    ask(shared, parameters, Question::jobs).await
}

fn list(listing: Listing) -> MethodRouter<Arc<Shared>> {
    get(move |State(shared), parameters| {
        ask(shared, parameters, move |question| question.list(listing))
    })
}

async fn show(State(shared): State<Arc<Shared>>, parameters: Parameters) -> Response {
    ask(shared, parameters, Question::show).await
}

async fn ask(
    shared: Arc<Shared>,
    Query(parameters): Parameters,
    answer: impl FnOnce(&Question) -> Response + Send + 'static,
) -> Response {
    let permit = shared.question_permits.clone().acquire_owned().await;
    let work = spawn_blocking(move || {
        let _held_until_done = permit;
        let feed = &shared.feed;
        let latest = feed.latest.borrow().clone();
        let directory = feed.history.directory.clone();
        match Question::new(
            latest,
            feed.sweep_interval,
            feed.jobs.clone(),
            directory,
            shared.views.cabling.clone(),
            QueryString(parameters),
        ) {
            Ok(question) => answer(&question),
            Err(error) => refusal(&error),
        }
    });
    match work.await {
        Ok(response) => response,
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

async fn events(State(shared): State<Arc<Shared>>, Query(parameters): Parameters) -> Response {
    let directory = shared.feed.history.directory.clone();
    let permit = shared.question_permits.clone().acquire_owned().await;
    let work = spawn_blocking(move || {
        let _held_until_done = permit;
        log::answer(directory.as_deref(), &QueryString(parameters))
    });
    match work.await {
        Ok(Ok(log::Answer::Ranking(ranking))) => Json(ranking).into_response(),
        Ok(Ok(log::Answer::Events(events))) => {
            let write = |_: &Latest, _: &Feed, out: &mut dyn Write| log::write_events(events, out);
            stream_snapshot(shared, "application/json", write).await
        }
        Ok(Err(error)) => failure(&error),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

async fn health(State(shared): State<Arc<Shared>>, Query(only): Query<OneFabric>) -> Response {
    let trouble = match shared.latest(only.fabric.as_deref()) {
        Ok(latest) => Staleness::of(&latest, shared.feed.sweep_interval).map(|it| it.to_string()),
        // The names of its fabrics are not for those without credentials.
        Err(_) => Some("it has no such fabric".to_owned()),
    };
    match trouble {
        None => "ok\n".into_response(),
        Some(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")).into_response(),
    }
}

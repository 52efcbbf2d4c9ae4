//! Serves the web page's files, which are built into the program just as they are in `page/`.

use axum::{Router, http::header, routing::get};

/// Nothing from anywhere else, and nothing inline but the one script in `index.html`.
pub(super) const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; \
    script-src 'self' 'sha256-oy6NZRFNXVNzXey+5duVoJMngmSXxUDsgNzJkm9inUE='; \
    style-src 'self'; \
    img-src 'self'; \
    connect-src 'self'; \
    base-uri 'none'; \
    form-action 'none'; \
    frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const HTML: &str = "text/html; charset=utf-8";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SVG: &str = "image/svg+xml";

struct File {
    path: &'static str,
    content_type: &'static str,
    text: &'static str,
}

/// The file of that name in `page/`, served under `/page/`.
macro_rules! page_file {
    ($name:literal, $content_type:expr) => {
        File {
            path: concat!("/page/", $name),
            content_type: $content_type,
            text: include_str!(concat!("page/", $name)),
        }
    };
}

const FILES: &[File] = &[
    File {
        path: "/",
        content_type: HTML,
        text: include_str!("page/index.html"),
    },
    page_file!("icon.svg", SVG),
    page_file!("style.css", CSS),
    page_file!("api.js", JAVASCRIPT),
    page_file!("app.js", JAVASCRIPT),
    page_file!("audit.js", JAVASCRIPT),
    page_file!("bundle-panel.js", JAVASCRIPT),
    page_file!("camera.js", JAVASCRIPT),
    page_file!("chart.js", JAVASCRIPT),
    page_file!("colours.js", JAVASCRIPT),
    page_file!("command.js", JAVASCRIPT),
    page_file!("controls.js", JAVASCRIPT),
    page_file!("dom.js", JAVASCRIPT),
    page_file!("events.js", JAVASCRIPT),
    page_file!("findings-panel.js", JAVASCRIPT),
    page_file!("findings.js", JAVASCRIPT),
    page_file!("geometry.js", JAVASCRIPT),
    page_file!("grid.js", JAVASCRIPT),
    page_file!("host-panel.js", JAVASCRIPT),
    page_file!("job-panel.js", JAVASCRIPT),
    page_file!("link-panel.js", JAVASCRIPT),
    page_file!("links.js", JAVASCRIPT),
    page_file!("list-view.js", JAVASCRIPT),
    page_file!("lists.js", JAVASCRIPT),
    page_file!("map-input.js", JAVASCRIPT),
    page_file!("map-targets.js", JAVASCRIPT),
    page_file!("map.js", JAVASCRIPT),
    page_file!("node-panel.js", JAVASCRIPT),
    page_file!("paint.js", JAVASCRIPT),
    page_file!("panel.js", JAVASCRIPT),
    page_file!("period.js", JAVASCRIPT),
    page_file!("record-panel.js", JAVASCRIPT),
    page_file!("repairs.js", JAVASCRIPT),
    page_file!("route.js", JAVASCRIPT),
    page_file!("search.js", JAVASCRIPT),
    page_file!("selection.js", JAVASCRIPT),
    page_file!("summary.js", JAVASCRIPT),
    page_file!("timeline.js", JAVASCRIPT),
    page_file!("widgets.js", JAVASCRIPT),
    page_file!("words.js", JAVASCRIPT),
];

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let mut router = Router::new();
    for file in FILES {
        let headers = [
            (header::CONTENT_TYPE, file.content_type),
            // Else a browser could keep the last release's page after an upgrade.
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router = router.route(file.path, get((headers, file.text)));
    }
    router
}

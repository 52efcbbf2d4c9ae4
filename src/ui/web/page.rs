//! The web page's files, as they are in `page/`.

use axum::{Router, http::header, routing::get};

/// No inline script or style, and nothing from anywhere else.
pub(super) const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! files {
    ($($kind:literal: $($name:literal)+;)+) => {
        &[$($((concat!("/page/", $name), $kind, include_str!(concat!("page/", $name)))),+),+]
    };
}

const FILES: &[(&str, &str, &str)] = files! {
    "text/javascript; charset=utf-8": "app.js" "api.js" "chart.js" "dom.js" "lists.js" "map.js" "paint.js" "panel.js" "route.js" "search.js";
    "text/css; charset=utf-8": "style.css";
    "image/svg+xml": "icon.svg";
};

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let index = (
        "/",
        "text/html; charset=utf-8",
        include_str!("page/index.html"),
    );
    FILES
        .iter()
        .copied()
        .chain([index])
        .fold(Router::new(), |router, (path, kind, text)| {
            router.route(
                path,
                get((
                    [
                        (header::CONTENT_TYPE, kind),
                        (header::CACHE_CONTROL, "no-cache"),
                    ],
                    text,
                )),
            )
        })
}

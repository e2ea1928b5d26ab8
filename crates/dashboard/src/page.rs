//! The page's files, which are part of the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! own {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../page/", $name)))),*] };
}

/// A file of the npm package whose folder this variable names.
macro_rules! npm {
    ($package:literal, $file:literal) => {
        include_str!(concat!(
            env!(
                $package,
                "Run `make build`, which fetches the page's libraries; see docs/setup.md."
            ),
            "/",
            $file
        ))
    };
}

pub fn routes() -> Router {
    let own = own![
        "style.css",
        "board.js",
        "chart.js",
        "charts.js",
        "compare.js",
        "curves.js",
        "dom.js",
        "feed.js",
        "gestures.js",
        "groups.js",
        "inspect.js",
        "main.js",
        "notation.js",
        "play.js",
        "series.js",
        "summary.js"
    ];
    let others = [
        ("", include_str!("../page/index.html")),
        ("uplot.js", npm!("UPLOT", "dist/uPlot.iife.min.js")),
        ("uplot.css", npm!("UPLOT", "dist/uPlot.min.css")),
        ("chessground.js", npm!("CHESSGROUND", "dist/chessground.min.js")),
        (
            "chessground.css",
            concat!(
                npm!("CHESSGROUND", "assets/chessground.base.css"),
                npm!("CHESSGROUND", "assets/chessground.brown.css"),
                npm!("CHESSGROUND", "assets/chessground.cburnett.css")
            ),
        ),
    ];
    own.into_iter().chain(others).fold(Router::new(), |routes, (name, text)| {
        let kind = match name.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => "text/html; charset=utf-8",
        };
        routes.route(&format!("/{name}"), get(async move || ([(CONTENT_TYPE, kind)], text)))
    })
}

//! The page's files, which are part of the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! own {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../page/", $name)))),*] };
}

macro_rules! uplot {
    ($name:literal) => {
        include_str!(concat!(
            env!(
                "UPLOT",
                "UPLOT is not set. Run `make build`, or set it to the folder of npm's uplot 1.6.32."
            ),
            "/dist/",
            $name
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
        "inspect.js",
        "main.js",
        "play.js",
        "series.js",
        "summary.js"
    ];
    let others = [
        ("", include_str!("../page/index.html")),
        ("uplot.js", uplot!("uPlot.iife.min.js")),
        ("uplot.css", uplot!("uPlot.min.css")),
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

//! The help text of each metric. It is read from the manual's tables, so that the two cannot differ.

const MANUAL: &str = include_str!("../../../docs/metrics.md");

pub fn describe_all() {
    let rows = MANUAL
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.strip_suffix(" |")?.split_once("` | "));
    for (name, help) in rows {
        if name.ends_with("_total") {
            metrics::describe_counter!(name, help);
        } else {
            metrics::describe_gauge!(name, help);
        }
    }
}

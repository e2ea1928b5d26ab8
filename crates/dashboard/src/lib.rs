//! Read-only HTTP routes of a run.

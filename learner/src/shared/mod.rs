//! What the training thread and the connections both use. It is behind a lock, or never changes.

pub mod actor_setup;
pub mod dashboard_samples;
pub mod dispatcher;
pub mod evaluation;
pub mod publisher;
pub mod rewards;
mod scheduler;
pub mod scored_rows;
pub mod start_positions;
pub mod sync;
pub mod workers;

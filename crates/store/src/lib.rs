//! The run directory: checkpoints, evaluations and metric history.

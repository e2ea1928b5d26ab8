//! The `outply` binary as users meet it: real processes, sockets, Stockfish and libtorch.
//!
//! Tests that need root, `../shared/data` or a large third-party server are ignored unless asked for.

mod access;
mod cases;
mod chaos;
mod checkpoints;
mod dashboard;
mod data;
mod deterministic;
mod engines;
mod env;
mod env_adapters;
mod env_endpoint;
mod faulty_actor;
mod figures;
mod fleet;
mod gallery;
mod gpu;
mod kubernetes;
mod light_worker;
mod manual;
mod matches;
mod methods;
mod mirror;
mod monitoring;
mod overwrite;
mod pairs;
mod python;
mod ratings;
mod resume;
mod reward;
mod rig;
mod settings;
mod slurm;
mod slurm_jobs;
mod sparse;
mod status;
mod supervision;
mod surface;
mod sweep;
mod tournament;
mod train;
mod weaknesses;
mod workers;
